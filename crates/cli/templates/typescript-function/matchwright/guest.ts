// Where the component starts. The sandbox comes first, as main.ts may use what it puts in place.

import { exportsOf, finished } from "./sandbox.js";

import main from "../main.js";
import type { Output } from "./function.js";
import { inputOf, type WireInput } from "./input.js";
import { send, type WireOutput } from "./output.js";

export const matching = exportsOf(main, (parameters, source: WireInput, sink: WireOutput) => {
  const output: Output = { proposals: [], waiting: {}, givenUp: {}, notices: {} };
  finished(main.run(parameters, inputOf(source), output));
  send(output, source.askedAbout(), sink);
});

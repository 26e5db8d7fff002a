// What to do next, while nobody has queued.

import { h } from "../dom.js";
import * as parts from "../parts.js";
import { namedTenant } from "../session.js";

export function welcome({ queues = [], frontend_port: port = 51504, has_keys: hasKeys }) {
  const { queue } = queues.find((load) => load.queue === "duel") ?? queues[0];
  const headers = [
    hasKeys && ` -H "authorization: Bearer $GAME_KEY"`,
    namedTenant() && ` -H "matchwright-tenant: ${namedTenant()}"`,
  ];
  const url = `${location.protocol}//${location.hostname}:${port}/v1/tickets`;
  const join = ([id, rating]) => {
    const ticket = JSON.stringify({ queue, players: [{ id, attributes: { rating } }] });
    return `curl ${url}${headers.filter(Boolean).join("")} -d '${ticket}'`;
  };
  const lines = Object.entries({ ann: 1500, bob: 1520 }).map(join);
  return parts.card(
    "Nobody has queued lately",
    null,
    h("p.padded", null, "Send the frontend two players, and watch them meet here:"),
    h("pre", null, lines.join("\n")),
    h(
      "p.padded",
      null,
      "Then define a queue of your own with ",
      parts.code("matchwright queue apply"),
      ", or write a match function with ",
      parts.code("matchwright fn new"),
      ".",
    ),
  );
}

// The starter function, with modes that use the whole helper or go wrong.

import type { Attributes, Input, Output } from "./matchwright/function.js";
import { matchFunction, parameter } from "./matchwright/function.js";
import starter from "./starter.js";

export default matchFunction({
  parameters: {
    ...starter.parameters,
    mode: parameter("starter", "What to do."),
    sizes: parameter<number[]>([], "A list.", { items: { type: "integer", maximum: 255 } }),
    words: parameter({}, "A map.", { additionalProperties: { type: "array" } }),
  },

  validate: ({ mode }) => (mode ? undefined : "mode: is empty"),

  run(parameters, input, output) {
    const modes: Record<string, () => unknown> = {
      starter: () => starter.run(parameters, input, output),
      parameters: () => console.log([parameters.window, parameters.words]),
      echo: () => console.log(echo(input)),
      everything: () => everything(input, output),
      dice: () => console.warn(Math.random(), Math.random()),
      clock: () => console.log(new Date().getTime() + performance.now()),
      dates: () => console.log(Date.now(), new Date(5).toISOString(), new Date().getHours()),
      fail: () => "".repeat(-1),
      negative_row: () => output.proposals.push({ teams: [[-1]] }),
      labels: () => {
        for (const [row, name] of ["é", "", "us", "é"].entries()) {
          output.proposals.push({ teams: [[row]], notes: [name, "eu"] });
        }
      },
      promise: async () => {},
      text: () => console.log("%s!", new TextDecoder().decode(new TextEncoder().encode("é😀")), 1),
    };
    return modes[parameters.mode]();
  },
});

function echo(input: Input): object {
  const attributes = (of: Attributes, pings: Map<string, number>[]): unknown[] => [
    of.ids(),
    of.numbers("rating", -1),
    of.texts("clan").map((clan) => clan ?? ""),
    of.textLists("roles"),
    of.numberMaps("ranks").map(Object.fromEntries),
    pings.map(Object.fromEntries),
  ];
  const [[[seat]], [pool]] = [input.seated.seats(), input.pools()];
  const game = new TextDecoder().decode(input.backfills.extension(0, "game")?.value);
  return {
    tickets: [input.tickets.ids(), input.tickets.waits(), input.tickets.tags()],
    players: attributes(input.players, input.pings()),
    seated: attributes(input.seated, input.seated.pings()),
    seat: [seat.row, seat.team, seat.arriving],
    rows: [input.parties(), input.recentOpponents(), pool.tickets, pool.backfills],
    round: [input.name(), pool.name, input.unavailableRegions(), input.backfills.ids()],
    extensions: [input.profileExtension("game")?.typeUrl, game],
  };
}

function everything(input: Input, output: Output): void {
  const extensions = { game: { typeUrl: "example.com/Game", value: Uint8Array.of(1) } };
  output.proposals.push({
    teams: [[0], []],
    score: 7,
    regions: ["eu", "us"],
    bots: [1],
    emptyPlaces: [0, 2],
    properties: { map: "harbour" },
    playerProperties: { 1: { role: "tank" } },
    explain: { gap: 1 },
    notes: ["é"],
    extensions,
    backfill: { numbers: { open: 1 }, texts: { mode: "ctf" } },
  });
  for (const row of input.pools()[0].backfills) {
    output.proposals.push({
      teams: [],
      backfill: { row, clear: true, tags: ["late"], extensions },
    });
  }
  output.givenUp[1] = "too late";
  output.waiting[0] = { obstacle: "alone", windows: { rating: 5 }, clearsInSeconds: 8 };
  output.notices.slow = { text: "too few", numbers: { wait: 3 } };
  output.memory = Uint8Array.of(...input.memory(), 255);
}

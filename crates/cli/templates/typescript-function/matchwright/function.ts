// What a match function is given, and what it decides. Tickets and players are row numbers.

import type { Configured } from "./parameters.js";

export { parameter } from "./parameters.js";

export interface MatchFunction<P> extends Configured<P> {
  /** `Date` has the round's time, `Math.random` its seed, and `console.log` writes to its log. */
  run(parameters: P, input: Input, output: Output): void;
}

/** Works out the parameters' types. Make its result the default export of main.ts. */
export function matchFunction<P>(definition: MatchFunction<P>): MatchFunction<P> {
  return definition;
}

/** One run's input. Each call copies from the host, so make it once, outside your loops. */
export interface Input {
  /** Waiting parties, oldest first. */
  tickets: Table;
  /** Their players, party by party. */
  players: Table;
  /** Free places on running game servers, oldest first. */
  backfills: Table;
  /** The players of the backfills' matches. */
  seated: Seated;
  pools(): Pool[];
  /** For each ticket, its rows in `players`, leader first. */
  parties(): number[][];
  /** The first of each of those. */
  leaders(): number[];
  /** For each player, round-trip milliseconds by region. */
  pings(): Map<string, number>[];
  /** For each player, the players of this run whom they lately played, latest first. */
  recentOpponents(): number[][];
  unavailableRegions(): string[];
  /** Of the queue, or of the Open Match profile. */
  name(): string;
  profileExtension(name: string): Extension | undefined;
  /** What this queue's last run of this module left. Empty at first, or if it was lost. */
  memory(): Uint8Array;
}

/** Each gives a value for each row. */
export interface Attributes {
  ids(): string[];
  /** A row without a finite number has `otherwise`. */
  numbers<T>(name: string, otherwise: T): (number | T)[];
  texts(name: string): (string | undefined)[];
  textLists(name: string): string[][];
  numberMaps(name: string): Map<string, number>[];
}

export interface Table extends Attributes {
  /** In seconds. */
  waits(): number[];
  tags(): string[][];
  extension(row: number, name: string): Extension | undefined;
}

export interface Seated extends Attributes {
  /** For each backfill, team after team. A joiner who is `arriving` may yet fail to. */
  seats(): { row: number; team: number; arriving: boolean }[][];
  pings(): Map<string, number>[];
}

/** The rows that pass one set of filters, oldest first. Pools may overlap. */
export interface Pool {
  name: string;
  tickets: number[];
  backfills: number[];
}

/** A `google.protobuf.Any`: a message of the game's own, still encoded. */
export interface Extension {
  typeUrl: string;
  value: Uint8Array;
}

export interface Output {
  proposals: Proposal[];
  /** What keeps each ticket from a match. */
  waiting: Record<number, Waiting>;
  /** Tickets to end, each with a reason that its players see. Do not also propose them. */
  givenUp: Record<number, string>;
  /** Up to 8, by code. Codes and the names of numbers are made of a-z, 0-9 and _. */
  notices: Record<string, Notice>;
  /** Up to 256 KiB for the next run, which otherwise gets what this one got. */
  memory?: Uint8Array;
}

/** Proposals may share tickets. The evaluator then chooses. */
export interface Proposal {
  teams: number[][];
  /** Higher wins. */
  score?: number;
  /** Those that every player accepts, best first. */
  regions?: string[];
  /** The team of each bot. */
  bots?: number[];
  /** For each team, how many players it starts short of. */
  emptyPlaces?: number[];
  /** For the game server and the players, such as a map. Any value that fits JSON. */
  properties?: Record<string, unknown>;
  /** Such as a role, by the player's row. */
  playerProperties?: Record<number, Record<string, unknown>>;
  explain?: Record<string, number>;
  notes?: string[];
  extensions?: Record<string, Extension>;
  backfill?: Backfill;
}

/** The backfill that a proposal fills, with what to add to it. */
export interface Backfill {
  /** Without one, it opens a new backfill. */
  row?: number;
  /** Whether to drop what it had. */
  clear?: boolean;
  numbers?: Record<string, number>;
  texts?: Record<string, string>;
  tags?: string[];
  extensions?: Record<string, Extension>;
}

export interface Waiting {
  obstacle: string;
  /** How wide the ticket searches now, by name. */
  windows?: Record<string, number>;
  clearsInSeconds?: number;
}

/** Something about the whole queue, which its status shows until the next round. */
export interface Notice {
  text: string;
  numbers?: Record<string, number>;
}

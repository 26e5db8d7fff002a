// Where the component starts. The sandbox comes first, as main.ts may use what it puts in place.

import { exportsOf, finished, rows, split, strings, texts, waits } from "./sandbox.js";
import type { NumberColumn, RowLists, Source, Strings, TextColumn } from "./sandbox.js";

import main from "../main.js";
import type { Candidate } from "./evaluator.js";

/** The calls of wit/evaluator.wit that are used here. */
interface WireCandidates extends Source {
  tickets(): RowLists;
  backfills(): TextColumn;
  scores(): NumberColumn;
  profiles(): TextColumn;
  functions(): TextColumn;
  remote(): Uint8Array;
  ticketIds(): Strings;
  ticketCreateTimes(): bigint[];
}

export const evaluating = exportsOf(main, (parameters, source: WireCandidates) =>
  rows(finished(main.run(parameters, candidatesOf(source)))),
);

function candidatesOf(source: WireCandidates): Candidate[] {
  const keys = source.tickets();
  const byProposal = <T>(byKey: T[]): T[][] => {
    const items = keys.rows.map((key) => byKey[key]);
    return split(items, keys.offsets);
  };
  const waited = byProposal(waits(source.now(), source.ticketCreateTimes()));
  const [scores, remote] = [source.scores(), source.remote()];
  const columns = [source.backfills(), source.profiles(), source.functions()];
  const [backfills, profiles, functions] = columns.map(texts);
  return byProposal(strings(source.ticketIds())).map((tickets, row) => ({
    tickets,
    waits: waited[row],
    score: scores.present[row] ? scores.values[row] : undefined,
    backfill: backfills[row],
    profile: profiles[row],
    function: functions[row],
    remote: remote[row] === 1,
  }));
}

// What an evaluator is given.

import type { Configured } from "./parameters.js";

export { parameter } from "./parameters.js";

export interface Evaluator<P> extends Configured<P> {
  /** Gives the places of the proposals to accept, each once, best first. */
  run(parameters: P, candidates: Candidate[]): number[];
}

/** Works out the parameters' types. Make its result the default export of main.ts. */
export function evaluator<P>(definition: Evaluator<P>): Evaluator<P> {
  return definition;
}

/** One proposal. */
export interface Candidate {
  /** Their ids. */
  tickets: string[];
  /** How many seconds each ticket has waited. */
  waits: number[];
  /** It may be NaN. */
  score?: number;
  /** The id of the backfill that it fills. */
  backfill?: string;
  /** The name of its queue or Open Match profile. */
  profile?: string;
  function?: string;
  /** Whether a remote function made it. */
  remote: boolean;
}

/** Keeps each proposal that shares no ticket or backfill with one that is already kept. */
export function withoutOverlap(candidates: Candidate[], order: number[]): number[] {
  const [tickets, backfills] = [new Set<string>(), new Set<string | undefined>()];
  return order.filter((place) => {
    const it = candidates[place];
    if (backfills.has(it.backfill) || it.tickets.some((id) => tickets.has(id))) return false;
    it.tickets.forEach((id) => tickets.add(id));
    if (it.backfill !== undefined) backfills.add(it.backfill);
    return true;
  });
}

// Hands an output to the host. A value of the wrong type would crash the bindings, so numbers and
// texts are converted first.

import type { Extension, Output, Proposal } from "./function.js";
import { rows, type Strings } from "./sandbox.js";

type Named<T> = [string, T][];

/** The calls of wit/match-function.wit that are used here. */
export interface WireOutput {
  propose(teamCounts: number[], ticketCounts: number[], tickets: number[]): void;
  setScores(proposals: number[], scores: number[]): void;
  addRegions(proposals: number[], regions: Strings): void;
  addNotes(proposals: number[], notes: Strings): void;
  addBots(proposals: number[], teams: number[]): void;
  addEmptyPlaces(proposals: number[], teams: number[], counts: number[]): void;
  setProperty(name: string, proposals: number[], values: Strings): void;
  setPlayerProperty(name: string, proposals: number[], players: number[], values: Strings): void;
  setExtensions(all: { proposal: number; ticket: null; name: string; value: Extension }[]): void;
  setBackfills(all: WireBackfill[]): void;
  explain(name: string, proposals: number[], values: number[]): void;
  giveUp(tickets: number[], reasons: Strings): void;
  reportWaiting(reports: WireWaiting[]): void;
  remember(memory: Uint8Array): void;
  addNotices(notices: { code: string; text: string; numbers: Named<number> }[]): void;
}

interface WireBackfill {
  proposal: number;
  row: number | null;
  clear: boolean;
  numbers: Named<number>;
  texts: Named<string>;
  tags: string[];
  extensions: Named<Extension>;
}

interface WireWaiting {
  ticket: number;
  windows: Named<number>;
  obstacle: string;
  clearsInSeconds: number | null;
}

/** A column of one text. */
function alone(text: string): Strings {
  const utf8 = new TextEncoder().encode(String(text));
  return { utf8, offsets: [0, utf8.length] };
}

function json(value: unknown): Strings {
  return alone(JSON.stringify(value) ?? "null");
}

function textOf(text: string): string {
  return String(text).toWellFormed();
}

function named<T>(all: Record<string, T> | undefined, convert: (value: T) => T): Named<T> {
  return all ? Object.entries(all).map(([name, value]) => [name, convert(value)]) : [];
}

export function send(output: Output, askedAbout: number[], sink: WireOutput): void {
  const all = output.proposals;
  const teams = all.flatMap((proposal) => proposal.teams);
  const teamCounts = all.map((proposal) => proposal.teams.length);
  const ticketCounts = teams.map((team) => team.length);
  sink.propose(teamCounts, ticketCounts, rows(teams.flat()));

  // Nearly every proposal has a score and an explanation, so those go as whole columns.
  const [scored, scores]: number[][] = [[], []];
  const explained = new Map<string, number[][]>();
  all.forEach((proposal, place) => {
    if (proposal.score !== undefined) {
      scored.push(place);
      scores.push(+proposal.score);
    }
    if (proposal.explain) {
      for (const name in proposal.explain) {
        const column = explained.get(name) ?? [[], []];
        column[0].push(place);
        column[1].push(+proposal.explain[name]);
        explained.set(name, column);
      }
    }
    attach(proposal, place, sink);
  });
  sink.setScores(scored, scores);
  explained.forEach(([proposals, values], name) => sink.explain(name, proposals, values));

  for (const [ticket, reason] of Object.entries(output.givenUp)) {
    sink.giveUp(rows([+ticket]), alone(reason));
  }
  const reports: WireWaiting[] = [];
  for (const ticket of askedAbout) {
    const it = output.waiting[ticket];
    if (!it) continue;
    const [windows, obstacle] = [named(it.windows, Number), textOf(it.obstacle)];
    reports.push({ ticket, windows, obstacle, clearsInSeconds: it.clearsInSeconds ?? null });
  }
  sink.reportWaiting(reports);
  for (const [code, it] of Object.entries(output.notices)) {
    sink.addNotices([{ code, text: textOf(it.text), numbers: named(it.numbers, Number) }]);
  }
  if (output.memory) sink.remember(output.memory);
}

function attach(it: Proposal, proposal: number, sink: WireOutput): void {
  it.regions?.forEach((region) => sink.addRegions([proposal], alone(region)));
  it.notes?.forEach((note) => sink.addNotes([proposal], alone(note)));
  it.bots?.forEach((team) => sink.addBots([proposal], rows([team])));
  it.emptyPlaces?.forEach((count, team) => sink.addEmptyPlaces([proposal], [team], rows([count])));
  if (it.properties) {
    for (const name in it.properties) sink.setProperty(name, [proposal], json(it.properties[name]));
  }
  if (it.playerProperties) {
    for (const [player, properties] of Object.entries(it.playerProperties)) {
      for (const name in properties) {
        sink.setPlayerProperty(name, [proposal], rows([+player]), json(properties[name]));
      }
    }
  }
  if (it.extensions) {
    const all = Object.entries(it.extensions);
    sink.setExtensions(all.map(([name, value]) => ({ proposal, ticket: null, name, value })));
  }
  if (it.backfill) {
    const { row, clear = false, numbers, texts, tags = [], extensions = {} } = it.backfill;
    const backfill = {
      proposal,
      row: row === undefined ? null : rows([row])[0],
      clear,
      numbers: named(numbers, Number),
      texts: named(texts, textOf),
      tags: tags.map(textOf),
      extensions: Object.entries(extensions),
    };
    sink.setBackfills([backfill]);
  }
}

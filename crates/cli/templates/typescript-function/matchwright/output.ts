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

/** Texts for some of the proposals, each perhaps for one of its players. They go in one call. */
class Labels {
  rows: number[] = [];
  players: number[] = [];
  private texts: string[] = [];

  add(row: number, text: string): this {
    this.rows.push(row);
    this.texts.push(text);
    return this;
  }

  column(): Strings {
    // Encoding is slow, and most texts repeat.
    const known = new Map<string, Uint8Array>();
    const offsets = [0];
    let end = 0;
    const pieces = this.texts.map((text) => {
      let bytes = known.get(text);
      if (!bytes) known.set(text, (bytes = new TextEncoder().encode(String(text))));
      offsets.push((end += bytes.length));
      return bytes;
    });
    const utf8 = new Uint8Array(end);
    pieces.forEach((bytes, place) => utf8.set(bytes, offsets[place]));
    return { utf8, offsets };
  }
}

function addJson(all: Map<string, Labels>, name: string, proposal: number, value: unknown): Labels {
  let labels = all.get(name);
  if (!labels) all.set(name, (labels = new Labels()));
  return labels.add(proposal, JSON.stringify(value) ?? "null");
}

function textOf(text: string): string {
  return String(text).toWellFormed();
}

function named<T>(all: Record<string, T> | undefined, convert: (value: T) => T): Named<T> {
  return all ? Object.entries(all).map(([name, value]) => [name, convert(value)]) : [];
}

export function send(output: Output, askedAbout: number[], sink: WireOutput): void {
  sendProposals(output.proposals, sink);

  const reasons = new Labels();
  for (const [ticket, reason] of Object.entries(output.givenUp)) reasons.add(+ticket, reason);
  sink.giveUp(rows(reasons.rows), reasons.column());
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

/** What most proposals have goes as whole columns, since each call of the host is slow. */
function sendProposals(all: Proposal[], sink: WireOutput): void {
  const teams = all.flatMap((proposal) => proposal.teams);
  const teamCounts = all.map((proposal) => proposal.teams.length);
  const ticketCounts = teams.map((team) => team.length);
  sink.propose(teamCounts, ticketCounts, rows(teams.flat()));

  const [scored, scores]: number[][] = [[], []];
  const explained = new Map<string, number[][]>();
  const [regions, notes] = [new Labels(), new Labels()];
  const [ofMatches, ofPlayers] = [new Map<string, Labels>(), new Map<string, Labels>()];
  for (let place = 0; place < all.length; place++) {
    const it = all[place];
    if (it.score !== undefined) {
      scored.push(place);
      scores.push(+it.score);
    }
    if (it.explain) {
      for (const name in it.explain) {
        let column = explained.get(name);
        if (!column) explained.set(name, (column = [[], []]));
        column[0].push(place);
        column[1].push(+it.explain[name]);
      }
    }
    if (it.regions) for (const region of it.regions) regions.add(place, region);
    if (it.notes) for (const note of it.notes) notes.add(place, note);
    if (it.properties) {
      for (const name in it.properties) addJson(ofMatches, name, place, it.properties[name]);
    }
    if (it.playerProperties) {
      for (const [player, own] of Object.entries(it.playerProperties)) {
        for (const name in own) addJson(ofPlayers, name, place, own[name]).players.push(+player);
      }
    }
    if (it.bots || it.emptyPlaces || it.extensions || it.backfill) attach(it, place, sink);
  }
  sink.setScores(scored, scores);
  explained.forEach(([proposals, values], name) => sink.explain(name, proposals, values));
  sink.addRegions(regions.rows, regions.column());
  sink.addNotes(notes.rows, notes.column());
  ofMatches.forEach((it, name) => sink.setProperty(name, it.rows, it.column()));
  ofPlayers.forEach((it, name) => {
    sink.setPlayerProperty(name, it.rows, rows(it.players), it.column());
  });
}

function attach(it: Proposal, proposal: number, sink: WireOutput): void {
  it.bots?.forEach((team) => sink.addBots([proposal], rows([team])));
  it.emptyPlaces?.forEach((count, team) => sink.addEmptyPlaces([proposal], [team], rows([count])));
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

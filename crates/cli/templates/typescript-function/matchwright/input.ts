// The contract's columns as arrays.

import type { Extension, Input, Pool, Table } from "./function.js";
import type { NumberColumn, RowLists, Source, Strings, TextColumn } from "./sandbox.js";
import { rows, split, strings, texts, waits } from "./sandbox.js";

type TableName = "tickets" | "players" | "backfills";
type TextListColumn = { dictionary: Strings; offsets: number[]; codes: number[] };
type NumberMapColumn = { keys: TextListColumn; values: number[] };

/** The calls of wit/match-function.wit that are used here. */
export interface WireInput extends Source {
  name(): string;
  profileExtension(name: string): Extension | null;
  pools(): Pool[];
  unavailableRegions(): string[];
  askedAbout(): number[];
  ids(table: TableName): Strings;
  createTimes(table: TableName): bigint[];
  numbers(table: TableName, name: string): NumberColumn;
  texts(table: TableName, name: string): TextColumn;
  textLists(table: TableName, name: string): TextListColumn;
  numberMaps(table: TableName, name: string): NumberMapColumn;
  tags(table: TableName): TextListColumn;
  extension(table: TableName, row: number, name: string): Extension | null;
  partyOffsets(): number[];
  pings(): NumberMapColumn;
  recentOpponents(): RowLists;
  memory(): Uint8Array;
  seating(): { offsets: number[]; teams: number[]; arriving: Uint8Array };
  seatedIds(): Strings;
  seatedNumbers(name: string): NumberColumn;
  seatedTexts(name: string): TextColumn;
  seatedTextLists(name: string): TextListColumn;
  seatedNumberMaps(name: string): NumberMapColumn;
  seatedPings(): NumberMapColumn;
}

function numbers<T>({ values, present }: NumberColumn, otherwise: T): (number | T)[] {
  // Only a finite number less itself is zero.
  return values.map((value, row) => (present[row] && value - value === 0 ? value : otherwise));
}

function textLists({ dictionary, offsets, codes }: TextListColumn): string[][] {
  const words = strings(dictionary);
  const items = codes.map((code) => words[code]);
  return split(items, offsets);
}

function numberMaps({ keys, values }: NumberMapColumn): Map<string, number>[] {
  let item = 0;
  return textLists(keys).map((row) => new Map(row.map((key) => [key, values[item++]])));
}

function tableOf(source: WireInput, table: TableName): Table {
  return {
    ids: () => strings(source.ids(table)),
    numbers: (name, otherwise) => numbers(source.numbers(table, name), otherwise),
    texts: (name) => texts(source.texts(table, name)),
    textLists: (name) => textLists(source.textLists(table, name)),
    numberMaps: (name) => numberMaps(source.numberMaps(table, name)),
    waits: () => waits(source.now(), source.createTimes(table)),
    tags: () => textLists(source.tags(table)),
    extension: (row, name) => source.extension(table, rows([row])[0], name) ?? undefined,
  };
}

export function inputOf(source: WireInput): Input {
  return {
    tickets: tableOf(source, "tickets"),
    players: tableOf(source, "players"),
    backfills: tableOf(source, "backfills"),
    seated: {
      ids: () => strings(source.seatedIds()),
      numbers: (name, otherwise) => numbers(source.seatedNumbers(name), otherwise),
      texts: (name) => texts(source.seatedTexts(name)),
      textLists: (name) => textLists(source.seatedTextLists(name)),
      numberMaps: (name) => numberMaps(source.seatedNumberMaps(name)),
      pings: () => numberMaps(source.seatedPings()),
      seats() {
        const { offsets, teams, arriving } = source.seating();
        const seats = teams.map((team, row) => ({ row, team, arriving: arriving[row] === 1 }));
        return split(seats, offsets);
      },
    },
    pools: () => source.pools(),
    parties() {
      const offsets = source.partyOffsets();
      return split([...Array(offsets.at(-1)).keys()], offsets);
    },
    leaders: () => source.partyOffsets().slice(0, -1),
    pings: () => numberMaps(source.pings()),
    recentOpponents() {
      const lists = source.recentOpponents();
      return split(lists.rows, lists.offsets);
    },
    unavailableRegions: () => source.unavailableRegions(),
    name: () => source.name(),
    profileExtension: (name) => source.profileExtension(name) ?? undefined,
    memory: () => source.memory(),
  };
}

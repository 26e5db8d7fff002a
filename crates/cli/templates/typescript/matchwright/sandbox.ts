// What both worlds need inside the sandbox: columns as arrays, and errors.

import { begin, fromUtf8, latin1, show } from "./globals.js";
import { type Configured, ParameterError, read, schemaOf } from "./parameters.js";

// The records of wit/types.wit.
export type Strings = { utf8: Uint8Array; offsets: number[] };
export type NumberColumn = { values: number[]; present: Uint8Array };
export type TextColumn = { dictionary: Strings; codes: number[]; present: Uint8Array };
export type RowLists = { offsets: number[]; rows: number[] };

export interface Source {
  parameters(): string;
  now(): bigint;
  seed(): bigint;
}

export function split<T>(items: T[], offsets: number[]): T[][] {
  return offsets.slice(1).map((end, row) => items.slice(offsets[row], end));
}

export function strings({ utf8, offsets }: Strings): string[] {
  const bytes = latin1(utf8);
  const all = offsets.slice(1).map((end, row) => bytes.slice(offsets[row], end));
  return /[\x80-\xff]/.test(bytes) ? all.map(fromUtf8) : all;
}

export function texts({ dictionary, codes, present }: TextColumn): (string | undefined)[] {
  const words = strings(dictionary);
  return codes.map((code, row) => (present[row] ? words[code] : undefined));
}

export function waits(now: bigint, createTimes: bigint[]): number[] {
  const end = Number(now);
  return createTimes.map(Number).map((start) => (start < end ? (end - start) / 1e6 : 0));
}

/** Checked here, where a mistake is an exception with a message and not a crash. */
export function rows(given: number[]): number[] {
  for (const row of given) {
    if (row >>> 0 !== row) throw new TypeError(`${row} is not a row number`);
  }
  return given;
}

/** The exports of either world. What one throws is its error. */
export function exportsOf<P, Input extends Source, Rest extends unknown[], T>(
  module: Configured<P>,
  run: (parameters: P, source: Input, ...rest: Rest) => T,
) {
  return {
    parameterSchema: (): string => schemaOf(module),
    checkParameters: (json: string): void => guarded(() => void read(module, json)),
    run: (source: Input, ...rest: Rest): T =>
      guarded(() => {
        begin(source.now(), source.seed());
        return run(read(module, source.parameters()), source, ...rest);
      }),
  };
}

export function finished<T>(result: T): T {
  if (result instanceof Promise) throw new TypeError("run cannot be async");
  return result;
}

function guarded<T>(work: () => T): T {
  try {
    return work();
  } catch (error) {
    throw describe(error).toWellFormed();
  }
}

function describe(error: unknown): string {
  if (error instanceof ParameterError) return error.message;
  const stack = (error instanceof Error && error.stack) || "";
  const places = stack.match(/build\/(?!matchwright\/)[^:]*:\d+/g) ?? [];
  return [show(error), ...places.slice(0, 4)].join(", at ");
}

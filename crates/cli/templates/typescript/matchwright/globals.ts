// A clock, dice and a console that depend on the run's input alone. They are put in place before
// the project's own code loads.

import diagnostics from "matchwright:function/diagnostics@1.1.0";

let milliseconds = 0;
let dice = 0;
let moreDice = 0;
/** The top of each file runs during the build, where there is no log yet. */
let early: string[] | undefined = [];

export function begin(microseconds: bigint, seed: bigint): void {
  milliseconds = Number(microseconds / 1000n);
  [dice, moreDice] = [Number(seed & 0xffffffffn), Number(seed >> 32n)];
  early?.forEach((line) => diagnostics.log(line));
  early = undefined;
}

function scramble(bits: number): number {
  bits = Math.imul(bits ^ (bits >>> 16), 0x21f0aaad);
  bits = Math.imul(bits ^ (bits >>> 15), 0x735a2d97);
  return bits ^ (bits >>> 15);
}

Math.random = (): number => {
  dice = (dice + 0x9e3779b9) | 0;
  return (scramble(scramble(dice) ^ moreDice) >>> 0) / 2 ** 32;
};

Date.now = (): number => milliseconds;

export function show(value: unknown): string {
  if (typeof value !== "object" || value instanceof Error) return String(value);
  try {
    return JSON.stringify(value, (_, it: unknown) =>
      it instanceof Map || it instanceof Set ? [...it] : typeof it === "bigint" ? `${it}` : it,
    );
  } catch {
    return "[a value that holds itself]";
  }
}

function log(...values: unknown[]): void {
  const words = values.map(show);
  const fill = (mark: string): string => (mark === "%%" ? "%" : (words.splice(1, 1)[0] ?? mark));
  if (words.length > 1) words[0] = words[0].replace(/%[sdifjoO%]/g, fill);
  const line = words.join(" ").toWellFormed();
  if (early) early.push(line);
  else diagnostics.log(line);
}

/** A text with a character for each byte. */
export function latin1(bytes: Uint8Array): string {
  let text = "";
  // A call takes only so many arguments.
  for (let at = 0; at < bytes.length; at += 8192) {
    text += Reflect.apply(String.fromCharCode, null, bytes.subarray(at, at + 8192));
  }
  return text;
}

export function fromUtf8(latin1Text: string): string {
  return decodeURIComponent(escape(latin1Text));
}

Object.assign(globalThis, {
  console: { log, info: log, warn: log, error: log, debug: log },
  performance: { now: () => 0 },
  Date: new Proxy(Date, {
    apply: () => new Date().toString(),
    construct: (target, given, subclass) =>
      Reflect.construct(target, given.length > 0 ? given : [milliseconds], subclass),
  }),
  TextEncoder: class {
    encode(text = ""): Uint8Array {
      const bytes = unescape(encodeURIComponent(text.toWellFormed()));
      const encoded = new Uint8Array(bytes.length);
      for (let at = 0; at < bytes.length; at++) encoded[at] = bytes.charCodeAt(at);
      return encoded;
    }
  },
  TextDecoder: class {
    decode = (bytes = new Uint8Array()): string => fromUtf8(latin1(bytes));
  },
});

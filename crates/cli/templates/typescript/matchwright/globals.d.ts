// What a run has beside the language itself.

/** Each writes a line to the run's log. */
declare var console: Record<
  "log" | "info" | "warn" | "error" | "debug",
  (...values: unknown[]) => void
>;

/** No time passes in a run. */
declare var performance: { now(): number };

declare class TextEncoder {
  encode(text?: string): Uint8Array;
}

/** For UTF-8. It throws on anything else. */
declare class TextDecoder {
  decode(bytes?: Uint8Array): string;
}

declare module "matchwright:function/diagnostics@1.1.0" {
  const diagnostics: { log(line: string): void; abort(message: string): void };
  export default diagnostics;
}

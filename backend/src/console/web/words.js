// Numbers and times as people read them. What is absent is a dash.

export const NONE = "–";

const WHOLE = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const FINE = new Intl.NumberFormat("en", { maximumFractionDigits: 2, useGrouping: "min2" });
const TINY = new Intl.NumberFormat("en", { maximumSignificantDigits: 2 });
const SHORT = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

export const count = (value = 0) => WHOLE.format(value);

export const compact = (value = 0) => SHORT.format(value);

export function number(value) {
  if (value === undefined) return NONE;
  return (Math.abs(value) < 0.1 ? TINY : FINE).format(value);
}

export const signed = (value) =>
  `${["−", "", "+"][Math.sign(value) + 1]}${number(Math.abs(value))}`;

export const rating = (value) =>
  value === undefined ? NONE : FINE.format(Math.round(value * 10) / 10);

/** As in "1500 → 1516 (+16)". */
export function move({ before, after } = {}) {
  if (before === undefined || after === undefined) return NONE;
  return `${rating(before)} → ${rating(after)} (${signed(Math.round((after - before) * 10) / 10)})`;
}

/** One of the API's constants, such as SEARCHING. */
export const constant = (text) => text.charAt(0) + text.slice(1).toLowerCase();

export const team = ({ name }, place) => name ?? `Team ${place + 1}`;

export function counted(value, one, many = `${one}s`) {
  return `${count(value)} ${Number(value) === 1 ? one : many}`;
}

export const millis = (value) => (value === undefined ? NONE : `${number(value)} ms`);

export function span(seconds) {
  if (seconds === undefined) return NONE;
  if (seconds < 9.95) return `${FINE.format(Math.round(seconds * 10) / 10)} s`;
  const whole = Math.round(seconds);
  const [minutes, hours] = [Math.floor(whole / 60), Math.floor(whole / 3600)];
  if (whole < 100) return `${whole} s`;
  if (hours === 0) return whole % 60 ? `${minutes} min ${whole % 60} s` : `${minutes} min`;
  return hours < 48 ? `${hours} h ${minutes % 60} min` : `${Math.floor(hours / 24)} days`;
}

/** Of a duration in the API's form, such as "1.500s". */
export const secondsOf = (duration) => (duration === undefined ? undefined : parseFloat(duration));

export const secondsBetween = (earlier, later) => (Date.parse(later) - Date.parse(earlier)) / 1000;

/** `now` is the store's time, since this computer's clock may differ. */
export function ago(time, now) {
  if (!time) return NONE;
  const seconds = Math.round(secondsBetween(time, now));
  return seconds < 1 ? "just now" : `${span(seconds)} ago`;
}

export const utc = (time) => (time ? `${time.slice(0, 10)} ${time.slice(11, 19)} UTC` : NONE);

export function bytes(value = 0) {
  const units = ["B", "KiB", "MiB", "GiB", "TiB"];
  const power = Math.min(Math.floor(Math.log2(Math.max(value, 1)) / 10), units.length - 1);
  return `${FINE.format(Math.round((value / 1024 ** power) * 10) / 10)} ${units[power]}`;
}

export const region = (name) => name || "No region";

export function band(low, width) {
  if (low === undefined) return "Unrated";
  return `${low}${low < 0 ? " to " : "–"}${Number(low) + width - 1}`;
}

/** The servers' messages are clauses. One may start with a name, such as `duel@1`, which stays. */
export function sentence(text) {
  const start = /^\S*[@_]/.test(text) ? text.charAt(0) : text.charAt(0).toUpperCase();
  return start + text.slice(1) + (/[.!?]$/.test(text) ? "" : ".");
}

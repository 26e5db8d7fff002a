// Functions and evaluators, and one's versions with their costs, failures and logs.

import { get, path } from "../api.js";
import { h } from "../dom.js";
import * as parts from "../parts.js";
import * as words from "../words.js";

const LOG_LINES = 200;
const SOURCES = { STOCK: "Stock", CONFIG: "From the config" };
const LINE_KINDS = { FAILURE: ["bad", "Failure"], EVENT: ["info", "Event"] };

export const functions = {
  section: "functions",
  title: "Functions",
  everyMs: 5000,
  draw: ({ name, version }, { time }) => (name ? one(name, version, time) : all(time)),
};

const kindOf = ({ kind }) => (kind === "EVALUATOR" ? "Evaluator" : "Match function");

const usersOf = ({ queues = [] }) =>
  queues.map((queue, at) => [at > 0 && ", ", parts.queueLink(queue)]);

function costColumns(versionOf, now) {
  const column = (title, cell) => {
    const costsOf = (item) => versionOf(item)?.costs;
    return [title, (item) => (costsOf(item) ? cell(costsOf(item)) : words.NONE), "number"];
  };
  const beside = (mean, most) => [mean, h("span.quiet", null, ` / ${most}`)];
  return [
    column("Runs", ({ runs }) => words.count(runs)),
    column("Failures", ({ failures }) =>
      failures ? parts.badge("bad", words.count(failures)) : "0",
    ),
    column("Time, mean / most", ({ runs, total_millis: total = 0, max_millis: most = 0 }) =>
      beside(words.number(total / runs), words.millis(most)),
    ),
    column("Fuel, mean / most", ({ runs, total_fuel: total = 0, max_fuel: most }) =>
      beside(words.compact(total / runs), words.compact(most)),
    ),
    column("Most memory", ({ max_memory_bytes: most }) => words.bytes(most)),
    column("Last run", ({ last_run_time: time }) => words.ago(time, now)),
  ];
}

async function all(now) {
  const { functions: found = [] } = await get("v1/functions");
  const live = (it) => it.versions?.find(({ version }) => version === it.live_version);
  const layout = [
    [
      "Name",
      ({ name }) => h("b", null, h("a", { href: parts.href("functions", { name }) }, name)),
      "first",
    ],
    ["Kind", kindOf],
    ["Live", (it) => it.live_version ?? words.NONE, "number"],
    ["Queues", usersOf, "wraps apart"],
    ...costColumns(live, now),
  ];
  return [
    parts.heading("Functions"),
    h("div.stack", null, found.flatMap((it) => it.fallbacks ?? []).map(parts.fallbackNotice)),
    parts.card(
      "Live versions",
      "Costs are of all backends",
      parts.table("Functions", found, (it) => it.name, layout),
    ),
  ];
}

async function one(name, chosen, now) {
  const [it, log] = await Promise.all([
    get(path`v1/functions/${name}`),
    get(path`v1/functions/${name}/logs?version=${chosen ?? 0}&limit=${LOG_LINES}`),
  ]);
  const label = ({ version }) => [
    h(
      "b",
      null,
      h("a", { href: parts.href("functions", { name, version }) }, `${name}@${version}`),
    ),
    version === it.live_version && [" ", parts.badge("good", "Live")],
  ];
  const origin = ({ source, push_time: time, note }) => [
    SOURCES[source] ?? `Pushed ${words.ago(time, now)}`,
    note && h("p.quiet", null, note),
  ];
  const layout = [
    ["Version", label, "first"],
    ["Origin", origin, "wraps"],
    ["Size", (version) => words.bytes(version.size_bytes), "number"],
    ...costColumns((version) => version, now),
  ];
  const [versions, isChosen] = [it.versions ?? [], ({ version }) => version === log.version];
  const { last_error: error, last_error_time: errorTime } = versions.find(isChosen)?.costs ?? {};
  const users = it.queues ? [" of ", usersOf(it)] : ", which no queue names";
  return [
    parts.heading(name, h("p.quiet", null, kindOf(it), users)),
    h("div.stack", null, (it.fallbacks ?? []).map(parts.fallbackNotice)),
    parts.card(
      "Versions",
      "Choose one to see its log",
      parts.table("Versions", versions, ({ version }) => version, layout, isChosen),
    ),
    h(
      "div.stack",
      null,
      error && parts.notice("bad", `Last failure, ${words.ago(errorTime, now)}: ${error}`),
    ),
    parts.card(
      `Log of ${name}@${log.version}`,
      "Newest first. Repeated lines show once a minute",
      lines(log),
    ),
  ];
}

function lines({ lines: oldestFirst = [] }) {
  if (oldestFirst.length === 0) {
    return parts.empty(
      "Nothing was logged",
      "What a version prints, and why it fails, is kept for a day.",
    );
  }
  return parts.table("Log", oldestFirst.toReversed(), (line) => line.sequence, [
    ["Time", (line) => words.utc(line.time)],
    ["Kind", (line) => parts.badge(...(LINE_KINDS[line.kind] ?? ["plain", "Output"]))],
    ["For", (line) => parts.name(line.ran_for ?? words.NONE)],
    ["Text", (line) => h("samp", null, line.text), "prose rest"],
  ]);
}

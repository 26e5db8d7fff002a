// How the two sides of a queue's experiment compare, and how sure that is.

import { get, path } from "../api.js";
import { h } from "../dom.js";
import * as parts from "../parts.js";
import * as words from "../words.js";

const STATES = { RUNNING: "info", STOPPED: "bad" };
const VERDICTS = {
  could_be_chance: "Could be chance",
  identical: "Identical",
  too_few_pairs: "Too early to say",
  no_data: "No data",
};
const STANDINGS = { better: ["good", "B is better"], worse: ["bad", "B is worse"] };
/** What to multiply a value by, and what follows it. */
const UNITS = { seconds: [1, " s"], milliseconds: [1, " ms"], share: [100, "%"] };

export const experiment = { section: "queues", title: "Experiment", everyMs: 5000, draw };

async function draw({ queue = "" }, { time }) {
  const report = await get(path`v1/queues/${queue}/experiment`);
  const { experiment: it, metrics = {}, limits, notes = [] } = report;
  const side = (letter, label, players) => [
    `Side ${letter}${it.side === letter.toLowerCase() ? ", playing now" : ""}`,
    parts.functionLink(label),
    words.counted(players ?? 0, "player"),
  ];
  const measured = Object.entries(metrics).filter(([, { verdict }]) => verdict !== "no_data");
  return [
    parts.heading(
      ["Experiment in ", parts.queueLink(queue)],
      parts.badge(STATES[it.state] ?? "plain", words.constant(it.state)),
    ),
    h(
      "div.stack",
      null,
      it.reason && parts.notice(STATES[it.state] ?? "plain", parts.prose(it.reason)),
      report.conclusion && parts.notice("info", report.conclusion),
      notes.map((note) => parts.notice("plain", parts.prose(note))),
    ),
    parts.tiles(
      side("A", it.function_a, report.players_a),
      side("B", it.function_b, report.players_b),
      [
        "Pairs of periods",
        words.count(report.pairs),
        `each period is ${words.span(words.secondsOf(it.period))}`,
      ],
      ["Started", words.ago(it.start_time, time), words.utc(it.start_time)],
    ),
    parts.card(
      "B against A",
      "The true change is within its range 19 times in 20. A range that spans zero could be chance",
      measured.length > 0
        ? comparison(measured)
        : parts.empty(
            "No figures yet",
            "They come once each side has had a whole period with players.",
          ),
    ),
    limits && parts.card("It stops if B breaks a limit", null, limitList(limits)),
  ];
}

function comparison(metrics) {
  const amount = (value, unit, write = words.number) => {
    const [factor, suffix] = UNITS[unit] ?? [1, ""];
    return value === undefined ? words.NONE : write(value * factor) + suffix;
  };
  const range = ({ change_low: low, change_high: high, unit }) =>
    low === undefined
      ? words.NONE
      : [low, high].map((end) => amount(end, unit, words.signed)).join(" to ");
  const verdict = ({ verdict: kind, standing }) =>
    parts.badge(
      ...(kind === "real"
        ? (STANDINGS[standing] ?? ["info", "A real change"])
        : ["plain", VERDICTS[kind] ?? kind]),
    );
  const layout = [
    ["Measure", (it) => words.sentence(it.label ?? it.name).slice(0, -1), "first"],
    ["A", (it) => amount(it.a, it.unit), "number"],
    ["B", (it) => amount(it.b, it.unit), "number"],
    ["Change", (it) => amount(it.change, it.unit, words.signed), "number"],
    ["Range", range, "apart"],
    ["Against zero", whisker, "optional"],
    ["Verdict", verdict],
  ];
  const rows = metrics.map(([name, metric]) => ({ name, ...metric }));
  return parts.table("Measures", rows, ({ name }) => name, layout);
}

/** The range as a line, with zero in the middle. Each row has its own scale. */
function whisker({ change, change_low: low, change_high: high }) {
  if (!Number.isFinite(low) || !Number.isFinite(high)) return null;
  const [width, height, reach] = [120, 16, Math.max(-low, high, Number.MIN_VALUE)];
  const x = (value) => width / 2 + (value / reach) * (width / 2 - 3);
  return h(
    "svg.whisker",
    { width, height, "aria-hidden": "true" },
    h("polyline.zero", { points: `${x(0)},0 ${x(0)},${height}` }),
    h("polyline", { points: `${x(low)},8 ${x(high)},8` }),
    h("polyline.point", { points: `${x(change)},8 ${x(change)},8` }),
  );
}

function limitList(limits) {
  return parts.table("Limits", limits, () => null, [
    ["Limit", ({ limit }) => parts.code(limit)],
    ["B so far", ({ value }) => words.number(value), "number"],
    [
      "Standing",
      ({ broken }) => (broken ? parts.badge("bad", "Broken") : parts.badge("plain", "Not broken")),
      "apart",
    ],
  ]);
}

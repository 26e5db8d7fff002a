// Every queue's state and depth, and one queue's waits by band and region.

import { get, path } from "../api.js";
import { h } from "../dom.js";
import * as parts from "../parts.js";
import * as words from "../words.js";
import { waitGrid } from "./grid.js";
import { alerts, stateBadge, stateOf } from "./health.js";
import { welcome } from "./welcome.js";

const TREND_POINTS = 60;
const TICKETS_SHOWN = 8;

/** Each queue's depth at the latest refreshes. */
let trends = new Map();
/** Shown when no queue is chosen. It is kept until it falls idle, or the page would jump. */
let deepest;

export function forgetTrends() {
  [trends, deepest] = [new Map(), undefined];
}

export const queues = { section: "queues", title: "Queues", everyMs: 2000, draw };

async function draw({ queue: chosen }, overview) {
  const loads = overview.queues ?? [];
  if (loads.length === 0) {
    const advice = ["Define one with ", parts.code("matchwright queue apply"), "."];
    return [
      parts.heading("Queues"),
      h("div.card", null, parts.empty("There are no queues", advice)),
    ];
  }
  const active = loads.filter((load) => load.tickets || load.typical_wait_seconds !== undefined);
  if (!active.some((load) => load.queue === deepest)) {
    const byDepth = active.toSorted((a, b) => (b.tickets ?? 0) - (a.tickets ?? 0));
    deepest = (byDepth[0] ?? loads[0]).queue;
  }
  const [described, detail] = await Promise.all([
    get("v1/queues:describe"),
    get(path`v1/queues/${chosen ?? deepest}/load`),
  ]);
  const statuses = new Map((described.queues ?? []).map((status) => [status.queue.name, status]));
  const rows = loads.map((load) => {
    const status = statuses.get(load.queue) ?? { queue: {} };
    return { load, status, state: stateOf(status) };
  });
  const trendOf = (load) =>
    [...(trends.get(load.queue) ?? []), load.tickets ?? 0].slice(-TREND_POINTS);
  trends = new Map(loads.map((load) => [load.queue, trendOf(load)]));

  const isIdle =
    active.length === 0 &&
    !(overview.searching ?? overview.proposed ?? overview.confirming) &&
    ![...trends.values()].flat().some(Boolean);
  return [
    h("h1.unseen", null, "Queues"),
    alerts(described.queues ?? [], overview.time, detail.queue),
    h("div.stack", null, isIdle && welcome(overview)),
    summary(overview, rows),
    h("section.card.capped", null, list(rows, detail.queue)),
    one(detail, statuses.get(detail.queue) ?? { queue: {} }, overview.time),
  ];
}

function summary({ searching, proposed = 0, confirming = 0, oldest_tickets: oldest = [] }, rows) {
  const troubled = rows.filter(({ state }) => state.tone !== "good");
  const running = rows.filter(({ state }) => !state.stops);
  const names = troubled.map(({ load }) => load.queue).join(", ");
  return parts.tiles(
    ["Tickets searching", words.count(searching), `in ${words.counted(rows.length, "queue")}`],
    [
      "Being placed",
      words.count(proposed + confirming),
      `${words.count(confirming)} in ready checks`,
    ],
    [
      "Longest wait",
      words.span(oldest[0]?.wait_seconds),
      oldest[0] ? `in ${oldest[0].queue}` : "nobody waits",
    ],
    [
      "Queues running",
      `${running.length} of ${rows.length}`,
      names ? `look at ${names}` : "none in trouble",
    ],
  );
}

function list(rows, chosen) {
  const layout = [
    ["Queue", ({ load }) => h("b", null, parts.queueLink(load.queue)), "first"],
    ["State", ({ status }) => stateBadge(status), "tag"],
    ["Tickets", ({ load }) => words.count(load.tickets), "number"],
    ["Trend", ({ load }) => sparkline(trends.get(load.queue)), "optional"],
    ["Players", ({ load }) => words.count(load.players), "number optional"],
    ["Typical wait", ({ load }) => words.span(load.typical_wait_seconds), "number"],
    ["Longest now", ({ load }) => words.span(load.longest_wait_seconds), "number"],
    ["Function", ({ status }) => parts.functionLink(status.queue.function), "apart optional"],
  ];
  return parts.table(
    "Queues",
    rows,
    ({ load }) => load.queue,
    layout,
    ({ load }) => load.queue === chosen,
  );
}

function sparkline(depths) {
  const [width, height, most] = [180, 20, Math.max(...depths, 1)];
  const line = depths.length > 1 ? depths : [depths[0], depths[0]];
  const point = (depth, at) =>
    `${(at / (line.length - 1)) * width},${height - 1 - (depth / most) * (height - 2)}`;
  const label = `From ${depths[0]} to ${depths.at(-1)} tickets while this page was open`;
  const points = line.map(point).join(" ");
  return h(
    depths.some(Boolean) ? "svg.trend" : "svg.trend.flat",
    { width, height, role: "img", "aria-label": label },
    h("polyline.area", { points: `0,${height} ${points} ${width},${height}` }),
    h("polyline", { points }),
  );
}

function one(load, status, now) {
  const tickets = (load.oldest_tickets ?? []).slice(0, TICKETS_SHOWN);
  const oldest =
    tickets.length > 0
      ? parts.ticketTable(tickets, [load], { showsQueue: false })
      : parts.empty("Nobody is waiting");
  return [
    parts.columns(
      parts.card(
        `Waits in ${load.queue}`,
        "The typical wait of recent matches, and who waits now, by rating band and region",
        waitGrid(load),
      ),
      h(
        "div.stack",
        null,
        parts.card("Waiting longest", tickets.length > 0 && "Choose a ticket to see why", oldest),
        parts.card("Definition", null, definition(status, now)),
      ),
    ),
  ];
}

function definition({ queue, version, evaluator, shadow, experiment, last_round: round }, now) {
  const report =
    experiment && parts.link("experiment", { queue: queue.name }, words.constant(experiment.state));
  return parts.facts(
    ["Version", version ? String(version) : "The config's"],
    ["Function", parts.functionLink(queue.function)],
    ["Evaluator", parts.functionLink(evaluator)],
    ["Shadow", parts.functionLink(shadow)],
    ["Experiment", report],
    ["Tick", words.span(words.secondsOf(queue.tick))],
    ["Ready check", words.span(words.secondsOf(queue.ready_check))],
    ["Allocator", queue.allocator],
    ["Regions out", queue.unavailable_regions?.join(", ")],
    ["Last round", words.ago(round?.time, now)],
  );
}

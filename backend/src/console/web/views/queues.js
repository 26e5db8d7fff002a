// Every queue's state and depth, and one queue's waits by band and region.

import { get, path } from "../api.js";
import { h } from "../dom.js";
import * as parts from "../parts.js";
import * as words from "../words.js";
import { waitGrid } from "./grid.js";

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

  return [
    h("h1.unseen", null, "Queues"),
    summary(overview, rows),
    h("section.card.capped", null, list(rows, detail.queue)),
    one(detail, statuses.get(detail.queue) ?? { queue: {} }, overview.time),
  ];
}

function stateOf({ queue, last_round: round, problem, fallback }) {
  if (queue.paused) return { tone: "plain", text: "Paused" };
  if (!round || round.overdue) return { tone: "warn", text: "Not polled" };
  if (round.error) return { tone: "bad", text: "Failing" };
  if (fallback) return { tone: "warn", text: "Fell back" };
  if (problem) return { tone: "warn", text: "Held up" };
  if (round.notices) return { tone: "warn", text: "Has a notice", runs: true };
  return { tone: "good", text: "Running", runs: true };
}

function summary({ searching, proposed = 0, confirming = 0, oldest_tickets: oldest = [] }, rows) {
  const troubled = rows.filter(({ state }) => state.tone === "warn" || state.tone === "bad");
  const running = rows.filter(({ state }) => state.runs);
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
    ["Queue", ({ load }) => h("b", null, parts.queueLink(load.queue))],
    ["State", ({ state }) => parts.badge(state.tone, state.text)],
    ["Tickets", ({ load }) => words.count(load.tickets), "number"],
    ["Trend", ({ load }) => sparkline(trends.get(load.queue)), "optional"],
    ["Players", ({ load }) => words.count(load.players), "number optional"],
    ["Typical wait", ({ load }) => words.span(load.typical_wait_seconds), "number"],
    ["Longest now", ({ load }) => words.span(load.longest_wait_seconds), "number"],
    ["Function", ({ status }) => parts.functionLink(status.queue.function), "apart"],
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
    troubles(status),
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

function troubles(status) {
  const { queue, last_round: round, problem, fallback } = status;
  const poller = queue.director === "CUSTOM" ? "your own director" : "matchwright-director";
  const resume = parts.code(`matchwright queue resume ${queue.name}`);
  const notices = [
    queue.paused &&
      parts.notice("plain", "This queue takes tickets and makes no matches until ", resume, "."),
    stateOf(status).text === "Not polled" &&
      parts.notice(
        "warn",
        `No director is polling ${queue.name}. Check that ${poller} runs and reaches a backend.`,
      ),
    round?.error && parts.notice("bad", `The last round failed: ${round.error}`),
    ...(round?.notices ?? []).map(({ code, text }) =>
      parts.notice("warn", words.sentence(text ?? code)),
    ),
    fallback && parts.fallbackNotice(fallback),
    problem && parts.notice("warn", words.sentence(problem)),
  ];
  return h("div.stack", null, notices);
}

function definition({ queue, version, evaluator, shadow, last_round: round }, now) {
  return parts.facts(
    ["Version", version ? String(version) : "The config's"],
    ["Evaluator", parts.functionLink(evaluator)],
    ["Shadow", parts.functionLink(shadow)],
    ["Tick", words.span(words.secondsOf(queue.tick))],
    ["Ready check", words.span(words.secondsOf(queue.ready_check))],
    ["Allocator", queue.allocator],
    ["Last round", words.ago(round?.time, now)],
  );
}

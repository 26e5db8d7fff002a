// Assigned matches, with their functions' reasons.

import { get, path } from "../api.js";
import { h } from "../dom.js";
import * as parts from "../parts.js";
import * as words from "../words.js";

export const matches = { section: "matches", title: "Matches", everyMs: 3000, draw };

async function draw({ queue = "", page = "" }, overview) {
  const listed = await get(path`v1/matches:recent?queue=${queue}&page_token=${page}`);
  const { matches: found = [], next_page_token: next, missing } = listed;
  const layout = [
    ["Match", (match) => parts.idLink(match.id), "first"],
    ["Made", (match) => words.ago(match.create_time, overview.time)],
    ["Queue", (match) => parts.queueLink(match.queue)],
    ["Teams", (match) => lineUp(match.team_sizes)],
    ["Region", (match) => parts.name(match.region ?? words.NONE)],
    ["Longest wait", (match) => words.span(match.longest_wait_seconds), "number"],
    ["Why", reasons, "prose apart"],
  ];
  const list =
    found.length > 0
      ? parts.table("Recent matches", found, (match) => match.id, layout)
      : parts.empty(
          "No matches yet",
          "A queue's match is listed here once a director has assigned it.",
        );
  return [
    parts.heading("Matches", parts.queueFilter("matches", overview.queues, queue)),
    h("div.stack", null, missing && parts.notice("warn", missing)),
    parts.card(
      "Newest first",
      "Choose a match to see its players and all its reasons",
      list,
      parts.pager(
        "matches",
        page && ["Newest", { queue }],
        next && ["Older", { queue, page: next }],
      ),
    ),
  ];
}

function lineUp(sizes = []) {
  if (sizes.length <= 1) return words.counted(sizes[0] ?? 0, "seat");
  return sizes.length <= 4 ? sizes.join(" v ") : `${sizes.length} teams`;
}

function reasons({ reasons: all = [], explanation: { notes = [] } = {} }) {
  return [parts.figures(all), notes.map((note) => h("p.quiet", null, note))];
}

// Why a ticket waits, or why a match has its players.

import { find, path } from "../api.js";
import { h } from "../dom.js";
import * as parts from "../parts.js";
import * as words from "../words.js";

// It does not refresh by itself, because explaining a ticket runs the queue's function.
export const explain = { title: "Explanation", draw };

const CAUSES = {
  NOT_SEARCHING: ["info", "Not searching"],
  NO_QUEUE: ["warn", "No queue"],
  PAUSED: ["warn", "Paused"],
  UNPOLLED: ["bad", "Not polled"],
  FAILING: ["bad", "Failing"],
  FILTERED: ["warn", "Filtered out"],
  OBSTACLE: ["info", "Obstacle"],
  MATCHABLE: ["good", "Matchable"],
  OUTBID: ["info", "Outbid"],
  GIVING_UP: ["warn", "Giving up"],
};

async function draw({ id }, overview) {
  const ticket = id && (await find(path`v1/tickets/${id}/explanation`));
  const matchId = ticket ? ticket.state === "ASSIGNED" && ticket.match_id : id;
  const match = matchId && (await find(path`v1/matches/${matchId}/explanation`));
  if (match)
    return [
      ticket && parts.notice("good", `The ticket ${id} is in this match.`),
      ofMatch(match, overview.time),
    ];
  if (ticket) return ofTicket(ticket);
  const advice =
    "A ticket is forgotten soon after it ends, and a match a day after it is assigned, by default.";
  return [
    parts.heading("Not found"),
    h(
      "div.card",
      null,
      parts.empty(["There is no ticket or match ", parts.name(id ?? "")], advice),
    ),
  ];
}

function ofTicket({ ticket_id: id, state, queue, findings = [], search, ...ticket }) {
  const finding = ({ cause, text }) =>
    h(
      "li",
      null,
      parts.badge(...(CAUSES[cause] ?? ["plain", "Unknown"])),
      " ",
      h("span", null, text),
    );
  const again = h("button", { type: "button", "data-refresh": true }, "Ask again");
  const isSearching = state === "SEARCHING";
  return [
    parts.heading(["Ticket ", parts.code(id)], again),
    parts.tiles(
      ["State", words.sentence(state.toLowerCase()).slice(0, -1)],
      ["Waited", words.span(ticket.elapsed_seconds ?? 0)],
      ["Queue", queue ? parts.queueLink(queue) : words.NONE],
      [
        "Tickets in its queue",
        ticket.waiting_tickets ? words.count(ticket.waiting_tickets) : words.NONE,
      ],
    ),
    parts.card(
      isSearching ? "Why it waits" : "What became of it",
      ticket.function && [
        "From a run of ",
        parts.functionLink(ticket.function),
        " that claimed nothing",
      ],
      h("ul.findings", null, findings.map(finding)),
    ),
    search?.windows &&
      parts.card(
        "How wide it searches now",
        null,
        h("div.padded", null, parts.chips(search.windows)),
      ),
  ];
}

function ofMatch({ match, teams: means = [], recording_id: recording, ...explained }, now) {
  const region = match.region ?? match.regions?.[0];
  const { numbers = {}, notes = [] } = match.explanation ?? {};
  const reasons = Object.entries(numbers).map(([label, value]) => [
    parts.name(label),
    words.number(value),
  ]);
  return [
    parts.heading(["Match ", parts.code(match.id)]),
    parts.tiles(
      ["Queue", parts.queueLink(match.queue), ["by ", parts.functionLink(match.function)]],
      ["Made", words.ago(match.create_time, now), words.utc(match.create_time)],
      ["Longest wait", words.span(explained.longest_wait_seconds)],
      ["Worst ping", words.millis(explained.worst_rtt_ms), region && ["to ", parts.name(region)]],
    ),
    parts.card(
      "The function's reasons",
      recording && ["To run its round again: ", parts.code(`matchwright fn replay ${recording}`)],
      parts.facts(["Score", words.number(match.score)], ...reasons),
      notes.map((note) => h("p.padded", null, note)),
      match.properties && h("div.padded", null, parts.chips(match.properties)),
    ),
    (match.teams ?? []).map((team, at) => ofTeam(team, at + 1, means[at]?.means, region)),
  ];
}

function ofTeam({ players = [] }, number, means = {}, region) {
  const player = (seat) => [
    seat.bot ? parts.badge("plain", "Bot") : parts.name(seat.id),
    seat.left && [" ", parts.badge("warn", "Left")],
    seat.joined_late && [" ", parts.badge("info", "Joined late")],
  ];
  const layout = [
    ["Player", player, "lead"],
    ["Ticket", (seat) => parts.code(seat.ticket_id ?? words.NONE), "lead"],
    ["Waited", (seat) => words.span(seat.wait_seconds), "number"],
    ["Ping", (seat) => words.millis(seat.rtt_ms?.[region]), "number"],
    [
      "Attributes",
      (seat) => parts.chips({ ...seat.attributes, ...seat.properties }),
      "prose apart",
    ],
  ];
  const mean = Object.entries(means).map(([label, value]) => `${label} ${words.number(value)}`);
  const remark = players.length > 1 && mean.length > 0 && `Mean ${mean.join(", ")}`;
  return parts.card(
    `Team ${number}`,
    remark,
    parts.table(`Team ${number}`, players, () => null, layout),
  );
}

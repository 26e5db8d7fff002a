// Why a ticket waits, or why a match has its players.

import { attempt, find, path } from "../api.js";
import { correctionButton } from "../corrections.js";
import { h } from "../dom.js";
import * as parts from "../parts.js";
import { mayOpen, mayReadHistory } from "../session.js";
import * as words from "../words.js";

// It does not refresh by itself, because explaining a ticket runs the queue's function.
export const explain = { title: "Explanation", draw };

const CAUSES = {
  NOT_SEARCHING: ["info", "Not searching"],
  NO_QUEUE: ["warn", "No queue"],
  PAUSED: ["warn", "Paused"],
  UNPOLLED: ["bad", "Not polled"],
  FAILING: ["bad", "Failing"],
  NO_SERVER: ["bad", "No game server"],
  COMPILING: ["info", "Compiling"],
  FILTERED: ["warn", "Filtered out"],
  OBSTACLE: ["info", "Obstacle"],
  MATCHABLE: ["good", "Matchable"],
  OUTBID: ["info", "Outbid"],
  GIVING_UP: ["warn", "Giving up"],
};

async function draw({ id = "" }, overview) {
  const advice = "It may have aged out of history, or this backend may have none.";
  return (
    (await explained(id, overview)) ?? [
      parts.heading("Not found"),
      h("div.card", null, parts.empty(["There is no ticket or match ", parts.name(id)], advice)),
    ]
  );
}

/** `null` if no ticket or match has that id. */
export async function explained(id, { time }) {
  const ticket = id && (await find(path`v1/tickets/${id}/explanation`));
  const matchId = ticket ? ticket.state === "ASSIGNED" && ticket.match_id : id;
  const match = matchId && (await find(path`v1/matches/${matchId}/explanation`));
  if (!match) return ticket ? ofTicket(ticket) : null;
  const outcome = mayReadHistory() && (await attempt(path`v1/staff/outcome?id=${matchId}`));
  return [
    ticket && parts.notice("good", `The ticket ${id} is in this match.`),
    ofMatch(match, outcome, time),
  ];
}

/** What keeps a ticket waiting, and how wide it searches. */
export function findings({ findings: all = [], windows }) {
  const finding = ({ cause, text }) =>
    h(
      "li",
      null,
      parts.badge(...(CAUSES[cause] ?? ["plain", "Unknown"])),
      " ",
      h("span", null, parts.prose(text)),
    );
  const widths =
    windows && h("li", null, parts.badge("plain", "Searching"), " ", parts.figures(windows));
  return h("ul.findings", null, all.map(finding), widths);
}

const sideOf = (experiment, queue) =>
  experiment && [
    ", as ",
    parts.link("experiment", { queue }, `side ${experiment.side.toUpperCase()}`),
    " of an experiment",
  ];

function ofTicket(ticket) {
  const { ticket_id: id, state, queue, waiting_tickets: others } = ticket;
  return [
    parts.heading(["Ticket ", parts.code(id)], parts.again("Ask again")),
    parts.tiles(
      ["State", words.constant(state)],
      ["Waited", words.span(ticket.elapsed_seconds ?? 0)],
      ["Queue", queue ? parts.queueLink(queue) : words.NONE],
      ["Tickets in its queue", others ? words.count(others) : words.NONE],
    ),
    parts.card(
      state === "SEARCHING" ? "Why it waits" : "What became of it",
      ticket.function && [
        "From a trial run of ",
        parts.functionLink(ticket.function),
        sideOf(ticket.experiment, queue),
      ],
      findings(ticket),
    ),
  ];
}

function ofMatch(
  { match, teams: means = [], reasons = [], recording_id: recording, ...more },
  outcome,
  now,
) {
  const region = match.region ?? match.regions?.[0];
  const maker = match.private
    ? "a private match"
    : ["by ", parts.functionLink(match.function), sideOf(match.experiment, match.queue)];
  const { result } = outcome || {};
  const buttons = result && [
    correctionButton("amend", match.id, "Amend"),
    !result.voided && correctionButton("void", match.id, "Void"),
  ];
  return [
    parts.heading(["Match ", parts.code(match.id)], parts.actions(buttons)),
    parts.tiles(
      ["Queue", parts.queueLink(match.queue), maker],
      ["Made", words.ago(match.create_time, now), words.utc(match.create_time)],
      ["Longest wait", words.span(more.longest_wait_seconds)],
      ["Worst ping", words.millis(more.worst_rtt_ms), region && ["to ", parts.name(region)]],
    ),
    outcome && parts.notice("plain", standing(outcome, match.teams ?? [])),
    parts.card(
      "The function's reasons",
      recording &&
        mayOpen("functions") && [
          "To run its round again: ",
          parts.command(`matchwright fn replay ${recording}`),
        ],
      parts.facts(
        ["Score", words.number(match.score)],
        ...reasons.map(({ label, text }) => [parts.name(label), text]),
      ),
      (match.explanation?.notes ?? []).map((note) => h("p.padded", null, note)),
      match.properties && h("div.padded", null, parts.chips(match.properties)),
    ),
    (match.teams ?? []).map((team, at) => ofTeam(team, at, means[at]?.means, region, result)),
  ];
}

function standing({ result, missing }, teams) {
  if (missing) return ["Its result is missing. ", parts.prose(missing)];
  if (!result) return "It has no result yet.";
  const amended = result.amend_time && ` Staff corrected it at ${words.utc(result.amend_time)}.`;
  if (result.voided)
    return ["It is void", result.reason && [": ", h("bdi", null, result.reason)], ".", amended];
  const best = Math.min(...result.ranks);
  const firsts = teams.map(words.team).filter((_, at) => result.ranks[at] === best);
  return [h("bdi", null, firsts.join(" and ")), firsts.length > 1 ? " drew." : " won.", amended];
}

function ofTeam(team, at, means = {}, region, { ranks, changes } = {}) {
  const [title, players] = [words.team(team, at), team.players ?? []];
  const player = (seat) => [
    seat.bot ? parts.badge("plain", "Bot") : seat.id ? parts.playerLink(seat.id) : words.NONE,
    seat.left && [" ", parts.badge("warn", "Left")],
    seat.joined_late && [" ", parts.badge("info", "Joined late")],
  ];
  const move = (seat) => words.move(changes.find((change) => change.player === seat.id));
  const layout = [
    ["Player", player, "first lead"],
    ["Ticket", (seat) => parts.code(seat.ticket_id ?? words.NONE), "lead"],
    ["Waited", (seat) => words.span(seat.wait_seconds), "number"],
    ["Ping", (seat) => words.millis(seat.rtt_ms?.[region]), "number"],
    ...(changes ? [["Rating", move, "lead apart"]] : []),
    [
      "Attributes",
      (seat) => parts.chips({ ...seat.attributes, ...seat.properties }),
      "prose apart",
    ],
  ];
  const mean = Object.entries(means).map(([label, value]) => `${label} ${words.number(value)}`);
  const remarks = [
    ranks && `Place ${ranks[at]}`,
    players.length > 1 && mean.length > 0 && `Mean ${mean.join(", ")}`,
  ];
  return parts.card(
    title,
    remarks.filter(Boolean).join(" · "),
    parts.table(title, players, () => null, layout),
  );
}

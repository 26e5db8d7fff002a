// One player: their ticket and why it waits, their ratings, matches and corrections, and any ban.

import { attempt, get, path } from "../api.js";
import { correctionButton } from "../corrections.js";
import { h } from "../dom.js";
import * as parts from "../parts.js";
import { mayCorrect, mayOpen, mayReadHistory } from "../session.js";
import * as words from "../words.js";
import { findings } from "./explain.js";

const MATCHES = 10;
const OUTCOMES = {
  WON: ["good", "Won"],
  LOST: ["bad", "Lost"],
  DREW: ["info", "Drew"],
  VOID: ["plain", "Void"],
  PENDING: ["plain", "No result"],
};
const KINDS = {
  AMENDED: "Result amended",
  VOIDED: "Match voided",
  ADJUSTED: "Rating adjusted",
  BANNED: "Banned",
  UNBANNED: "Ban lifted",
};

export const player = {
  title: "Player",
  draw: async ({ id = "", page }) => ofPlayer(await readPlayer(id, page)),
};

export async function readPlayer(id, page = "") {
  const [live, history] = await Promise.all([
    get(path`v1/staff/player?id=${id}`),
    mayReadHistory()
      ? attempt(path`v1/staff/history?id=${id}&page_size=${MATCHES}&page_token=${page}`)
      : { missing: "history takes a key with the role support or game" },
  ]);
  return { id, page, live, history };
}

export const isKnown = ({ live, history }) =>
  Boolean(
    live.ticket ??
    live.match_id ??
    live.cooldown_seconds ??
    history.ratings ??
    history.matches ??
    history.corrections ??
    history.ban,
  );

export async function ofPlayer({ id, page, live, history }) {
  const { ban, missing } = history;
  const buttons = !missing && [
    correctionButton("adjust", id, "Adjust rating"),
    ban ? correctionButton("unban", id, "Lift ban") : correctionButton("ban", id, "Ban"),
  ];
  return [
    parts.heading(["Player ", h("bdi", null, id)], parts.actions(buttons, parts.again("Refresh"))),
    h(
      "div.stack",
      null,
      ban &&
        parts.notice(
          "bad",
          h("b", null, `Banned until ${words.utc(ban.end_time)}`),
          ": ",
          h("bdi", null, ban.reason),
        ),
      !ban &&
        live.cooldown_seconds &&
        parts.notice("warn", `They cannot queue for another ${words.span(live.cooldown_seconds)}.`),
      missing &&
        parts.notice(
          "warn",
          "Ratings, past matches and corrections are missing. ",
          parts.prose(missing),
        ),
    ),
    parts.columns(await ticketCard(live), !missing && ratingsCard(id, history)),
    !missing && matchesCard(id, page, history, live.time),
    history.corrections && correctionsCard(history.corrections),
  ];
}

async function ticketCard({ ticket, match_id: matchId }) {
  const latest = ["Latest match", matchId && parts.idLink(matchId)];
  if (!ticket)
    return parts.card(
      "Ticket",
      null,
      h("p.padded", null, "They are not in a queue."),
      parts.facts(latest),
    );
  const told = mayOpen("explain")
    ? await attempt(path`v1/tickets/${ticket.id}/explanation`)
    : {
        missing:
          ticket.state === "SEARCHING" &&
          "To see why it waits takes a key with the role support or deploy",
      };
  const queue = told.queue ?? ticket.queue;
  return parts.card(
    ticket.state === "SEARCHING" ? "Their ticket, and why it waits" : "Their latest ticket",
    parts.idLink(ticket.id),
    parts.facts(
      ["State", words.constant(ticket.state)],
      ["Queue", queue && parts.queueLink(queue)],
      ["Waited", words.span(ticket.elapsed_seconds)],
      ["Reason", !told.findings && ticket.reason],
      latest,
    ),
    told.missing && h("p.padded.quiet", null, parts.prose(told.missing)),
    told.findings && findings(told),
  );
}

function ratingsCard(id, { ratings }) {
  const doubt = ({ rd }) => rd > 0 && h("span.quiet", null, ` ± ${words.count(2 * rd)}`);
  const layout = [
    ["Ladder", ({ ladder }) => parts.link("ladders", { ladder, around: id }, ladder)],
    ["Rating", (it) => [words.rating(it.rating), doubt(it)], "number"],
    ["Rank", ({ rank }) => (rank ? words.count(rank) : words.NONE), "number"],
    ["Games", ({ games }) => words.count(games), "number"],
  ];
  const list = ratings
    ? parts.table("Ratings", ratings, (it) => it.ladder, layout)
    : h("p.padded", null, "They have no rating yet.");
  return parts.card("Ratings", null, list);
}

function matchesCard(id, page, { matches, next_page_token: next }, now) {
  const outcome = (match) => [
    parts.badge(...(OUTCOMES[match.outcome] ?? OUTCOMES.PENDING)),
    match.amended && [" ", parts.badge("warn", "Corrected")],
    match.left && [" ", parts.badge("warn", "Left")],
  ];
  const corrections = (match) =>
    match.outcome !== "PENDING" &&
    parts.actions(
      correctionButton("amend", match.id, "Amend"),
      match.outcome !== "VOID" && correctionButton("void", match.id, "Void"),
    );
  const layout = [
    ["Match", (match) => parts.idLink(match.id), "first"],
    ["Made", (match) => words.ago(match.create_time, now)],
    ["Queue", (match) => parts.queueLink(match.queue)],
    ["Outcome", outcome],
    ["Rating", (match) => words.move(match.change)],
    ["Waited", (match) => words.span(match.wait_seconds), "number"],
    ...(mayCorrect() ? [["Correct", corrections, "apart"]] : []),
  ];
  return parts.card(
    "Last matches",
    null,
    matches
      ? parts.table("Last matches", matches, (match) => match.id, layout)
      : h("p.padded", null, "History has no match of theirs."),
    parts.pager("player", page && ["Latest", { id }], next && ["Older", { id, page: next }]),
  );
}

function correctionsCard(corrections) {
  const detail = (it) => [
    it.match_id && h("p", null, parts.idLink(it.match_id)),
    it.ladder && h("p", null, `${it.ladder} ${words.move(it)}`),
    it.end_time && h("p", null, `until ${words.utc(it.end_time)}`),
  ];
  const layout = [
    ["Correction", ({ kind }) => h("b", null, KINDS[kind] ?? "Other"), "first"],
    ["When", ({ time }) => words.utc(time)],
    ["Effect", detail],
    ["By", ({ actor }) => parts.name(actor ?? words.NONE)],
    ["Reason", ({ reason }) => h("bdi", null, reason ?? words.NONE), "wraps"],
  ];
  return parts.card(
    "Corrections",
    "Latest first",
    parts.table("Corrections", corrections, () => null, layout),
  );
}

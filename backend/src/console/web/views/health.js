// Each queue's state, and notices about those that need a look.

import { h } from "../dom.js";
import * as parts from "../parts.js";
import * as words from "../words.js";

const NOTICES_SHOWN = 8;
const QUEUES_NAMED = 8;
const STOP_NEWS_SECONDS = 24 * 60 * 60;

/** The worst first. A queue in a state that `stops` gives nobody a match. */
const STATES = {
  FAILING: { tone: "bad", text: "Failing", stops: true },
  PAUSED: { tone: "warn", text: "Paused", stops: true },
  UNPOLLED: { tone: "bad", text: "No director", stops: true },
  COMPILING: { tone: "info", text: "Compiling", stops: true },
  DEGRADED: { tone: "warn", text: "Degraded" },
};

export function stateOf({ state, last_round: round, problem, fallback }) {
  if (STATES[state]) return STATES[state];
  if (state !== "RUNNING") return { tone: "plain", text: "Unknown" };
  if (fallback) return { tone: "warn", text: "Fell back" };
  if (problem) return { tone: "warn", text: "Held up" };
  if (round?.notices) return { tone: "warn", text: "Has a notice" };
  return { tone: "good", text: "Running" };
}

export function stateBadge(status) {
  const { tone, text, stops } = stateOf(status);
  return parts.badge(stops ? `${tone}.solid` : tone, text);
}

/** Those of the `chosen` queue are never among the ones left out. */
export function alerts(statuses, now, chosen) {
  const of = (some) => {
    const inState = (state) => some.filter((status) => status.state === state);
    return [
      ...Object.keys(STATES).flatMap((state) => byCause(inState(state), now)),
      ...some.flatMap((status) => remarks(status, now)),
    ];
  };
  const [own, others] = [true, false].map((isOwn) =>
    statuses.filter(({ queue }) => (queue.name === chosen) === isOwn),
  );
  const together = of(statuses);
  const all = together.length > NOTICES_SHOWN ? [...of(own), ...of(others)] : together;
  const more = all.length - NOTICES_SHOWN;
  const rest =
    more > 0 && parts.notice("plain", `${words.count(more)} more. Choose a queue to see its own.`);
  return h("div.stack.alerts", null, all.slice(0, NOTICES_SHOWN), rest);
}

/** One notice for the queues that share a cause, as all do when a director stops. */
function byCause(statuses, now) {
  const causes = new Set(statuses.map(({ cause }) => cause));
  return [...causes].map((cause = "") => {
    const group = statuses.filter((status) => (status.cause ?? "") === cause);
    const [{ since }] = group;
    const names = group
      .slice(0, QUEUES_NAMED)
      .map(({ queue }, at) => [at > 0 && ", ", parts.queueLink(queue.name)]);
    const others = group.length > QUEUES_NAMED && ` and ${group.length - QUEUES_NAMED} more`;
    const lasted =
      since && ` For ${words.span(Math.max(Math.round(words.secondsBetween(since, now)), 1))} now.`;
    return parts.notice(
      stateOf(group[0]).tone,
      stateBadge(group[0]),
      " ",
      h("b", null, names, others),
      " ",
      parts.prose(cause),
      h("span.quiet", null, lasted),
    );
  });
}

function remarks({ queue, state, last_round: round, problem, fallback, experiment }, now) {
  const about = (tone, ...text) =>
    parts.notice(tone, h("b", null, parts.queueLink(queue.name)), " ", text);
  const isCurrent = round && !round.overdue && state !== "PAUSED";
  const report = parts.link("experiment", { queue: queue.name }, "See how its sides compare");
  return [
    fallback && parts.fallbackNotice(fallback),
    problem && about("warn", parts.prose(problem)),
    ...((isCurrent && round.notices) || []).map(({ code, text }) =>
      about("warn", parts.prose(text ?? code)),
    ),
    experiment?.state === "STOPPED" &&
      words.secondsBetween(experiment.end_time, now) < STOP_NEWS_SECONDS &&
      about("warn", "Its experiment was stopped. ", report, "."),
    experiment?.state === "RUNNING" && about("info", "An experiment is running. ", report, "."),
  ].filter(Boolean);
}

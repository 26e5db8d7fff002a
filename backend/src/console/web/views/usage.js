// What the tenant uses of its quotas.

import { get } from "../api.js";
import { h } from "../dom.js";
import * as parts from "../parts.js";
import * as words from "../words.js";

/** The share of a quota from which it is shown as nearly used up. */
const NEARLY = 0.8;
const AMOUNTS = { BYTES: words.bytes, MILLISECONDS: (millis) => words.span(millis / 1000) };

const MEANINGS = {
  waiting_tickets: "Tickets that have not finished",
  stored_bytes: "Tickets and matches in the store",
  history_bytes: "Ratings and history in the database",
  modules: "Names that have been pushed",
  module_bytes: "Every kept version of those",
  queues: "Applied ones, not the config's",
  requests_per_second: "Calls in the last second",
  open_streams: "Streams that are open now",
  sandbox_runs: "Modules that are running now",
  compile_time: "Of the hour's allowance",
};

export const usage = { section: "usage", title: "Usage", everyMs: 5000, draw };

async function draw(_, { tenant }) {
  const { quotas = [] } = await get("v1/usage");
  const [perServer, shared] = [true, undefined].map((kind) =>
    quotas.filter((it) => it.per_server === kind),
  );
  const isLimited = quotas.some(({ limit }) => limit !== undefined);
  return [
    parts.heading(`Usage of ${tenant}`),
    !isLimited &&
      parts.notice("plain", "No quota applies until the operator's config names tenants."),
    parts.card(
      "Across the deployment",
      "Refusals are this server's, since it started",
      list("Shared quotas", shared),
    ),
    parts.card(
      "On this server",
      "Each server applies these by itself. The operator's metrics cover them all",
      list("Quotas of each server", perServer),
    ),
  ];
}

function list(label, quotas) {
  const amount = (value, unit) => (AMOUNTS[unit] ?? words.count)(Number(value));
  return parts.table(label, quotas, ({ name }) => name, [
    ["Quota", ({ name }) => [parts.code(name), h("p.quiet", null, MEANINGS[name])], "first lead"],
    [
      "Used",
      ({ used, unit }) => (used === undefined ? words.NONE : amount(used, unit)),
      "number narrow",
    ],
    [
      "Limit",
      ({ limit, unit }) => (limit === undefined ? "none" : amount(limit, unit)),
      "number narrow",
    ],
    [
      "Share",
      (quota) => (share(quota) === undefined ? words.NONE : `${Math.floor(share(quota) * 100)}%`),
      "number narrow",
    ],
    ["", bar, "optional"],
    [
      "Refusals",
      ({ refusals }) => (refusals ? parts.badge("bad", words.count(refusals)) : "0"),
      "number narrow",
    ],
  ]);
}

function share({ used, limit }) {
  if (used === undefined || limit === undefined) return undefined;
  return Number(limit) === 0 ? 1 : used / limit;
}

function bar(quota) {
  const value = share(quota);
  if (value === undefined) return null;
  const tone = ["info", "warn", "bad"][[NEARLY, 1].filter((step) => value >= step).length];
  return h(`progress.${tone}`, { value, max: 1, "aria-label": `Share of ${quota.name}` });
}

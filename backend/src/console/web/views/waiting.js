// The tickets that have waited longest.

import { get, path } from "../api.js";
import * as parts from "../parts.js";
import { alerts } from "./health.js";

export const waiting = { section: "waiting", title: "Waiting", everyMs: 2000, draw };

async function draw({ queue }, overview) {
  const { oldest_tickets: tickets = [] } = queue
    ? await get(path`v1/queues/${queue}/load`)
    : overview;
  const { queues: statuses = [] } = await get("v1/queues:describe");
  const concerned = statuses.filter(
    (it) => it.state !== "RUNNING" && (!queue || it.queue.name === queue),
  );
  const list =
    tickets.length > 0
      ? parts.ticketTable(tickets, overview.queues ?? [], { showsQueue: true })
      : parts.empty("Nobody is waiting", "A ticket is listed here while it searches in a queue.");
  const advice = "Choose a ticket to see what keeps it, or find a player at the top of the page";
  return [
    parts.heading("Waiting", parts.queueFilter("waiting", overview.queues, queue)),
    alerts(concerned, overview.time),
    parts.card("Longest first", advice, list),
  ];
}

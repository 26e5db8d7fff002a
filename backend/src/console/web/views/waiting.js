// The tickets that have waited longest.

import { get, path } from "../api.js";
import * as parts from "../parts.js";

export const waiting = { section: "waiting", title: "Waiting", everyMs: 2000, draw };

async function draw({ queue }, overview) {
  const { oldest_tickets: tickets = [] } = queue
    ? await get(path`v1/queues/${queue}/load`)
    : overview;
  const list =
    tickets.length > 0
      ? parts.ticketTable(tickets, overview.queues ?? [], { showsQueue: true })
      : parts.empty("Nobody is waiting", "A ticket is listed here while it searches in a queue.");
  const advice = "Choose a ticket to see what keeps it, or look any id up at the top of the page";
  return [
    parts.heading("Waiting", parts.queueFilter("waiting", overview.queues, queue)),
    parts.card("Longest first", advice, list),
  ];
}

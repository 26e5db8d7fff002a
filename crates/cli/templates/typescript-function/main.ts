// Pairs tickets whose ratings are close, and asks less of them the longer they wait.

import { matchFunction, parameter } from "./matchwright/function.js";

export default matchFunction({
  // A queue can change these without a new build.
  parameters: {
    window: parameter(100, "The rating gap that a new ticket accepts.", { minimum: 0 }),
    widening: parameter(10, "How much the window grows each second.", { minimum: 0 }),
  },

  run({ window, widening }, input, output) {
    // Tickets and players are row numbers. Fetch each column once, outside the loops.
    const given = input.players.numbers("rating", 1500);
    const ratings = input.leaders().map((player) => given[player]);
    const waits = input.tickets.waits();

    for (const pool of input.pools()) {
      const tickets = pool.tickets.sort((a, b) => ratings[a] - ratings[b]);
      for (let place = 0; place < tickets.length; place++) {
        const a = tickets[place];
        const b = tickets[place + 1] ?? a;
        const gap = ratings[b] - ratings[a];
        if (a !== b && gap <= window + widening * Math.min(waits[a], waits[b])) {
          output.proposals.push({ teams: [[a], [b]], score: -gap });
          place++;
        } else {
          // This is what `matchwright explain` says of the ticket.
          output.waiting[a] = { obstacle: "no free opponent is close enough in rating" };
        }
      }
    }
  },
});

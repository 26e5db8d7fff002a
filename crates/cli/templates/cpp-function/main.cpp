// Pairs tickets whose ratings are close, and asks less of them the longer they wait.

#include <algorithm>

#include "matchwright/function.hpp"

struct Rivals {
  double window = 100, widening = 10;

  // A queue can change these without a new build.
  void describe(matchwright::Parameters& parameters) {
    parameters.add("window", window, "The rating gap that a new ticket accepts.", {.minimum = 0});
    parameters.add("widening", widening, "How much the window grows each second.", {.minimum = 0});
  }

  void run(const matchwright::Input& input, matchwright::Output& output) const {
    // Tickets and players are row numbers. Fetch each column once, outside the loops.
    const auto ratings = input.players.numbers("rating", 1500), waits = input.tickets.waits();
    const auto parties = input.parties();
    const auto rating = [&](matchwright::Row ticket) { return ratings[parties[ticket][0]]; };

    for (auto& [name, tickets, backfills] : input.pools()) {
      std::ranges::stable_sort(tickets, {}, rating);
      for (std::size_t place = 0; place < tickets.size(); place++) {
        const auto a = tickets[place], b = tickets[std::min(place + 1, tickets.size() - 1)];
        const double gap = rating(b) - rating(a);
        if (a != b && gap <= window + widening * std::min(waits[a], waits[b])) {
          output.proposals.push_back({.teams = {{a}, {b}}, .score = -gap});
          place++;
        } else {
          // This is what `matchwright explain` says of the ticket.
          output.waiting[a] = {.obstacle = "no free opponent is close enough in rating"};
        }
      }
    }
  }
};

MATCHWRIGHT_FUNCTION(Rivals)

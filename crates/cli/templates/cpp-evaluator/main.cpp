// Where proposals share a ticket, keeps the one with the best score after a bonus for waiting.

#include <algorithm>
#include <cmath>

#include "matchwright/evaluator.hpp"

struct Patience {
  double bonus = 5;

  // A queue can change these without a new build.
  void describe(matchwright::Parameters& parameters) {
    parameters.add("bonus", bonus, "What each second of the longest wait is worth.",
                   {.minimum = 0});
  }

  matchwright::Rows run(const std::vector<matchwright::Candidate>& candidates) const {
    matchwright::Rows order;
    std::vector<double> worth;
    for (const auto& candidate : candidates) {
      const double score = candidate.score.value_or(0);
      const double longest_wait = candidate.waits.empty() ? 0 : std::ranges::max(candidate.waits);
      order.push_back(worth.size());
      worth.push_back((std::isfinite(score) ? score : 0) + bonus * longest_wait);
    }
    std::ranges::stable_sort(order, [&](auto a, auto b) { return worth[a] > worth[b]; });
    return matchwright::without_overlap(candidates, order);
  }
};

MATCHWRIGHT_EVALUATOR(Patience)

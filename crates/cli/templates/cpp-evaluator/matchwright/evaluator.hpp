// An evaluator is a struct with these members, given to MATCHWRIGHT_EVALUATOR in one file:
//
//     void describe(matchwright::Parameters& parameters);
//     matchwright::Rows run(const std::vector<matchwright::Candidate>& candidates) const;
//
// `run` gives the places of the proposals to accept, each once, best first. What it prints goes to
// the run's log. matchwright::fail, a failed assert and any throw end the run with their message.
#pragma once

#include <unordered_set>

#include "sandbox.hpp"

#define MATCHWRIGHT_EVALUATOR(Evaluator)                      \
  MATCHWRIGHT_PARAMETERS("evaluating", Evaluator)             \
  MATCHWRIGHT_EXPORT("evaluating", "run")                     \
  const void* matchwright_run(matchwright::wire::Handle in) { \
    return matchwright::wire::run<Evaluator>(in);             \
  }

#define MATCHWRIGHT_CANDIDATES(call) MATCHWRIGHT_IMPORT("evaluation", "[method]candidates." call)

namespace matchwright {

// One proposal.
struct Candidate {
  // Their ids.
  std::vector<std::string> tickets;
  // How many seconds each ticket has waited.
  std::vector<double> waits;
  // It may be NaN.
  std::optional<double> score;
  // The id of the backfill that it fills.
  std::optional<std::string> backfill;
  // The name of its queue or Open Match profile.
  std::string profile;
  std::string function;
  // Whether a remote function made it.
  bool remote;
};

// Keeps each proposal that shares no ticket or backfill with one that is already kept.
inline Rows without_overlap(const std::vector<Candidate>& candidates, const Rows& order) {
  Rows kept;
  std::unordered_set<std::string_view> tickets, backfills;
  for (const Row place : order) {
    const Candidate& it = candidates.at(place);
    if (std::ranges::any_of(it.tickets, [&](auto& id) { return tickets.contains(id); })) continue;
    if (it.backfill && !backfills.insert(*it.backfill).second) continue;
    tickets.insert(it.tickets.begin(), it.tickets.end());
    kept.push_back(place);
  }
  return kept;
}

namespace wire {

// The calls of wit/evaluator.wit that are used here.
namespace candidates {
MATCHWRIGHT_CANDIDATES("parameters") void parameters(Handle, List<char>*);
MATCHWRIGHT_CANDIDATES("now") std::int64_t now(Handle);
MATCHWRIGHT_CANDIDATES("tickets") void tickets(Handle, RowLists*);
MATCHWRIGHT_CANDIDATES("backfills") void backfills(Handle, TextColumn*);
MATCHWRIGHT_CANDIDATES("scores") void scores(Handle, NumberColumn*);
MATCHWRIGHT_CANDIDATES("profiles") void profiles(Handle, TextColumn*);
MATCHWRIGHT_CANDIDATES("functions") void functions(Handle, TextColumn*);
MATCHWRIGHT_CANDIDATES("remote") void remote(Handle, List<bool>*);
MATCHWRIGHT_CANDIDATES("ticket-ids") void ticket_ids(Handle, Strings*);
MATCHWRIGHT_CANDIDATES("ticket-create-times") void ticket_create_times(Handle, List<std::int64_t>*);
}  // namespace candidates

inline std::vector<Candidate> candidates_of(Handle in) {
  const auto keys = ask<RowLists>(candidates::tickets, in);
  const auto by_proposal = [&]<class Column>(const Column& by_key) {
    return split<Column>(keys.offsets, [&](Row item) { return by_key[keys.rows[item]]; });
  };
  const auto create_times = ask<List<std::int64_t>>(candidates::ticket_create_times, in);
  auto waited = by_proposal(waits(create_times, candidates::now(in)));
  auto tickets = by_proposal(all(ask<Strings>(candidates::ticket_ids, in)));
  const auto scores = ask<NumberColumn>(candidates::scores, in);
  const auto backfills = all(ask<TextColumn>(candidates::backfills, in));
  const auto profiles = all(ask<TextColumn>(candidates::profiles, in));
  const auto functions = all(ask<TextColumn>(candidates::functions, in));
  const auto remote = ask<List<bool>>(candidates::remote, in);
  return tabulate(tickets.size(), [&](Row row) {
    return Candidate{
        .tickets = std::move(tickets[row]),
        .waits = std::move(waited[row]),
        .score = scores.present[row] ? std::optional(scores.values[row]) : std::nullopt,
        .backfill = backfills[row],
        .profile = profiles[row].value_or(""),
        .function = functions[row].value_or(""),
        .remote = remote[row],
    };
  });
}

template <class Evaluator>
const void* run(Handle in) {
  return answer<Evaluator>(text(ask<List<char>>(candidates::parameters, in)),
                           [=](Evaluator& evaluator) { return evaluator.run(candidates_of(in)); });
}

}  // namespace wire
}  // namespace matchwright

// What a match function decides.
#pragma once

#include "input.hpp"

namespace matchwright {

using Properties = std::map<std::string, Json>;
using Extensions = std::map<std::string, Extension>;

// The backfill that a proposal fills, with what to add to it.
struct Backfill {
  // Without one, it opens a new backfill.
  std::optional<Row> row = {};
  // Whether to drop what it had.
  bool clear = false;
  Numbers numbers = {};
  std::map<std::string, std::string> texts = {};
  Texts tags = {};
  Extensions extensions = {};
};

// Proposals may share tickets. The evaluator then chooses.
struct Proposal {
  std::vector<Rows> teams = {};
  // Higher wins.
  std::optional<double> score = {};
  // Those that every player accepts, best first.
  Texts regions = {};
  // The team of each bot.
  Rows bots = {};
  // For each team, how many players it starts short of.
  std::vector<std::uint32_t> empty_places = {};
  // For the game server and the players, such as a map.
  Properties properties = {};
  // Such as a role, by the player's row.
  std::map<Row, Properties> player_properties = {};
  Numbers explain = {};
  Texts notes = {};
  Extensions extensions = {};
  std::optional<Backfill> backfill = {};
};

struct Waiting {
  std::string obstacle = {};
  // How wide the ticket searches now, by name.
  Numbers windows = {};
  std::optional<double> clears_in_seconds = {};
};

// Something about the whole queue, which its status shows until the next round.
struct Notice {
  std::string text = {};
  Numbers numbers = {};
};

struct Output {
  std::vector<Proposal> proposals;
  // What keeps each ticket from a match.
  std::map<Row, Waiting> waiting;
  // Tickets to end, each with a reason that its players see. Do not also propose them.
  std::map<Row, std::string> given_up;
  // Up to 8, by code. Codes and the names of numbers are made of a-z, 0-9 and _.
  std::map<std::string, Notice> notices;
  // Up to 256 KiB for the next run, which otherwise gets what this one got.
  std::optional<std::string> memory;
};

namespace wire {

template <class T, class Given>
std::vector<Named<T>> named(const std::map<std::string, Given>& all) {
  std::vector<Named<T>> list;
  for (const auto& [name, value] : all) {
    if constexpr (std::is_same_v<T, Extension>) {
      list.push_back({name, {value.type_url, value.value}});
    } else {
      list.push_back({name, value});
    }
  }
  return list;
}

// Makes a call whose last argument is a column of one text.
void with_text(const std::string& text, auto call, auto... arguments) {
  const Row offsets[] = {0, Row(text.size())};
  call(arguments..., text.data(), text.size(), offsets, 2);
}

inline void attach(const Proposal& it, Row place, Handle out) {
  for (const auto& region : it.regions) with_text(region, output::add_regions, out, &place, 1);
  for (const auto& note : it.notes) with_text(note, output::add_notes, out, &place, 1);
  for (const Row team : it.bots) output::add_bots(out, &place, 1, &team, 1);
  for (Row team = 0; team < it.empty_places.size(); team++) {
    output::add_empty_places(out, &place, 1, &team, 1, &it.empty_places[team], 1);
  }
  for (const auto& [name, value] : it.properties) {
    with_text(value.text, output::set_property, out, name.data(), name.size(), &place, 1);
  }
  for (const auto& [player, properties] : it.player_properties) {
    for (const auto& [name, value] : properties) {
      with_text(value.text, output::set_player_property, out, name.data(), name.size(), &place, 1,
                &player, 1);
    }
  }
  for (const auto& extension : named<Extension>(it.extensions)) {
    const ProposalExtension edit{place, {}, extension};
    output::set_extensions(out, &edit, 1);
  }
  if (const auto& backfill = it.backfill) {
    const auto numbers = named<double>(backfill->numbers);
    const auto texts = named<View<char>>(backfill->texts);
    const std::vector<View<char>> tags(backfill->tags.begin(), backfill->tags.end());
    const auto extensions = named<Extension>(backfill->extensions);
    const ProposalBackfill edit{place, backfill->row, backfill->clear, numbers,
                                texts, tags,          extensions};
    output::set_backfills(out, &edit, 1);
  }
}

inline void send(const Output& decided, const List<Row>& asked_about, Handle out) {
  // Nearly every proposal has a score and an explanation, so those go as whole columns.
  Rows team_counts, ticket_counts, tickets, scored;
  std::vector<double> scores;
  std::map<std::string, std::pair<Rows, std::vector<double>>> explained;
  for (Row place = 0; const auto& it : decided.proposals) {
    team_counts.push_back(it.teams.size());
    for (const auto& team : it.teams) {
      ticket_counts.push_back(team.size());
      tickets.insert(tickets.end(), team.begin(), team.end());
    }
    if (it.score) {
      scored.push_back(place);
      scores.push_back(*it.score);
    }
    for (const auto& [name, value] : it.explain) {
      auto& [proposals, values] = explained[name];
      proposals.push_back(place);
      values.push_back(value);
    }
    place++;
  }
  output::propose(out, team_counts.data(), team_counts.size(), ticket_counts.data(),
                  ticket_counts.size(), tickets.data(), tickets.size());
  output::set_scores(out, scored.data(), scored.size(), scores.data(), scores.size());
  for (const auto& [name, column] : explained) {
    const auto& [proposals, values] = column;
    output::explain(out, name.data(), name.size(), proposals.data(), proposals.size(),
                    values.data(), values.size());
  }
  for (Row place = 0; const auto& it : decided.proposals) attach(it, place++, out);

  for (const auto& [ticket, reason] : decided.given_up) {
    with_text(reason, output::give_up, out, &ticket, 1);
  }
  for (const Row ticket : asked_about) {
    if (const auto found = decided.waiting.find(ticket); found != decided.waiting.end()) {
      const Waiting& it = found->second;
      const auto windows = named<double>(it.windows);
      const WaitingReport report{ticket, windows, it.obstacle, it.clears_in_seconds};
      output::report_waiting(out, &report, 1);
    }
  }
  for (const auto& [code, it] : decided.notices) {
    const auto numbers = named<double>(it.numbers);
    const Notice notice{code, it.text, numbers};
    output::add_notices(out, &notice, 1);
  }
  if (decided.memory) output::remember(out, decided.memory->data(), decided.memory->size());
}

}  // namespace wire
}  // namespace matchwright

// What a match function is given. Tickets and players are row numbers. Each call copies from the
// host, so make it once, outside your loops.
#pragma once

#include "wire.hpp"

namespace matchwright {

using Texts = std::vector<std::string>;
using Numbers = std::map<std::string, double>;

// A google.protobuf.Any: a message of the game's own, still encoded.
struct Extension {
  std::string type_url, value;
};

// The rows that pass one set of filters, oldest first. Pools may overlap.
struct Pool {
  std::string name;
  Rows tickets, backfills;
};

struct Seat {
  // In Input::seated.
  Row row;
  Row team;
  // A joiner who may yet fail to take the seat.
  bool arriving;
};

namespace wire {

inline std::vector<double> all(const NumberColumn& it, double otherwise) {
  return tabulate(it.values.count, [&](Row row) {
    return it.present[row] && std::isfinite(it.values[row]) ? it.values[row] : otherwise;
  });
}

inline std::vector<Texts> all(const TextListColumn& it) {
  const auto words = all(it.dictionary);
  return split<Texts>(it.offsets, [&](Row item) { return words[it.codes[item]]; });
}

inline std::vector<Numbers> all(const NumberMapColumn& it) {
  const auto words = all(it.keys.dictionary);
  return split<Numbers>(it.keys.offsets, [&](Row item) {
    return std::pair(words[it.keys.codes[item]], it.values[item]);
  });
}

inline std::optional<matchwright::Extension> found(const FoundExtension& it) {
  if (!it.is_some) return std::nullopt;
  return matchwright::Extension{text(it.type_url), text(it.value)};
}

}  // namespace wire

// Each call gives a value for each row.
class Table {
 public:
  Table(wire::Handle in, wire::Table table) : in_(in), table_(table) {}

  Texts ids() const { return all(ask<wire::Strings>(wire::input::ids)); }
  // In seconds.
  std::vector<double> waits() const {
    return wire::waits(ask<wire::List<std::int64_t>>(wire::input::create_times),
                       wire::input::now(in_));
  }
  // A row without a finite number has `otherwise`.
  std::vector<double> numbers(std::string_view name, double otherwise) const {
    return all(ask<wire::NumberColumn>(wire::input::numbers, name.data(), name.size()), otherwise);
  }
  std::vector<std::optional<std::string>> texts(std::string_view name) const {
    return all(ask<wire::TextColumn>(wire::input::texts, name.data(), name.size()));
  }
  std::vector<Texts> text_lists(std::string_view name) const {
    return all(ask<wire::TextListColumn>(wire::input::text_lists, name.data(), name.size()));
  }
  std::vector<Numbers> number_maps(std::string_view name) const {
    return all(ask<wire::NumberMapColumn>(wire::input::number_maps, name.data(), name.size()));
  }
  std::vector<Texts> tags() const { return all(ask<wire::TextListColumn>(wire::input::tags)); }
  // Of one row.
  std::optional<Extension> extension(Row row, std::string_view name) const {
    return found(ask<wire::FoundExtension>(wire::input::extension, row, name.data(), name.size()));
  }

 private:
  template <class T>
  T ask(auto call, auto... arguments) const {
    return wire::ask<T>(call, in_, table_, arguments...);
  }

  wire::Handle in_;
  wire::Table table_;
};

// The players of the backfills' matches, with calls like a Table's.
class Seated {
 public:
  explicit Seated(wire::Handle in) : in_(in) {}

  // For each backfill, team after team.
  std::vector<std::vector<Seat>> seats() const {
    const auto it = wire::ask<wire::Seating>(wire::input::seating, in_);
    return wire::split<std::vector<Seat>>(
        it.offsets, [&](Row row) { return Seat{row, it.teams[row], it.arriving[row]}; });
  }
  Texts ids() const { return all(wire::ask<wire::Strings>(wire::input::seated_ids, in_)); }
  std::vector<double> numbers(std::string_view name, double otherwise) const {
    return all(ask<wire::NumberColumn>(wire::input::seated_numbers, name), otherwise);
  }
  std::vector<std::optional<std::string>> texts(std::string_view name) const {
    return all(ask<wire::TextColumn>(wire::input::seated_texts, name));
  }
  std::vector<Texts> text_lists(std::string_view name) const {
    return all(ask<wire::TextListColumn>(wire::input::seated_text_lists, name));
  }
  std::vector<Numbers> number_maps(std::string_view name) const {
    return all(ask<wire::NumberMapColumn>(wire::input::seated_number_maps, name));
  }
  std::vector<Numbers> pings() const {
    return all(wire::ask<wire::NumberMapColumn>(wire::input::seated_pings, in_));
  }

 private:
  template <class T>
  T ask(auto call, std::string_view name) const {
    return wire::ask<T>(call, in_, name.data(), name.size());
  }

  wire::Handle in_;
};

class Input {
  wire::Handle in_;

 public:
  explicit Input(wire::Handle in) : in_(in) {}

  // Waiting parties, oldest first.
  const Table tickets{in_, wire::Table::tickets};
  // Their players, party by party.
  const Table players{in_, wire::Table::players};
  // Free places on running game servers, oldest first.
  const Table backfills{in_, wire::Table::backfills};
  const Seated seated{in_};

  std::vector<Pool> pools() const {
    const auto all = wire::ask<wire::List<wire::Pool>>(wire::input::pools, in_);
    return wire::tabulate(all.count, [&](Row it) {
      return Pool{text(all[it].name), rows(all[it].tickets), rows(all[it].backfills)};
    });
  }
  // For each ticket, its rows in `players`, leader first.
  std::vector<Rows> parties() const {
    return wire::split<Rows>(wire::ask<wire::List<Row>>(wire::input::party_offsets, in_),
                             [](Row player) { return player; });
  }
  // For each player, round-trip milliseconds by region.
  std::vector<Numbers> pings() const {
    return all(wire::ask<wire::NumberMapColumn>(wire::input::pings, in_));
  }
  // For each player, the players of this run whom they lately played, latest first.
  std::vector<Rows> recent_opponents() const {
    const auto it = wire::ask<wire::RowLists>(wire::input::recent_opponents, in_);
    return wire::split<Rows>(it.offsets, [&](Row item) { return it.rows[item]; });
  }
  Texts unavailable_regions() const {
    const auto all = wire::ask<wire::List<wire::List<char>>>(wire::input::unavailable_regions, in_);
    return wire::tabulate(all.count, [&](Row it) { return text(all[it]); });
  }
  // Of the queue, or of the Open Match profile.
  std::string name() const { return text(wire::ask<wire::List<char>>(wire::input::name, in_)); }
  std::optional<Extension> profile_extension(std::string_view name) const {
    return found(wire::ask<wire::FoundExtension>(wire::input::profile_extension, in_, name.data(),
                                                 name.size()));
  }
  // The bytes that this queue's last run of this module left. Empty at first, or if they were lost.
  std::string memory() const { return text(wire::ask<wire::List<char>>(wire::input::memory, in_)); }
};

}  // namespace matchwright

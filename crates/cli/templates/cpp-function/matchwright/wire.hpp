// The calls and records of wit/match-function.wit that the helper uses.
#pragma once

#include "sandbox.hpp"

#define MATCHWRIGHT_INPUT(call) MATCHWRIGHT_IMPORT("round", "[method]input." call)
#define MATCHWRIGHT_OUTPUT(call) MATCHWRIGHT_IMPORT("round", "[method]output." call)

namespace matchwright::wire {

enum class Table { tickets, players, backfills };

struct TextListColumn {
  Strings dictionary;
  List<Row> offsets, codes;
  List<bool> present;
};

struct NumberMapColumn {
  TextListColumn keys;
  List<double> values;
};

struct Pool {
  List<char> name;
  List<Row> tickets, backfills;
};

struct Seating {
  List<Row> offsets, teams;
  List<bool> arriving;
};

struct FoundExtension {
  bool is_some = false;
  List<char> type_url, value;
};

template <class T>
struct Named {
  View<char> name;
  T value;
};

struct Extension {
  View<char> type_url, value;
};

struct ProposalExtension {
  Row proposal;
  Option<Row> ticket;
  Named<Extension> extension;
};

struct ProposalBackfill {
  Row proposal;
  Option<Row> row;
  bool clear;
  View<Named<double>> numbers;
  View<Named<View<char>>> texts;
  View<View<char>> tags;
  View<Named<Extension>> extensions;
};

struct WaitingReport {
  Row ticket;
  View<Named<double>> windows;
  View<char> obstacle;
  Option<double> clears_in_seconds;
};

struct Notice {
  View<char> code, text;
  View<Named<double>> numbers;
};

// A list or a text is two arguments: its address and its size.
using Size = std::size_t;

namespace input {
MATCHWRIGHT_INPUT("now") std::int64_t now(Handle);
MATCHWRIGHT_INPUT("name") void name(Handle, List<char>*);
MATCHWRIGHT_INPUT("parameters") void parameters(Handle, List<char>*);
MATCHWRIGHT_INPUT("memory") void memory(Handle, List<char>*);
MATCHWRIGHT_INPUT("pools") void pools(Handle, List<Pool>*);
MATCHWRIGHT_INPUT("unavailable-regions") void unavailable_regions(Handle, List<List<char>>*);
MATCHWRIGHT_INPUT("asked-about") void asked_about(Handle, List<Row>*);
MATCHWRIGHT_INPUT("party-offsets") void party_offsets(Handle, List<Row>*);
MATCHWRIGHT_INPUT("pings") void pings(Handle, NumberMapColumn*);
MATCHWRIGHT_INPUT("recent-opponents") void recent_opponents(Handle, RowLists*);
MATCHWRIGHT_INPUT("profile-extension")
void profile_extension(Handle, const char*, Size, FoundExtension*);
MATCHWRIGHT_INPUT("ids") void ids(Handle, Table, Strings*);
MATCHWRIGHT_INPUT("create-times") void create_times(Handle, Table, List<std::int64_t>*);
MATCHWRIGHT_INPUT("tags") void tags(Handle, Table, TextListColumn*);
MATCHWRIGHT_INPUT("numbers") void numbers(Handle, Table, const char*, Size, NumberColumn*);
MATCHWRIGHT_INPUT("texts") void texts(Handle, Table, const char*, Size, TextColumn*);
MATCHWRIGHT_INPUT("text-lists") void text_lists(Handle, Table, const char*, Size, TextListColumn*);
MATCHWRIGHT_INPUT("number-maps")
void number_maps(Handle, Table, const char*, Size, NumberMapColumn*);
MATCHWRIGHT_INPUT("extension")
void extension(Handle, Table, Row, const char*, Size, FoundExtension*);
MATCHWRIGHT_INPUT("seating") void seating(Handle, Seating*);
MATCHWRIGHT_INPUT("seated-ids") void seated_ids(Handle, Strings*);
MATCHWRIGHT_INPUT("seated-pings") void seated_pings(Handle, NumberMapColumn*);
MATCHWRIGHT_INPUT("seated-numbers") void seated_numbers(Handle, const char*, Size, NumberColumn*);
MATCHWRIGHT_INPUT("seated-texts") void seated_texts(Handle, const char*, Size, TextColumn*);
MATCHWRIGHT_INPUT("seated-text-lists")
void seated_text_lists(Handle, const char*, Size, TextListColumn*);
MATCHWRIGHT_INPUT("seated-number-maps")
void seated_number_maps(Handle, const char*, Size, NumberMapColumn*);
}  // namespace input

namespace output {
MATCHWRIGHT_OUTPUT("propose")
void propose(Handle, const Row*, Size, const Row*, Size, const Row*, Size);
MATCHWRIGHT_OUTPUT("set-scores") void set_scores(Handle, const Row*, Size, const double*, Size);
MATCHWRIGHT_OUTPUT("add-regions")
void add_regions(Handle, const Row*, Size, const char*, Size, const Row*, Size);
MATCHWRIGHT_OUTPUT("add-notes")
void add_notes(Handle, const Row*, Size, const char*, Size, const Row*, Size);
MATCHWRIGHT_OUTPUT("add-bots") void add_bots(Handle, const Row*, Size, const Row*, Size);
MATCHWRIGHT_OUTPUT("add-empty-places")
void add_empty_places(Handle, const Row*, Size, const Row*, Size, const Row*, Size);
MATCHWRIGHT_OUTPUT("set-property")
void set_property(Handle, const char*, Size, const Row*, Size, const char*, Size, const Row*, Size);
MATCHWRIGHT_OUTPUT("set-player-property")
void set_player_property(Handle, const char*, Size, const Row*, Size, const Row*, Size, const char*,
                         Size, const Row*, Size);
MATCHWRIGHT_OUTPUT("set-extensions") void set_extensions(Handle, const ProposalExtension*, Size);
MATCHWRIGHT_OUTPUT("set-backfills") void set_backfills(Handle, const ProposalBackfill*, Size);
MATCHWRIGHT_OUTPUT("explain")
void explain(Handle, const char*, Size, const Row*, Size, const double*, Size);
MATCHWRIGHT_OUTPUT("give-up")
void give_up(Handle, const Row*, Size, const char*, Size, const Row*, Size);
MATCHWRIGHT_OUTPUT("report-waiting") void report_waiting(Handle, const WaitingReport*, Size);
MATCHWRIGHT_OUTPUT("remember") void remember(Handle, const char*, Size);
MATCHWRIGHT_OUTPUT("add-notices") void add_notices(Handle, const Notice*, Size);
}  // namespace output

}  // namespace matchwright::wire

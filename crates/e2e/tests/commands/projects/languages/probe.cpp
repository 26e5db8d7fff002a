// The starter function, with modes that use the whole helper or go wrong.

#include <cassert>
#include <chrono>
#include <iostream>
#include <random>
#include <stdexcept>

#include "starter.hpp"

using namespace matchwright;
using List = std::vector<Json>;

List attributes(const auto& of, const std::vector<Numbers>& pings) {
  Texts clans;
  for (const auto& clan : of.texts("clan")) clans.push_back(clan.value_or(""));
  return {
      of.ids(), of.numbers("rating", -1), clans, of.text_lists("roles"), of.number_maps("ranks"),
      pings};
}

Properties echo(const Input& in) {
  const Seat seat = in.seated.seats()[0][0];
  const Pool pool = in.pools()[0];
  return {
      {"tickets", List{in.tickets.ids(), in.tickets.waits(), in.tickets.tags()}},
      {"players", attributes(in.players, in.pings())},
      {"seated", attributes(in.seated, in.seated.pings())},
      {"seat", List{seat.row, seat.team, seat.arriving}},
      {"rows", List{in.parties(), in.recent_opponents(), pool.tickets, pool.backfills}},
      {"round", List{in.name(), pool.name, in.unavailable_regions(), in.backfills.ids()}},
      {"extensions",
       List{in.profile_extension("game")->type_url, in.backfills.extension(0, "game")->value}},
  };
}

void everything(const Input& in, Output& out) {
  const Extensions game{{"game", {"example.com/Game", "\1"}}};
  out.proposals.push_back({
      .teams = {{0}, {}},
      .score = 7,
      .regions = {"eu", "us"},
      .bots = {1},
      .empty_places = {0, 2},
      .properties = {{"map", "harbour"}},
      .player_properties = {{1, {{"role", "tank"}}}},
      .explain = {{"gap", 1}},
      .notes = {"é"},
      .extensions = game,
      .backfill = Backfill{.numbers = {{"open", 1}}, .texts = {{"mode", "ctf"}}},
  });
  for (const auto pools = in.pools(); const Row row : pools[0].backfills) {
    out.proposals.push_back(
        {.backfill = Backfill{.row = row, .clear = true, .tags = {"late"}, .extensions = game}});
  }
  out.given_up[1] = "too late";
  out.waiting[0] = {"alone", {{"rating", 5}}, 8};
  out.notices["slow"] = {"too few", {{"wait", 3}}};
  out.memory = in.memory() + '\xff';
}

struct Probe : Rivals {
  std::string mode = "starter";
  std::vector<std::uint8_t> sizes;
  std::map<std::string, Texts> words;
  std::int64_t id = 0;
  float share = 0;

  void describe(Parameters& parameters) {
    Rivals::describe(parameters);
    parameters.add("mode", mode, "What to do.");
    parameters.add("sizes", sizes, "A list.");
    parameters.add("words", words, "A map.");
    parameters.add("id", id, "Wider than a double.");
    parameters.add("share", share, "Narrower than a double.", {.maximum = 0.1});
  }

  std::string validate() const { return mode.empty() ? "mode: is empty" : ""; }

  void run(const Input& in, Output& out) const {
    const auto now = std::chrono::system_clock::now().time_since_epoch();
    if (mode == "starter") Rivals::run(in, out);
    if (mode == "parameters") std::cout << to_json(List{window, words}) << std::endl;
    if (mode == "echo") std::cout << to_json(echo(in)) << '\n';
    if (mode == "everything") everything(in, out);
    if (mode == "dice") std::printf("%u", std::random_device()());
    if (mode == "clock") std::cerr << now / std::chrono::milliseconds(1);
    if (mode == "fail") throw std::invalid_argument("no luck");
    if (mode == "text") throw std::string("no dice");
    if (mode == "exact") std::cout << id << ' ' << share;
    if (mode == "wide") std::cout << int((__uint128_t(sizes.size() + 1) << 100) % mode[0]);
    if (mode == "library") std::cout << std::stoi("many");
    if (mode == "assert") assert(!sizes.empty());
    if (mode == "negative_row") out.proposals.push_back({.teams = {{Row(-1)}}});
  }
};

MATCHWRIGHT_FUNCTION(Probe)

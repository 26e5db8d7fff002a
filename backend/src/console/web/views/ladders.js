// A ladder's leaderboard, from the top or around a player.

import { attempt, get, path } from "../api.js";
import { h } from "../dom.js";
import * as parts from "../parts.js";
import * as words from "../words.js";

const PAGE = 25;

/** A page's token leads only onwards, so this has the page from which each was reached. */
const earlier = new Map();

export const ladders = { section: "ladders", title: "Ladders", draw };

async function draw({ ladder: chosen, around = "", min_games: least = "", page = "" }) {
  const { ladders: all = [] } = await get("v1/staff/ladders");
  const ladder = chosen ?? all[0];
  if (!ladder) {
    const advice = [
      "Give a queue ",
      parts.code('rating.model = "glicko2"'),
      ", and report its matches' results.",
    ];
    return [
      parts.heading("Ladders"),
      h("div.card", null, parts.empty("No queue has a ladder", advice)),
    ];
  }
  const board = await attempt(
    path`v1/staff/ratings?ladder=${ladder}&page_size=${PAGE}&page_token=${page}&around=${around}&min_games=${least || 0}`,
  );
  const choices = all.map((name) => [name, name]);
  return [
    parts.heading("Ladders", parts.filter("ladders", "ladder", choices, ladder)),
    parts.card(
      ladder,
      board.players !== undefined && words.counted(board.players, "player"),
      narrowing(ladder, around, least),
      around &&
        board.ratings?.every(({ player }) => player !== around) &&
        h("p.padded.quiet", null, parts.name(around), " has too few games to be listed."),
      list(board, around, least),
      pages(board, { ladder, min_games: least }, { around, page }),
    ),
  ];
}

function narrowing(ladder, around, least) {
  const field = (text, attributes) =>
    h("label", null, h("span", null, text), h("input", attributes));
  return h(
    "form.actions.padded",
    null,
    h("input", { type: "hidden", name: "ladder", value: ladder }),
    field("Around the player", {
      name: "around",
      value: around,
      autocomplete: "off",
      spellcheck: "false",
    }),
    field("Least games", { name: "min_games", value: least, type: "number", min: 0, max: 250 }),
    h("button", null, "Show"),
  );
}

function list({ ratings, missing }, around, least) {
  if (missing) return parts.empty("This cannot be shown", parts.prose(missing));
  if (!ratings) {
    return least > 0
      ? parts.empty(`Nobody has played ${words.counted(least, "game")}`)
      : parts.empty("Nobody is on this ladder yet", "A player joins it with their first result.");
  }
  const layout = [
    ["Rank", ({ rank }) => words.count(rank), "number narrow"],
    ["Player", ({ player }) => parts.playerLink(player)],
    ["Rating", ({ rating }) => rating.toFixed(1), "number"],
    ["Games", ({ games }) => words.count(games), "number"],
  ];
  return parts.table(
    "Leaderboard",
    ratings,
    (it) => it.player,
    layout,
    (it) => it.player === around,
  );
}

function pages({ ratings: [first] = [], next_page_token: next }, board, here) {
  const keyOf = (page) => parts.href("ladders", { ...board, page });
  if (next) earlier.set(keyOf(next), here);
  const isTop = !here.page && (!here.around || first?.rank === 1);
  const previous = earlier.get(keyOf(here.page)) ?? { around: first?.player };
  return parts.pager(
    "ladders",
    !isTop && ["Top", board],
    !isTop && first && ["Previous", { ...board, ...previous }],
    next && ["Next", { ...board, page: next }],
  );
}

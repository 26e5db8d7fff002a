// Whatever has an id: a player, a ticket or a match.

import { h } from "../dom.js";
import * as parts from "../parts.js";
import { mayOpen } from "../session.js";
import { explained } from "./explain.js";
import { isKnown, ofPlayer, readPlayer } from "./player.js";

export const search = { title: "Search", draw };

async function draw({ id: given = "" }, overview) {
  let read;
  // Spaces around an id may be part of it, or have come with a paste.
  for (const id of new Set([given, given.trim() || given])) {
    read = await readPlayer(id);
    if (isKnown(read)) return ofPlayer(read);
  }
  const found = mayOpen("explain") && (await explained(read.id, overview));
  if (found) return found;
  const what = mayOpen("explain") ? "player, ticket or match" : "player";
  const advice = [
    "Ids are exact, letter case included. ",
    parts.link("player", { id: read.id }, "Open it as a player anyway"),
    ".",
  ];
  return [
    parts.heading("Not found"),
    read.history.missing &&
      parts.notice("warn", "Past players cannot be found. ", parts.prose(read.history.missing)),
    h("div.card", null, parts.empty([`There is no ${what} `, parts.name(given)], advice)),
  ];
}

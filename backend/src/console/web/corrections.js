// The dialog in which staff amend or void a result, adjust a rating, ban a player or lift a ban.
//
// A form is `{ title, about, fields, verb, send }`. `send` is given the fields' values, and gives a
// sentence that says what was done. The backend makes each change once, however often it is sent.

import { get, path, post } from "./api.js";
import { h } from "./dom.js";
import * as parts from "./parts.js";
import { mayCorrect, session } from "./session.js";
import * as words from "./words.js";

const UNIT_SECONDS = { minutes: 60, hours: 3600, days: 86_400 };
const PLAYERS_NAMED = 5;

const FORMS = { amend, void: voidResult, adjust, ban, unban };

const dialog = document.getElementById("correction");

/** A button that opens one of the forms, if the key may send it. */
export const correctionButton = (correction, subject, text) =>
  mayCorrect() &&
  h("button", { type: "button", "data-correction": correction, "data-subject": subject }, text);

export const closeCorrection = () => dialog.close();

export async function openCorrection(correction, subject, whenDone) {
  const address = location.hash;
  const form = await FORMS[correction](subject).catch((error) => ({
    title: "This cannot be done now",
    about: words.sentence(error.message),
  }));
  if (address !== location.hash || dialog.open) return;
  dialog.replaceChildren(drawn(form, whenDone));
  dialog.showModal();
}

function drawn({ title, about, fields, verb, send }, whenDone) {
  const refusal = h("p.refusal", { role: "alert" });
  const cancel = h("button", { type: "button" }, "Cancel");
  const reason = { name: "reason", required: true, maxlength: 1024, autocomplete: "off" };
  const form = h(
    "form",
    null,
    h("h2", { id: "correction-title" }, title),
    h("p", null, about),
    fields,
    send && field("Reason", h("input", reason)),
    send &&
      h(
        "p.quiet",
        null,
        `It goes in the player's history and the audit list of ${session.tenant}.`,
      ),
    refusal,
    parts.actions(send && h("button.primary", null, verb), cancel),
  );
  cancel.addEventListener("click", closeCorrection);
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (form.ariaBusy) return;
    const values = new FormData(form);
    if (!values.get("reason").trim()) return void (refusal.textContent = "Give a reason.");
    [form.ariaBusy, refusal.textContent] = ["true", ""];
    try {
      const outcome = await send(values, values.get("reason"));
      if (form.isConnected) closeCorrection();
      whenDone(outcome);
    } catch (error) {
      const advice = error.mayPass ? " It is safe to send this form again." : "";
      refusal.textContent = words.sentence(error.message) + advice;
      form.ariaBusy = null;
    }
  });
  return form;
}

const field = (label, ...controls) => h("label", null, h("span", null, label), controls);

const numberInput = (attributes) => h("input", { type: "number", required: true, ...attributes });

const options = (values) => values.map((value) => h("option", { value }, value));

async function amend(id) {
  const { teams = [], result = {} } = await get(path`v1/staff/outcome?id=${id}`);
  const place = (team, at) => {
    const players = (team.players ?? []).map((seat) => (seat.bot ? "a bot" : seat.id));
    const named = players.slice(0, PLAYERS_NAMED).map((it, n) => [n > 0 && ", ", parts.name(it)]);
    const label = [
      parts.name(words.team(team, at)),
      ": ",
      named,
      players.length > PLAYERS_NAMED && "…",
    ];
    return field(label, numberInput({ name: "rank", min: 0, value: result.ranks?.[at] }));
  };
  return {
    title: ["Amend the result of ", parts.code(id)],
    about:
      "Give each team its place. The lowest wins, and equal places draw. Ratings move to match.",
    fields: teams.map(place),
    verb: "Amend the result",
    async send(values, reason) {
      const ranks = values.getAll("rank").map(Number);
      const amended = await post("v1/staff/amend", { id, ranks, reason });
      const isSame = amended.amend_time === result.amend_time;
      return isSame ? "That was its result already, so nothing changed." : "The result is amended.";
    },
  };
}

async function voidResult(id) {
  return {
    title: ["Void the match ", parts.code(id)],
    about: "Every player's rating loses what this match did to it.",
    verb: "Void the match",
    async send(_, reason) {
      await post("v1/staff/amend", { id, void: true, reason });
      return "The match is void.";
    },
  };
}

async function adjust(player) {
  const [{ ratings = [] }, { ladders = [] }] = await Promise.all([
    get(path`v1/staff/history?id=${player}&page_size=1`),
    get("v1/staff/ladders"),
  ]);
  // Their own first, and among those the ones in use, which are listed first.
  const isOwn = (ladder) => ratings.some((rating) => rating.ladder === ladder);
  const choices = ladders.toSorted((a, b) => isOwn(b) - isOwn(a));
  if (choices.length === 0) throw new Error("no queue has a ladder");
  // One for each opening of the form, so that sending it twice adds the points once.
  const key = `console-${crypto.getRandomValues(new Uint32Array(4)).join("-")}`;
  return {
    title: ["Adjust the rating of ", parts.name(player)],
    about: "Add points, as for a refund, or take some away with a minus sign.",
    fields: [
      field("Ladder", h("select", { name: "ladder" }, options(choices))),
      field("Points", numberInput({ name: "delta", step: "any", autofocus: true })),
    ],
    verb: "Adjust the rating",
    async send(values, reason) {
      const [ladder, delta] = [values.get("ladder"), Number(values.get("delta"))];
      const request = { ladder, player, delta, reason, idempotency_key: key };
      const { rating } = await post("v1/staff/adjust", request);
      return `Their rating on ${ladder} is now ${words.rating(rating)}.`;
    },
  };
}

async function ban(id) {
  const units = options(Object.keys(UNIT_SECONDS).toReversed());
  return {
    title: ["Ban ", parts.name(id)],
    about: "This cancels their waiting ticket, party and all. They are not shown the reason.",
    fields: parts.actions(
      field("For", numberInput({ name: "length", min: 1, value: 1 })),
      field("Unit", h("select", { name: "unit" }, units)),
    ),
    verb: "Ban the player",
    async send(values, reason) {
      const duration = `${values.get("length") * UNIT_SECONDS[values.get("unit")]}s`;
      const { end_time: end } = await post("v1/staff/ban", { id, duration, reason });
      return `They are banned until ${words.utc(end)}.`;
    },
  };
}

async function unban(id) {
  return {
    title: ["Lift the ban on ", parts.name(id)],
    about: "They can queue again at once.",
    verb: "Lift the ban",
    async send(_, reason) {
      await post("v1/staff/unban", { id, reason });
      return "The ban is lifted.";
    },
  };
}

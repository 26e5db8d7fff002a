// The pieces that views are made of.

import { h } from "./dom.js";
import { mayOpen, namedTenant } from "./session.js";
import * as words from "./words.js";

/** The address of a view. Its parameters may hold any text. */
export function href(view, parameters = {}) {
  const given = Object.entries({ tenant: namedTenant(), ...parameters }).filter(
    ([, value]) => value,
  );
  return `#${view}${given.length > 0 ? `?${new URLSearchParams(given)}` : ""}`;
}

/** Isolated, so that right-to-left text cannot reorder what is around it. */
export const name = (text) => h("bdi.name", { title: text }, text);

/** Only its text, if the key cannot open that view. */
export const link = (view, parameters, text) =>
  mayOpen(view) ? h("a", { href: href(view, parameters) }, text) : h("span", null, text);

export const idLink = (id) => link("explain", { id }, h("span.id", { title: id }, id));

export const playerLink = (id) => link("player", { id }, name(id));

export const queueLink = (queue) => link("queues", { queue }, queue);

/** `label` is `NAME@VERSION`. */
export function functionLink(label) {
  if (!label) return words.NONE;
  const [functionName, version] = label.split("@");
  return link("functions", { name: functionName, version }, label);
}

/** `tone` is good, warn, bad, info or plain. */
export const badge = (tone, text) => h(`span.badge.${tone}`, null, text);

export const notice = (tone, ...text) => h(`p.notice.${tone}`, null, text);

export const empty = (title, ...advice) =>
  h("div.empty", null, h("strong", null, title), advice.length > 0 && h("p", null, advice));

export const code = (text) => h("code", null, text);

/** To be typed at a terminal, for the tenant on show. */
export const command = (text) => code(namedTenant() ? `${text} --tenant ${namedTenant()}` : text);

/** A server's message, which has its commands between backticks. */
export function prose(text) {
  const pieces = words.sentence(text).split(/`(matchwright [^`]*)`/);
  return pieces.map((piece, at) => (at % 2 === 0 ? piece : command(piece)));
}

export const actions = (...controls) => h("div.actions", null, controls);

export const again = (text) => h("button", { type: "button", "data-refresh": true }, text);

/** Each is a text and the parameters of a page, or false. */
export function pager(view, ...pages) {
  const links = pages
    .filter(Boolean)
    .map(([text, parameters]) => h("a", { href: href(view, parameters), "data-key": text }, text));
  return links.length > 0 && h("nav.pager", { "aria-label": "Pages" }, links);
}

export const heading = (title, ...beside) => h("div.heading", null, h("h1", null, title), beside);

export function card(title, remark, ...body) {
  const head = h("header", null, h("h2", null, title), remark && h("p.quiet", null, remark));
  return h("section.card", null, head, body);
}

export const columns = (...cards) => h("div.columns", null, cards);

/** Each is a label, a value and perhaps a remark. */
export function tiles(...figures) {
  const tile = ([label, value, remark]) =>
    h(
      "div.card",
      null,
      h("dt", null, label),
      h("dd", null, value),
      remark && h("dd.quiet", null, remark),
    );
  return h("dl.tiles", null, figures.map(tile));
}

/** Each is a label and a value. Those without a value are left out. */
export function facts(...pairs) {
  const known = pairs.filter(([, value]) => value && value !== words.NONE);
  const fact = ([label, value]) => h("div", null, h("dt", null, label), h("dd", null, value));
  return h("dl.facts", null, known.map(fact));
}

/** Named values in a row: numbers, texts, or anything else as JSON. */
export function chips(named = {}) {
  const shown = (value) => {
    if (typeof value === "number") return words.number(value);
    return typeof value === "string" ? value : JSON.stringify(value);
  };
  const chip = ([label, value]) =>
    h("li", null, name(label), " ", h("b", null, name(shown(value))));
  return h("ul.chips", null, Object.entries(named).map(chip));
}

/** A function's numbers, which the backend has put in words. */
export function figures(all = []) {
  const chip = ({ label, text }) => h("li", null, name(label), " ", h("b", null, text));
  return h("ul.chips", null, all.map(chip));
}

/** A region that scrolls sideways in a narrow window, by keyboard too. */
export const scroller = (label, content) =>
  h("div.scroller", { role: "region", "aria-label": label, tabindex: 0 }, content);

/**
 * A column is a title, a function from an item to its cell, and perhaps a class. On a phone, each
 * row of a wide table becomes a block, whose cells carry their titles.
 */
export function table(label, items, keyOf, layout, isCurrent = () => false) {
  const titles = layout.map(([title, , kind]) => h("th", { scope: "col", class: kind }, title));
  const row = (item) =>
    h(
      "tr",
      { "data-key": keyOf(item), "aria-current": isCurrent(item) && "true" },
      layout.map(([title, cell, kind]) =>
        h("td", { class: kind, "data-title": title }, cell(item)),
      ),
    );
  const head = h("thead", null, h("tr", null, titles));
  const isWide = layout.length > 4 || layout.some(([, , kind]) => kind?.includes("prose"));
  return scroller(
    label,
    h(isWide ? "table.wide" : "table", null, head, h("tbody", null, items.map(row))),
  );
}

/** Links that set one of a view's parameters. Each choice is a value and its text. */
export function filter(view, parameter, choices, chosen = "") {
  const choice = ([value, text]) =>
    h(
      "a",
      { href: href(view, { [parameter]: value }), "aria-current": value === chosen && "true" },
      text,
    );
  return h("nav.filter", { "aria-label": `Choose a ${parameter}` }, choices.map(choice));
}

export function queueFilter(view, queues = [], chosen) {
  const each = queues.map(({ queue }) => [queue, queue]);
  return filter(view, "queue", [["", "All queues"], ...each], chosen);
}

export function ticketTable(tickets, queues, { showsQueue }) {
  const widths = new Map(queues.map((load) => [load.queue, load.band_width]));
  return table("Longest waiting tickets", tickets, (ticket) => `${ticket.queue} ${ticket.id}`, [
    ["Ticket", (ticket) => idLink(ticket.id), "first"],
    ...(showsQueue ? [["Queue", (ticket) => queueLink(ticket.queue)]] : []),
    ["Region", (ticket) => name(words.region(ticket.region))],
    ["Band", (ticket) => words.band(ticket.band, widths.get(ticket.queue)), "spare"],
    ...(showsQueue ? [["Players", (ticket) => words.count(ticket.players), "number"]] : []),
    ["Waited", (ticket) => words.span(ticket.wait_seconds ?? 0), "number"],
  ]);
}

export function fallbackNotice({ queue, from_version: from, to_version: to, error }) {
  const cause = error ? `: ${error}` : ".";
  return notice("warn", `The queue ${queue} fell back from version ${from} to ${to}${cause}`);
}

// The pieces that views are made of.

import { h } from "./dom.js";
import * as words from "./words.js";

/** The address of a view. Its parameters may hold any text. */
export function href(view, parameters = {}) {
  const given = Object.entries(parameters).filter(([, value]) => value);
  return `#${view}${given.length > 0 ? `?${new URLSearchParams(given)}` : ""}`;
}

/** Isolated, so that right-to-left text cannot reorder what is around it. */
export const name = (text) => h("bdi.name", { title: text }, text);

export const idLink = (id) => h("a.id", { href: href("explain", { id }), title: id }, id);

export const queueLink = (queue) => h("a", { href: href("queues", { queue }) }, queue);

/** `label` is `NAME@VERSION`. */
export function functionLink(label) {
  if (!label) return words.NONE;
  const [functionName, version] = label.split("@");
  return h("a", { href: href("functions", { name: functionName, version }) }, label);
}

/** `tone` is good, warn, bad, info or plain. */
export const badge = (tone, text) => h(`span.badge.${tone}`, null, text);

export const notice = (tone, ...text) => h(`p.notice.${tone}`, null, text);

export const empty = (title, ...advice) =>
  h("div.empty", null, h("strong", null, title), advice.length > 0 && h("p", null, advice));

export const code = (text) => h("code", null, text);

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

/** A region that scrolls sideways in a narrow window, by keyboard too. */
export const scroller = (label, content) =>
  h("div.scroller", { role: "region", "aria-label": label, tabindex: 0 }, content);

/** A column is a title, a function from an item to its cell, and perhaps a class. */
export function table(label, items, keyOf, layout, isCurrent = () => false) {
  const titles = layout.map(([title, , kind]) => h("th", { scope: "col", class: kind }, title));
  const row = (item) =>
    h(
      "tr",
      { "data-key": keyOf(item), "aria-current": isCurrent(item) && "true" },
      layout.map(([, cell, kind]) => h("td", { class: kind }, cell(item))),
    );
  const head = h("thead", null, h("tr", null, titles));
  return scroller(label, h("table", null, head, h("tbody", null, items.map(row))));
}

/** Links that narrow a view to one queue. */
export function queueFilter(view, queues = [], chosen) {
  const choice = (queue, text) => {
    const isChosen = queue === (chosen ?? "");
    return h("a", { href: href(view, { queue }), "aria-current": isChosen && "true" }, text);
  };
  const each = queues.map(({ queue }) => choice(queue, queue));
  return h("nav.filter", { "aria-label": "Queue" }, choice("", "All queues"), each);
}

export function ticketTable(tickets, queues, { showsQueue }) {
  const widths = new Map(queues.map((load) => [load.queue, load.band_width]));
  return table("Longest waiting tickets", tickets, (ticket) => `${ticket.queue} ${ticket.id}`, [
    ["Ticket", (ticket) => idLink(ticket.id)],
    ...(showsQueue ? [["Queue", (ticket) => queueLink(ticket.queue)]] : []),
    ["Region", (ticket) => name(words.region(ticket.region))],
    ["Band", (ticket) => words.band(ticket.band, widths.get(ticket.queue))],
    ...(showsQueue ? [["Players", (ticket) => words.count(ticket.players), "number"]] : []),
    ["Waited", (ticket) => words.span(ticket.wait_seconds ?? 0), "number"],
  ]);
}

export function fallbackNotice({ queue, from_version: from, to_version: to, error }) {
  const cause = error ? `: ${error}` : ".";
  return notice("warn", `The queue ${queue} fell back from version ${from} to ${to}${cause}`);
}

// The frame around the views: addresses, refreshing, the key, and what to show when a call fails.
//
// A view is `{ section, title, everyMs, draw }`. `draw` is given the address's parameters and the
// overview, if the key may read that, and returns elements. A view without `everyMs` is drawn only
// on request.

import * as api from "./api.js";
import { closeCorrection, openCorrection } from "./corrections.js";
import { h, patch } from "./dom.js";
import { empty, href } from "./parts.js";
import { ROLES, begin, enter, mayOpen, namedTenant, session } from "./session.js";
import { experiment } from "./views/experiment.js";
import { explain } from "./views/explain.js";
import { functions } from "./views/functions.js";
import { ladders } from "./views/ladders.js";
import { matches } from "./views/matches.js";
import { player } from "./views/player.js";
import { forgetTrends, queues } from "./views/queues.js";
import { search } from "./views/search.js";
import { usage } from "./views/usage.js";
import { waiting } from "./views/waiting.js";
import { sentence } from "./words.js";

const VIEWS = {
  queues,
  experiment,
  waiting,
  matches,
  ladders,
  functions,
  usage,
  search,
  player,
  explain,
};
const RETRY_MS = 3000;

const element = (id) => document.getElementById(id);

/** Rises with each refresh, so that a slow answer cannot replace a later one or another key's. */
let turn = 0;
let timer;
let isFrozen = false;
/** The address whose content is on show, and when that was read. */
let shown = null;

function place() {
  const [given, query] = location.hash.slice(1).split(/\?(.*)/s);
  const parameters = Object.fromEntries(new URLSearchParams(query));
  const home = mayOpen("queues") ? "queues" : "ladders";
  const name = Object.hasOwn(VIEWS, given) ? given : home;
  return { name, view: VIEWS[name], parameters };
}

function show(...content) {
  const hadFocus = element("view").contains(document.activeElement);
  patch(element("view"), h("div", null, content));
  // Or the keyboard would start again at the top of the page.
  if (hadFocus && document.activeElement === document.body) {
    element("main").focus({ preventScroll: true });
  }
}

function warn(text) {
  element("trouble").hidden = !text;
  // Rewriting the same words would make a screen reader repeat them.
  if (element("trouble").textContent !== text) element("trouble").textContent = text;
}

async function refresh() {
  clearTimeout(timer);
  const ownTurn = ++turn;
  let delay;
  try {
    if (!session.tenants) {
      const listed = await api.get("v1/tenants");
      if (ownTurn !== turn) return;
      begin({ tenants: [], ...listed });
      if (!mayOpen("search")) return askForKey(`${needs("search", "The console")}.`);
      admit();
    }
    const { name, view, parameters } = place();
    follow(name, parameters);
    const overview = mayOpen("queues") ? await api.get("v1/overview") : {};
    if (ownTurn !== turn) return;
    element("give").hidden = api.hasKey() || !overview.has_keys;
    const content = await view.draw(parameters, overview);
    if (ownTurn !== turn) return;
    show(content);
    warn("");
    shown = { view, address: location.hash, time: new Date() };
    document.title = `${view.title} · ${session.tenant} · Matchwright`;
    delay = view.everyMs;
  } catch (error) {
    if (ownTurn !== turn) return;
    if (error.isAboutTheKey) return askForKey(api.hasKey() ? sentence(error.message) : "");
    report(error);
    delay = error.mayPass ? RETRY_MS : undefined;
  }
  element("view").removeAttribute("aria-busy");
  if (delay && !isFrozen && !document.hidden) timer = setTimeout(refresh, delay);
}

const needs = (view, what) => `${what} takes a key with the role ${ROLES[view].join(" or ")}`;

/** Turns to the address's tenant, and has the address and the bar name it. */
function follow(name, parameters) {
  const before = session.tenant;
  try {
    enter(parameters.tenant);
  } finally {
    drawBar(VIEWS[name].section);
  }
  if (before !== null && session.tenant !== before) {
    forgetTrends();
    showLoading();
  }
  if (namedTenant() && !parameters.tenant) history.replaceState(null, "", href(name, parameters));
  if (!mayOpen(name)) throw new api.Failure(needs(name, "this page"), 400);
}

function drawBar(current) {
  for (const link of element("sections").children) {
    const section = link.hash.slice(1).split("?")[0];
    link.href = href(section);
    link.hidden = !mayOpen(section);
    link.ariaCurrent = section === current ? "page" : null;
  }
  document.querySelector(".brand").href = href("");
  element("tenants").value = session.tenant;
  element("tenant").textContent = session.tenant;
}

function report(error) {
  const cause = sentence(error.message);
  if (error.mayPass && shown?.address === location.hash) {
    return warn(`${cause} This is how things stood at ${shown.time.toLocaleTimeString()}.`);
  }
  shown = null;
  warn("");
  const again = h("button", { type: "button", "data-refresh": true }, "Try again");
  show(h("div.card", { role: "alert" }, empty("This cannot be shown", cause, h("br"), again)));
}

function admit() {
  const option = ({ name, suspended }) =>
    h("option", { value: name, disabled: suspended }, name, suspended && " (suspended)");
  element("tenants").replaceChildren(...session.tenants.map(option));
  element("tenants").hidden = session.tenants.length < 2;
  element("tenant").hidden = !element("tenants").hidden;
  element("forget").hidden = !api.hasKey();
  element("give").hidden = true;
  document.body.classList.remove("locked");
  if (!element("sign-in").hidden) {
    element("sign-in").hidden = true;
    element("main").focus();
    showLoading();
  }
}

/** Leaves nothing of the last key's tenant on the page. */
function askForKey(refusal) {
  clearTimeout(timer);
  turn += 1;
  shown = null;
  begin({});
  closeCorrection();
  element("done").textContent = "";
  api.setKey(null);
  forgetTrends();
  show();
  warn("");
  document.title = "Matchwright";
  document.body.classList.add("locked");
  element("view").removeAttribute("aria-busy");
  element("tenant").textContent = "";
  element("tenants").replaceChildren();
  element("refusal").textContent = refusal;
  element("sign-in").hidden = false;
  element("key").focus();
}

function showLoading() {
  shown = null;
  show(h("p.loading", { role: "status" }, "Loading…"));
}

function navigate() {
  closeCorrection();
  element("done").textContent = "";
  if (!element("sign-in").hidden) return;
  const { view } = place();
  // Within a section the old content stays until the new is here, and so does the keyboard's place.
  if (shown?.view !== view || !view.section) {
    showLoading();
    scrollTo(0, 0);
  }
  element("view").setAttribute("aria-busy", "true");
  refresh();
}

function onSubmit(id, act) {
  element(id).addEventListener("submit", (event) => {
    event.preventDefault();
    act();
  });
}

onSubmit("sign-in", () => {
  const key = element("key").value.trim();
  element("key").value = "";
  if (!/^[!-~]+$/.test(key)) return askForKey("A key has no spaces or accented letters.");
  element("refusal").textContent = "";
  api.setKey(key);
  begin({});
  refresh();
});

function go(address) {
  if (address === location.hash) navigate();
  else location.hash = address;
}

onSubmit("lookup", () => {
  const id = element("id").value;
  element("id").value = "";
  element("main").focus();
  go(href("search", { id }));
});

element("forget").addEventListener("click", () => {
  api.setKey(null);
  // A server may let callers without a key in, as its anonymous tenant.
  location.replace("#");
  location.reload();
});

element("give").addEventListener("click", () => askForKey(""));

element("tenants").addEventListener("change", ({ target }) => {
  // The address may name a queue or an id that only the last tenant has.
  go(href(place().view.section ?? "", { tenant: target.value }));
});

element("freeze").addEventListener("click", () => {
  isFrozen = !isFrozen;
  element("freeze").textContent = isFrozen ? "Unfreeze" : "Freeze";
  element("freeze").classList.toggle("primary", isFrozen);
  if (isFrozen) clearTimeout(timer);
  else if (place().view.everyMs) refresh();
});

element("skip").addEventListener("click", () => element("main").focus());

element("view").addEventListener("click", ({ target }) => {
  if (target.closest("[data-refresh]")) navigate();
  const { correction, subject } = target.closest("[data-correction]")?.dataset ?? {};
  if (!correction) return;
  openCorrection(correction, subject, (outcome) => {
    element("done").textContent = outcome;
    refresh();
  });
});

// A form in a view narrows it: its fields are the parameters of an address.
element("view").addEventListener("submit", (event) => {
  event.preventDefault();
  go(href(place().name, Object.fromEntries(new FormData(event.target))));
});

addEventListener("keydown", (event) => {
  const isTyping = event.target.closest("input, dialog");
  if (event.key !== "/" || isTyping || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  element("id").focus();
});

document.addEventListener("visibilitychange", () => {
  const isWanted = !isFrozen && element("sign-in").hidden && (place().view.everyMs || !shown);
  if (!document.hidden && isWanted) refresh();
});

addEventListener("hashchange", navigate);
navigate();

// The frame around the views: addresses, refreshing, the key, and what to show when a call fails.
//
// A view is `{ section, title, everyMs, draw }`. `draw` is given the address's parameters and the
// overview, and returns elements. A view without `everyMs` is drawn only on request.

import * as api from "./api.js";
import { h, patch } from "./dom.js";
import { empty, href } from "./parts.js";
import { explain } from "./views/explain.js";
import { functions } from "./views/functions.js";
import { matches } from "./views/matches.js";
import { forgetTrends, queues } from "./views/queues.js";
import { usage } from "./views/usage.js";
import { waiting } from "./views/waiting.js";
import { sentence } from "./words.js";

const VIEWS = new Map(Object.entries({ queues, waiting, matches, explain, functions, usage }));
const RETRY_MS = 3000;

const element = (id) => document.getElementById(id);

/** Rises with each refresh, so that a slow answer cannot replace a later one or another key's. */
let turn = 0;
let timer;
let isPaused = false;
/** The address whose content is on show, and when that was read. */
let shown = null;
/** Those that the key is good for, once they are known. */
let tenants = null;

function place() {
  const [name, query] = location.hash.slice(1).split(/\?(.*)/s);
  const parameters = Object.fromEntries(new URLSearchParams(query));
  return { view: VIEWS.get(name) ?? queues, parameters, address: location.hash };
}

function show(...content) {
  patch(element("view"), h("div", null, content));
}

function warn(text) {
  element("trouble").hidden = !text;
  // Rewriting the same words would make a screen reader repeat them.
  if (element("trouble").textContent !== text) element("trouble").textContent = text;
}

async function refresh() {
  clearTimeout(timer);
  const [ownTurn, { view, parameters, address }] = [++turn, place()];
  let delay = view.everyMs;
  try {
    if (api.hasKey() && !tenants) {
      const listed = await api.get("v1/tenants");
      if (ownTurn !== turn) return;
      offerTenants(listed.tenants ?? []);
    }
    const overview = await api.get("v1/overview");
    if (ownTurn !== turn) return;
    admit(overview);
    const content = await view.draw(parameters, overview);
    if (ownTurn !== turn) return;
    show(content);
    warn("");
    shown = { view, address, time: new Date() };
    document.title = `${view.title} · ${overview.tenant} · Matchwright`;
  } catch (error) {
    if (ownTurn !== turn) return;
    if (error.isAboutTheKey) return askForKey(api.hasKey() ? sentence(error.message) : "");
    report(error, address);
    delay = error.mayPass ? RETRY_MS : undefined;
  }
  element("view").removeAttribute("aria-busy");
  if (delay && !isPaused && !document.hidden) timer = setTimeout(refresh, delay);
}

function report(error, address) {
  const cause = sentence(error.message);
  if (error.mayPass && shown?.address === address) {
    return warn(`${cause} This is how things stood at ${shown.time.toLocaleTimeString()}.`);
  }
  shown = null;
  warn("");
  const again = h("button", { type: "button", "data-refresh": true }, "Try again");
  show(h("div.card", { role: "alert" }, empty("This cannot be shown", cause, h("br"), again)));
}

function offerTenants(listed) {
  tenants = listed;
  const active = tenants.filter(({ suspended }) => !suspended);
  const chosen = active.find(({ name }) => name === api.chosenTenant()) ?? active[0] ?? tenants[0];
  api.setTenant(chosen?.name ?? null);
  const option = ({ name, suspended }) =>
    h(
      "option",
      { value: name, disabled: suspended, selected: name === chosen.name },
      name,
      suspended && " (suspended)",
    );
  element("tenants").replaceChildren(...tenants.map(option));
  element("tenants").hidden = tenants.length < 2;
  element("forget").hidden = false;
}

function admit({ tenant, has_keys: hasKeys }) {
  if (!element("sign-in").hidden) {
    element("sign-in").hidden = true;
    element("main").focus();
    showLoading();
  }
  document.body.classList.remove("locked");
  element("tenant").textContent = tenant;
  element("tenant").hidden = !element("tenants").hidden;
  element("give").hidden = api.hasKey() || !hasKeys;
}

/** Leaves nothing of the last key's tenant on the page. */
function askForKey(refusal) {
  clearTimeout(timer);
  turn += 1;
  [shown, tenants] = [null, null];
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
  show(h("p.loading", { role: "status" }, "Loading…"));
}

function navigate() {
  const { view } = place();
  for (const link of element("sections").children) {
    link.ariaCurrent = link.hash === `#${view.section}` ? "page" : null;
  }
  if (!element("sign-in").hidden) return;
  // Within a view the old content stays until the new is here, and so does the keyboard's place.
  if (shown?.view !== view || view === explain) {
    if (element("view").contains(document.activeElement)) element("main").focus();
    shown = null;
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
  tenants = null;
  refresh();
});

onSubmit("lookup", () => {
  const address = href("explain", { id: element("id").value.trim() });
  element("id").value = "";
  element("main").focus();
  if (address === location.hash) navigate();
  else location.hash = address;
});

element("forget").addEventListener("click", () => {
  api.setKey(null);
  // A server may let callers without a key in, as its anonymous tenant.
  location.replace(href("queues"));
  location.reload();
});

element("give").addEventListener("click", () => askForKey(""));

element("tenants").addEventListener("change", ({ target }) => {
  api.setTenant(target.value);
  forgetTrends();
  shown = null;
  // The address may name a queue or an id that only the last tenant has.
  history.replaceState(null, "", href(place().view.section ?? "queues"));
  navigate();
});

element("pause").addEventListener("click", () => {
  isPaused = !isPaused;
  element("pause").textContent = isPaused ? "Resume" : "Pause";
  element("pause").classList.toggle("primary", isPaused);
  if (isPaused) clearTimeout(timer);
  else if (place().view.everyMs) refresh();
});

element("skip").addEventListener("click", () => element("main").focus());

element("view").addEventListener("click", ({ target }) => {
  if (target.closest("[data-refresh]")) navigate();
});

addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target.matches("input, select") || event.ctrlKey || event.metaKey)
    return;
  event.preventDefault();
  element("id").focus();
});

document.addEventListener("visibilitychange", () => {
  const isWanted = !isPaused && element("sign-in").hidden && (place().view.everyMs || !shown);
  if (!document.hidden && isWanted) refresh();
});

addEventListener("hashchange", navigate);
navigate();

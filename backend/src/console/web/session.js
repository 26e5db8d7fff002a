// What the key is good for. The backend decides; this only keeps the page from offering the rest.

import * as api from "./api.js";

const WATCHERS = ["deploy", "support"];
const STAFF = ["support", "game"];
const ANYONE = ["deploy", "support", "game"];

/** The roles that can open each view. Any one will do. */
export const ROLES = {
  queues: WATCHERS,
  experiment: WATCHERS,
  waiting: WATCHERS,
  matches: WATCHERS,
  explain: WATCHERS,
  ladders: STAFF,
  functions: ["deploy"],
  usage: ["deploy"],
  player: ANYONE,
  search: ANYONE,
};

/** `tenants` is `null` until the backend has listed them. */
export const session = { tenants: null, roles: [], tenant: null };

const hasAny = (roles) => roles.some((role) => session.roles.includes(role));

export const mayOpen = (view) => hasAny(ROLES[view]);

export const mayReadHistory = () => hasAny(STAFF);

export const mayCorrect = () => hasAny(["game"]);

/** The tenant that addresses and commands must name, where the key is good for several. */
export const namedTenant = () => (session.tenants?.length > 1 ? session.tenant : null);

export function begin({ tenants = null, roles = [] }) {
  Object.assign(session, { tenants, roles, tenant: null });
}

/** Turns to the tenant that an address names. With none, it stays where it is. */
export function enter(wanted) {
  const active = session.tenants.filter(({ suspended }) => !suspended);
  const name = wanted ?? session.tenant ?? (active[0] ?? session.tenants[0])?.name;
  const isOpen = active.some((tenant) => tenant.name === name);
  session.tenant = isOpen ? name : (session.tenant ?? active[0]?.name ?? null);
  api.setTenant(session.tenant);
  if (isOpen) return;
  const isKnown = session.tenants.some((tenant) => tenant.name === name);
  const problem = isKnown ? "is suspended" : "is not one that this key is good for";
  throw new api.Failure(name ? `the tenant ${name} ${problem}` : "there are no tenants", 404);
}

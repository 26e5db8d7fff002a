// Reads the backend's HTTP API. Its JSON leaves out zeros and empty lists, and gives 64-bit numbers
// as strings.

const KEY = "matchwright.key";
const TENANT = "matchwright.tenant";
const TIMEOUT_MS = 20_000;

/** A call that got no answer, or a refusal with its HTTP status. */
export class Failure extends Error {
  constructor(message, status = 0) {
    super(message);
    this.status = status;
  }

  get isAboutTheKey() {
    return this.status === 401 || this.status === 403;
  }

  get mayPass() {
    return this.status === 0 || this.status === 429 || this.status >= 500;
  }
}

// A browser may forbid storage, and then the key lasts only until a reload.
function inStorage(use) {
  try {
    return use(sessionStorage);
  } catch {
    return null;
  }
}

function remember(name, value) {
  inStorage((storage) =>
    value === null ? storage.removeItem(name) : storage.setItem(name, value),
  );
}

let key = inStorage((storage) => storage.getItem(KEY));
/** An operator's key is good for every tenant, so each call names one. */
let tenant = inStorage((storage) => storage.getItem(TENANT));

export const hasKey = () => key !== null;

export const chosenTenant = () => tenant;

/** `null` forgets it. */
export function setKey(given) {
  remember(KEY, (key = given));
  setTenant(null);
}

export function setTenant(name) {
  remember(TENANT, (tenant = name));
}

/** A template tag that escapes each value in an address. */
export function path(parts, ...values) {
  return String.raw(parts, ...values.map(encodeURIComponent));
}

export async function get(address) {
  const headers = key === null ? {} : { authorization: `Bearer ${key}` };
  if (tenant !== null) headers["matchwright-tenant"] = tenant;
  const options = { headers, cache: "no-store", signal: AbortSignal.timeout(TIMEOUT_MS) };
  const response = await fetch(address, options).catch((error) => {
    const isLate = error.name === "TimeoutError";
    throw new Failure(isLate ? "The backend is not answering" : "The backend cannot be reached");
  });
  const body = await response.json().catch(() => null);
  if (response.ok && body) return body;
  const message = body?.message ?? `The reply was not the backend's (HTTP ${response.status})`;
  throw new Failure(message, body?.message ? response.status : 0);
}

/** As `get`, with `null` for what does not exist. */
export function find(address) {
  return get(address).catch((error) => (error.status === 404 ? null : Promise.reject(error)));
}

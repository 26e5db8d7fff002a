// Calls the backend's HTTP API. Its JSON leaves out zeros and empty lists, and gives 64-bit numbers
// as strings.

const KEY = "matchwright.key";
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
let tenant = null;

export const hasKey = () => key !== null;

/** `null` forgets it. */
export function setKey(given) {
  remember(KEY, (key = given));
  setTenant(null);
}

export function setTenant(name) {
  tenant = name;
}

/** A template tag that escapes each value in an address. */
export function path(parts, ...values) {
  return String.raw(parts, ...values.map(encodeURIComponent));
}

export const get = (address) => call(address, { method: "GET" });

/** No cookie is involved, so another site's page cannot make this call for whoever is signed in. */
export const post = (address, body) =>
  call(address, { method: "POST", body: JSON.stringify(body) });

async function call(address, request) {
  const headers = key === null ? {} : { authorization: `Bearer ${key}` };
  if (tenant !== null) headers["matchwright-tenant"] = tenant;
  const signal = AbortSignal.timeout(TIMEOUT_MS);
  const options = { ...request, headers, cache: "no-store", signal };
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

/** As `get`, for a part that a page can do without. It gives `{ missing }` with the cause. */
export function attempt(address) {
  return get(address).catch((error) =>
    error.isAboutTheKey ? Promise.reject(error) : { missing: error.message },
  );
}

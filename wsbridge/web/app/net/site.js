// The server's addresses, and logging in to it.

/** The top of the site, under whatever prefix the page was served. */
export const root = new URL("../../", import.meta.url);

/** @param {string} path relative to the top of the site */
export const address = (path) => new URL(path, root).href;

/** @param {string} id */
export const sessionAddress = (id) => address(`s/${id.split("/").map(encodeURIComponent).join("/")}`);

/**
 * Where a machine's route is, relative to the top of the site.
 * @param {string} host empty for the server itself
 * @param {string} route
 */
export const routeOn = (host, route) => (host ? `hosts/${encodeURIComponent(host)}/${route}` : route);

/**
 * Has the browser save a file.
 * @param {string} href
 * @param {string} name
 */
export const download = (href, name) => Object.assign(document.createElement("a"), { href, download: name }).click();

/** The session that the page's address names, or "". */
export function linkedSession() {
  const [, ref = ""] = location.pathname.slice(root.pathname.length).match(/^s\/((?:[^/]+\/)?[^/]+)$/) ?? [];
  try {
    return decodeURIComponent(ref);
  } catch {
    return ref; // a mangled link names no session, and the page says so
  }
}

/**
 * Fetches from the server, with a failure that says what happened.
 * @param {string} path
 * @param {RequestInit} [options]
 */
export function request(path, options) {
  return fetch(address(path), options).catch(() => {
    throw new Error("The server cannot be reached.");
  });
}

/**
 * Why a request failed, in the server's words. A proxy's page of HTML is left out.
 * @param {number} status
 * @param {string} body
 */
export function complaint(status, body) {
  const text = body.startsWith("{") ? JSON.parse(body).message : !body.startsWith("<") && body.trim();
  return new Error(text || `The server answered with HTTP status ${status}.`);
}

/**
 * A WebSocket takes no header, so a guest's token goes in the address, as it did in their link.
 * @param {string} [token] without one, the cookie serves
 */
export const dial = (token) =>
  new WebSocket(address(`v1/mux${token ? `?${new URLSearchParams({ token })}` : ""}`).replace(/^http/, "ws"));

/** Removes a token from the page's address, and so from its history, and returns it. */
export function takeToken() {
  const url = new URL(location.href);
  const token =
    new URLSearchParams(url.hash.slice(1)).get("token") ??
    url.searchParams.get("token") ??
    url.searchParams.get("api_key");
  if (token !== null) history.replaceState(null, "", url.pathname);
  return token;
}

/**
 * Swaps a token for a cookie, unless it is a guest's. Throws the server's reason if it refuses.
 * @param {string} token
 * @returns {Promise<string>} the session that a guest's token is for, or ""
 */
export async function postLogin(token) {
  const response = await request("login", {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify({ token, guest_cookie: false }),
  });
  if (!response.ok) throw complaint(response.status, await response.text());
  return response.status === 200 ? (await response.json()).session : "";
}

/**
 * Swaps a token for a ticket, which works once and so can go in an address.
 * @param {string} token
 * @returns {Promise<string>}
 */
export async function postTicket(token) {
  const response = await request("tickets", { method: "POST", headers: { Authorization: `Bearer ${token}` } });
  if (!response.ok) throw complaint(response.status, await response.text());
  return (await response.json()).ticket;
}

export async function postLogout() {
  const response = await request("logout", { method: "POST" }).catch(() => null);
  if (!response?.ok) throw new Error("You are still logged in: the server cannot be reached.");
}

/**
 * Whether the server refuses a login. One that cannot be reached does not.
 * @param {string} [token] without one, the cookie is tried
 */
export async function isRefused(token) {
  const headers = token ? { Authorization: `Bearer ${token}` } : undefined;
  const response = await request("login", { cache: "no-store", headers }).catch(() => null);
  return response?.status === 401 || response?.status === 429;
}

/**
 * @typedef {object} LoginOptions
 * @property {string} provider the host of the company login, or ""
 * @property {string} failure why this browser's last attempt there has failed, or ""
 */

/**
 * If the server cannot be asked, a token is the only way.
 * @returns {Promise<LoginOptions>}
 */
export const fetchLoginOptions = () =>
  request("login-options", { cache: "no-store" })
    .then((response) => response.json())
    .catch(() => ({ provider: "", failure: "" }));

/**
 * Where a company login begins. It ends at the page's present address.
 * @param {boolean} afresh has the provider ask who it is, so that another account can be chosen
 */
export function companyLoginAddress(afresh) {
  const back = location.pathname.slice(root.pathname.length);
  return address(`oidc-login?${new URLSearchParams({ back, ...(afresh && { afresh: "" }) })}`);
}

// The server's addresses, and logging in to it.

/** The top of the site, under whatever prefix the page was served. */
export const root = new URL("../../", import.meta.url);

/** @param {string} path relative to the top of the site */
export const address = (path) => new URL(path, root).href;

/** @param {string} id */
export const sessionAddress = (id) => address(`s/${encodeURIComponent(id)}`);

/** The session that the page's address names, or "". */
export function linkedSession() {
  const [, ref = ""] = location.pathname.slice(root.pathname.length).match(/^s\/([^/]+)$/) ?? [];
  return decodeURIComponent(ref);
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

export const dial = () => new WebSocket(address("v1/mux").replace(/^http/, "ws"));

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
 * Swaps a token for a cookie. Throws the server's reason if it refuses.
 * @param {string} token
 */
export async function logIn(token) {
  const response = await request("login", {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify({ token }),
  });
  if (!response.ok) throw complaint(response.status, await response.text());
}

export async function logOut() {
  const response = await request("logout", { method: "POST" }).catch(() => null);
  if (!response?.ok) throw new Error("You are still logged in: the server cannot be reached.");
  location.assign(root);
}

/** Whether the server says that it needs a login. One that cannot be reached does not say so. */
export async function needsLogin() {
  const response = await fetch(address("login"), { cache: "no-store" }).catch(() => null);
  return response?.status === 401;
}

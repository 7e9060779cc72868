// Who this tab is. A browser has one cookie, so a guest's token stays with the tab that opened the link.

import { Connection } from "../net/connection.js";
import { address, dial, isRefused, linkedSession, postLogin, postLogout, postTicket, root } from "../net/site.js";
import { keepDrafts } from "./drafts.js";
import { load, save } from "./storage.js";

/** @type {Map<string, string>} by session, so that the tab is a guest only at a link's address */
const guestTokens = new Map(Object.entries(load("guest tokens", "sessionStorage") ?? {}));

/** The session whose guest this page is, if any. */
let guestOf = linkedSession();

/** The link to the server, as whoever this tab is. */
export const connection = new Connection(() => dial(guestTokens.get(guestOf)));

/**
 * An address that the browser can fetch by itself, once, as whoever this tab is.
 * @param {string} path with no query
 */
export async function addressWithLogin(path) {
  const token = guestTokens.get(guestOf);
  return address(token ? `${path}?${new URLSearchParams({ ticket: await postTicket(token) })}` : path);
}

/** @param {string} token */
export async function logIn(token) {
  const session = await postLogin(token);
  if (!session) return setGuestToken("");
  guestOf = session;
  setGuestToken(token);
}

/** A guest leaves the browser's own login alone. */
export async function logOut() {
  if (guestTokens.has(guestOf)) setGuestToken("");
  else await postLogout();
  keepDrafts(() => false);
  location.assign(root);
}

export async function needsLogin() {
  const token = guestTokens.get(guestOf);
  const refused = await isRefused(token);
  if (refused && token === guestTokens.get(guestOf)) setGuestToken("");
  return refused;
}

/** @param {string} token "" forgets it */
function setGuestToken(token) {
  if (token) guestTokens.set(guestOf, token);
  else guestTokens.delete(guestOf);
  save("guest tokens", Object.fromEntries(guestTokens), "sessionStorage");
}

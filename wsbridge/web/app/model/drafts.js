// What has been written for each session in the text box, and not sent. It lasts as long as the tab.

import { load, save } from "./storage.js";

/** @type {Map<string, string>} by session */
const drafts = new Map(Object.entries(load("drafts", "sessionStorage") ?? {}));

const store = () => save("drafts", Object.fromEntries(drafts), "sessionStorage");

/** @param {string} id */
export const draftFor = (id) => drafts.get(id) ?? "";

/**
 * @param {string} id
 * @param {string} text
 */
export function setDraft(id, text) {
  if (text) drafts.set(id, text);
  else drafts.delete(id);
  store();
}

/**
 * @param {string} from
 * @param {string} to
 */
export function moveDraft(from, to) {
  if (!drafts.has(from)) return;
  setDraft(to, draftFor(to) + draftFor(from));
  setDraft(from, "");
}

/** The sessions that have one. */
export const drafted = () => [...drafts.keys()];

/** @param {(id: string) => boolean} wanted */
export function keepDrafts(wanted) {
  for (const id of drafts.keys()) if (!wanted(id)) setDraft(id, "");
}

// Short messages that appear in a corner and go by themselves.

import { redraw } from "./redraw.js";

const MAX_NOTICES = 4;
const LIFE = { info: 2000, error: 10_000 };

/** @typedef {{label: string, run: () => unknown}} Offer a button on a notice */

/** @type {Map<string, {kind: "info" | "error", timer: number, offer?: Offer}>} by text, so that repeats merge */
export const notices = new Map();

/**
 * @param {string} text
 * @param {"info" | "error"} [kind]
 * @param {Offer} [offer]
 */
export function notify(text, kind = "info", offer = undefined) {
  dismiss(text);
  notices.set(text, { kind, offer, timer: setTimeout(() => dismiss(text), LIFE[kind]) });
  if (notices.size > MAX_NOTICES) dismiss([...notices.keys()][0]);
}

/** @param {string} text */
export function dismiss(text) {
  clearTimeout(notices.get(text)?.timer);
  notices.delete(text);
  redraw();
}

/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));

/**
 * Does something that the user asked for, and tells them if it fails.
 * @param {() => unknown} action
 */
export async function attempt(action) {
  try {
    await action();
  } catch (error) {
    notify(messageOf(error), "error");
  }
}

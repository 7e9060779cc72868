import htm from "htm";
import { h } from "preact";

/** Builds Preact nodes from a template. Whatever is interpolated stays text: nothing is parsed as HTML. */
export const html = htm.bind(h);

/**
 * An input's event handler, given only the value.
 * @param {(value: string) => void} use
 */
export const withValue = (use) => (/** @type {{currentTarget: HTMLInputElement}} */ event) =>
  use(event.currentTarget.value);

/**
 * Stops a press on a button from taking the focus, which would close a phone's keyboard.
 * @param {Event} event
 */
export const keepFocus = (event) => event.preventDefault();

/**
 * A key handler with which the arrows, Home and End move the focus among an element's descendants.
 * @param {string} selector
 */
export const arrowsMoveAmong = (selector) => (/** @type {KeyboardEvent} */ event) => {
  const items = [.../** @type {Element} */ (event.currentTarget).querySelectorAll(selector)];
  const at = items.indexOf(/** @type {Element} */ (event.target));
  const to = { ArrowDown: (at + 1) % items.length, ArrowUp: Math.max(at, 0) - 1, Home: 0, End: -1 }[event.key];
  if (to === undefined) return;
  event.preventDefault();
  /** @type {HTMLElement | undefined} */ (items.at(to))?.focus();
};

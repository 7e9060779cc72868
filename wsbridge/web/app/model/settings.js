// The user's preferences, and what kind of device this is.

import { redraw } from "./redraw.js";
import { load, onStored, save } from "./storage.js";

const MIN_FONT_SIZE = 6;
const MAX_FONT_SIZE = 32;

/**
 * Chromium sends no event for a change that a read of `matches` has met first, so the list that is heard is never read.
 * @param {string} query
 */
function media(query) {
  const [heard, read] = [matchMedia(query), matchMedia(query)];
  return {
    get matches() {
      return read.matches;
    },
    onChange: (/** @type {() => void} */ listener) => heard.addEventListener("change", listener),
  };
}

/** One pane at a time: a phone, held either way, or a narrow window. */
export const compact = media("(max-width: 700px), (pointer: coarse) and (max-height: 500px)");
export const touch = media("(pointer: coarse)");
const systemDark = media("(prefers-color-scheme: dark)");

const defaults = {
  theme: /** @type {"system" | "light" | "dark"} */ ("system"),
  fontSize: compact.matches ? 12 : 14,
  sidebar: true,
  notifications: false,
  screenReader: false,
  predictEcho: true,
};

/** @type {typeof defaults} */
export const settings = { ...defaults, ...load("settings") };

/** @type {Set<() => void>} */
const listeners = new Set();

/**
 * @param {() => void} listener called when a setting or the system's theme changes
 * @returns {() => void} stops the calls
 */
export function onSettings(listener) {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

/** @param {Partial<typeof settings>} changes */
export function changeSettings(changes) {
  save("settings", { ...load("settings"), ...changes });
  Object.assign(settings, changes);
  apply();
}

/** @param {number} size */
export const nearestFontSize = (size) => Math.min(Math.max(Math.round(size), MIN_FONT_SIZE), MAX_FONT_SIZE);

/** @param {number} size */
export function setFontSize(size) {
  const fontSize = nearestFontSize(size);
  if (fontSize !== settings.fontSize) changeSettings({ fontSize });
}

export function currentTheme() {
  if (settings.theme !== "system") return settings.theme;
  return systemDark.matches ? "dark" : "light";
}

function apply() {
  document.documentElement.style.colorScheme = currentTheme();
  const { backgroundColor } = getComputedStyle(document.documentElement);
  document.querySelector("meta[name=theme-color]")?.setAttribute("content", backgroundColor);
  for (const listener of listeners) listener();
  redraw();
}

for (const query of [compact, touch, systemDark]) query.onChange(apply);
onStored("settings", () => {
  Object.assign(settings, load("settings"));
  apply();
});
apply();

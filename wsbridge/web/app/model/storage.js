// What this browser remembers. Where storage is blocked or full, the page works and forgets.

import { root } from "../net/site.js";

const VERSION = 1;

/** @typedef {"localStorage" | "sessionStorage"} Area for every tab, or for this one alone */

/** @param {string} name */
const key = (name) => `panemux:${root.pathname}:${name}`;

/**
 * @param {string} name
 * @param {Area} [area]
 */
export function load(name, area = "localStorage") {
  try {
    const stored = JSON.parse(window[area].getItem(key(name)) ?? "null");
    return stored?.version === VERSION ? stored.value : undefined;
  } catch {
    return undefined;
  }
}

/**
 * @param {string} name
 * @param {unknown} value
 * @param {Area} [area]
 */
export function save(name, value, area = "localStorage") {
  try {
    window[area].setItem(key(name), JSON.stringify({ version: VERSION, value }));
  } catch (error) {
    console.warn(`panemux cannot save the ${name}:`, error);
  }
}

/** @param {string} name */
export function forget(name) {
  if (load(name) !== undefined) localStorage.removeItem(key(name));
}

/**
 * @param {string} name
 * @param {() => void} listener called when another tab saves it
 */
export function onStored(name, listener) {
  addEventListener("storage", (event) => event.key === key(name) && listener());
}

// What this browser remembers. Where storage is blocked or full, the page works and forgets.

import { root } from "../net/site.js";

const VERSION = 1;

/** @param {string} name */
const key = (name) => `panemux:${root.pathname}:${name}`;

/** @param {string} name */
export function load(name) {
  try {
    const stored = JSON.parse(localStorage.getItem(key(name)) ?? "null");
    return stored?.version === VERSION ? stored.value : undefined;
  } catch {
    return undefined;
  }
}

/**
 * @param {string} name
 * @param {unknown} value
 */
export function save(name, value) {
  try {
    localStorage.setItem(key(name), JSON.stringify({ version: VERSION, value }));
  } catch (error) {
    console.warn(`panemux cannot save the ${name}:`, error);
  }
}

// What keys and pastes send, where xterm.js does not decide it.

/** @import { IModes } from "@xterm/xterm" */

/** @typedef {"Up" | "Down" | "Right" | "Left"} Arrow */

const ARROW_LETTERS = { Up: "A", Down: "B", Right: "C", Left: "D" };

/**
 * @param {Arrow} arrow
 * @param {IModes} modes
 * @param {boolean} ctrl
 */
export function arrowKey(arrow, modes, ctrl) {
  if (ctrl) return `\x1b[1;5${ARROW_LETTERS[arrow]}`;
  return `\x1b${modes.applicationCursorKeysMode ? "O" : "["}${ARROW_LETTERS[arrow]}`;
}

/**
 * What a character sends with Ctrl held. One that has no such code is unchanged.
 * @param {string} character
 */
export function withControl(character) {
  if (character === "?") return "\x7f";
  return /^[ @-_a-z]$/.test(character) ? String.fromCharCode(character.charCodeAt(0) & 0x1f) : character;
}

/**
 * Shift+Enter is a pasted newline, which shells and coding agents insert without submitting the line.
 * @param {IModes} modes
 */
export const shiftEnter = (modes) => (modes.bracketedPasteMode ? "\x1b[200~\n\x1b[201~" : "\r");

/**
 * Removes ESC, with which pasted text could end its own brackets and be run.
 * @param {string} text
 */
export const safeToPaste = (text) => text.replaceAll("\x1b", "");

/**
 * Keys as a person would write them down.
 * @param {string} keys
 */
export function describeKeys(keys) {
  /** @type {Record<string, string>} */
  const symbols = { "\r": "⏎", "\n": "⏎", "\t": "⇥", "\x7f": "⌫" };
  return keys
    .replaceAll("\x1b[200~", "")
    .replaceAll("\x1b[201~", "")
    .replace(/\p{Cc}/gu, (key) => symbols[key] ?? `^${String.fromCharCode(key.charCodeAt(0) ^ 0x40)}`);
}

/**
 * Whether input is the terminal's report of focus or the mouse, rather than something typed.
 * @param {string} input
 */
export const isReport = (input) => input.startsWith("\x1b[") && /^(I$|O$|<|M)/.test(input.slice(2));

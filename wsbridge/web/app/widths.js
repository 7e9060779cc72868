// Character widths and clusters for xterm.js, by the rules of the server's emulator
// (internal/vt/grapheme), so that both put every character in the same cell.

import { runs } from "./widths-table.js";

// Classes of code points, in the table's order.
const NARROW = 0;
const WIDE = 1;
const MARK = 2;
const NARROW_EMOJI = 3;
const SKIN_TONE = 5;
const FLAG_LETTER = 6;
const JOINER = 7;
const SELECTOR = 8;

/** @type {ReadonlyArray<0 | 1 | 2>} */
const CLASS_WIDTHS = [1, 2, 0, 1, 2, 2, 2, 0, 0];

// The state of the cluster being written: its width, and what may follow.
const WIDTH = 3;
const SINGLE = 4;
const EMOJI = 8;
const JOINING = 16;
const HALF_FLAG = 32;

const classes = new Uint8Array(0x110000);
let filled = 0;
for (const [run] of runs.matchAll(/[A-Z][0-9a-z]+/g)) {
  const end = filled + Number.parseInt(run.slice(1), 36);
  classes.fill(run.charCodeAt(0) - "A".charCodeAt(0), filled, end);
  filled = end;
}

/**
 * xterm.js keeps "joins the preceding cell" in bit 0 and the width in bits 1 and 2.
 * @param {number} state
 * @param {boolean} joins
 * @returns {number}
 */
function properties(state, joins) {
  return (state << 3) | ((state & WIDTH) << 1) | (joins ? 1 : 0);
}

/**
 * An IUnicodeVersionProvider: pass it to `terminal.unicode.register`, then set
 * `terminal.unicode.activeVersion` to its version.
 */
export const unicodeProvider = {
  version: "panemux",

  /**
   * @param {number} codepoint
   * @returns {0 | 1 | 2}
   */
  wcwidth(codepoint) {
    return CLASS_WIDTHS[classes[codepoint] ?? NARROW] ?? 1;
  },

  /**
   * @param {number} codepoint
   * @param {number} preceding what this returned for the code point before, or 0
   * @returns {number}
   */
  charProperties(codepoint, preceding) {
    const kind = classes[codepoint] ?? NARROW;
    const state = preceding >> 3;
    if (kind === NARROW) return properties(1 | SINGLE, false);
    if (kind === WIDE) return properties(2, false);
    if (kind === SELECTOR && state & SINGLE) return properties(2 | (state & EMOJI), true);
    if (kind === JOINER && state & EMOJI) return properties((state & WIDTH) | JOINING, true);
    if (kind === MARK || kind === JOINER || kind === SELECTOR) {
      return properties(state & (WIDTH | EMOJI), true);
    }
    if (kind === SKIN_TONE) return properties(2 | (state & EMOJI), (state & EMOJI) !== 0);
    if (kind === FLAG_LETTER) {
      return state & HALF_FLAG ? properties(2, true) : properties(2 | HALF_FLAG, false);
    }
    if (state & JOINING) return properties((state & WIDTH) | EMOJI, true);
    return properties(kind === NARROW_EMOJI ? 1 | SINGLE | EMOJI : 2 | EMOJI, false);
  },
};

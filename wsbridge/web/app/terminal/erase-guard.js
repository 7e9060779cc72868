/** @import { Terminal } from "@xterm/xterm" */

const ABOVE = 1;
const ALL = 2;

/**
 * xterm.js 6.0 throws, and parses nothing more, on "erase above" in the last cell of a buffer
 * with no scrollback. From there it is the same as "erase all", which only a private method can do in its place.
 * @param {Terminal} terminal
 */
export function guardEraseAbove(terminal) {
  for (const prefix of ["", "?"]) {
    terminal.parser.registerCsiHandler({ prefix, final: "J" }, ([part]) => {
      const { cursorX, cursorY, length } = terminal.buffer.active;
      if (part !== ABOVE || cursorX + 1 < terminal.cols || cursorY + 1 < length) return false;
      return /** @type {any} */ (terminal)._core._inputHandler.eraseInDisplay({ params: [ALL] }, prefix === "?");
    });
  }
}

// xterm.js has no way to add lines above its scrollback. So they are drawn on a terminal that nobody sees, and its rows
// are moved across. All that this needs of xterm.js's private parts is here.

import { Terminal } from "@xterm/xterm";
import { unicodeProvider } from "../widths.js";
import { keepingPlace } from "./place.js";

/** @param {Terminal} terminal */
const coreOf = (terminal) => /** @type {any} */ (terminal)._core;

/** The top of a terminal's scrollback, for as long as its first row is the one that older lines lead to. */
export class Graft {
  #terminal;
  #buffer;
  #cut = false;
  #listeners;

  /** @param {Terminal} terminal */
  constructor(terminal) {
    this.#terminal = terminal;
    this.#buffer = coreOf(terminal).buffers.normal;
    this.#listeners = [
      this.#buffer.lines.onTrim(() => this.close()),
      // A taller screen takes lines from history. Past the last that are here, the server has repainted some of those to come.
      terminal.onResize(() => this.#buffer.ybase === 0 && this.close()),
    ];
  }

  /** How many more rows it takes. A full reset replaces the buffer. */
  get room() {
    const { lines } = this.#buffer;
    return this.#cut || coreOf(this.#terminal).buffers.normal !== this.#buffer ? 0 : lines.maxLength - lines.length;
  }

  /**
   * Adds the rows of a drawing, and leaves the view and the selection on the same text.
   * @param {string} drawing it leaves the cursor on the row after its last
   * @param {number} cols the width that it is for
   * @returns {Promise<boolean>} false if the terminal now has another width, or shows the alternate screen
   */
  async add(drawing, cols) {
    const scratch = new Terminal({ allowProposedApi: true, cols, rows: 1, scrollback: this.room });
    try {
      scratch.unicode.register(unicodeProvider);
      scratch.unicode.activeVersion = unicodeProvider.version;
      await new Promise((parsed) => scratch.write(drawing, () => parsed(undefined)));
      if (cols !== this.#terminal.cols || this.#terminal.buffer.active.type !== "normal") return false;
      if (this.room > 0) keepingPlace(this.#terminal, () => this.#take(coreOf(scratch)));
      return true;
    } finally {
      scratch.dispose();
    }
  }

  close() {
    this.#cut = true;
    for (const listener of this.#listeners) listener.dispose();
  }

  /** @param {any} scratch */
  #take(scratch) {
    const { lines, ybase: end } = scratch.buffers.normal;
    const count = Math.min(end, this.room);
    if (count === 0) return this.close();
    const rows = Array.from({ length: count }, (_, y) => lines.get(end - count + y));
    const buffer = this.#buffer;
    buffer.lines.get(0).isWrapped = lines.get(end).isWrapped;
    rows[0].isWrapped = false;
    buffer.lines.splice(0, 0, ...rows);
    for (const position of ["ybase", "ydisp", "savedY"]) buffer[position] += count;

    const { _selectionService: selection, _oscLinkService: links } = coreOf(this.#terminal);
    for (const cell of new Set([selection?._model.selectionStart, selection?._model.selectionEnd])) {
      if (cell) cell[1] += count;
    }
    selection?.refresh();
    moveLinks(rows, scratch._oscLinkService, links);
  }
}

/**
 * Each terminal numbers its own hyperlinks.
 * @param {any[]} rows now the first of the terminal whose links are `to`
 * @param {any} from
 * @param {any} to
 */
function moveLinks(rows, from, to) {
  /** @type {Map<number, number>} */
  const numbers = new Map();
  const moved = new Set(); // cells share their attributes
  for (const [y, row] of rows.entries()) {
    for (const attributes of new Set(Object.values(row._extendedAttrs))) {
      if (!attributes?.urlId) continue;
      if (!moved.has(attributes)) {
        const old = attributes.urlId;
        const link = from.getLinkData(old);
        if (!numbers.has(old)) numbers.set(old, link ? to.registerLink(link) : 0);
        attributes.urlId = numbers.get(old);
        moved.add(attributes);
      }
      to.addLineToLink(attributes.urlId, y);
    }
  }
}

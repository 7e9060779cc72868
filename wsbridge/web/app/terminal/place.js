// What the reader is looking at, which neither a new size nor new output may take away.

import { lineStart, markRow } from "./lines.js";

/** @import { Terminal } from "@xterm/xterm" */
/** @import { Box } from "./fit.js" */

/**
 * Changes a terminal's size or font, and leaves the same text at the top of the view, or the view at the end.
 * @param {Terminal} terminal
 * @param {() => void} change
 */
export function keepingPlace(terminal, change) {
  const buffer = terminal.buffer.active;
  const start = lineStart(buffer, buffer.viewportY);
  const cellsIntoLine = (buffer.viewportY - start) * terminal.cols;
  const marker = buffer.viewportY < buffer.baseY ? markRow(terminal, start) : null;
  change();
  const row = marker ? Math.max(marker.line, 0) + Math.floor(cellsIntoLine / terminal.cols) : buffer.baseY;
  marker?.dispose();
  // xterm.js 6.0 keeps its position in pixels, and its public methods scroll from the stale one.
  const viewport = /** @type {any} */ (terminal)._core._viewport;
  viewport?._sync();
  viewport?.scrollToLine(row, true);
}

/** Pans a box that is smaller than its terminal to the cursor, except while the user has panned away. */
export class Follower {
  following = true;

  #box;
  #terminal;
  #cell;
  /** The box's scrollTop as we left it. Any other is the user's doing. */
  #top = 0;

  /**
   * @param {HTMLElement} box
   * @param {Terminal} terminal
   * @param {() => Box} cell
   */
  constructor(box, terminal, cell) {
    this.#box = box;
    this.#terminal = terminal;
    this.#cell = cell;
    box.addEventListener("scroll", () => this.#notePan());
    terminal.onCursorMove(() => this.follow());
  }

  /** Goes back to the cursor, on both axes. */
  resume() {
    this.following = true;
    this.#top = this.#box.scrollTop;
    this.follow();
    const { width } = this.#cell();
    const left = this.#terminal.buffer.active.cursorX * width;
    this.#box.scrollLeft = clamp(this.#box.scrollLeft, left + 4 * width - this.#box.clientWidth, left);
  }

  follow() {
    const { scrollHeight, clientHeight } = this.#box;
    if (scrollHeight <= clientHeight) this.following = true;
    else this.#notePan();
    if (this.following) this.#box.scrollTop = this.#nearestWithCursor();
    this.#top = this.#box.scrollTop;
  }

  #notePan() {
    const { scrollTop, scrollHeight, clientHeight } = this.#box;
    // A box that has grown, or was hidden, has moved by itself.
    if (Math.abs(scrollTop - Math.min(this.#top, scrollHeight - clientHeight)) < 1) return;
    this.#top = scrollTop;
    // A full-screen program's cursor is anywhere, so having it in view says nothing.
    this.following = this.#terminal.buffer.active.type === "normal" && this.#nearestWithCursor() - scrollTop < 1;
  }

  #nearestWithCursor() {
    const { scrollTop, scrollHeight, clientHeight } = this.#box;
    const { height } = this.#cell();
    const top = this.#terminal.buffer.active.cursorY * height;
    return Math.min(clamp(scrollTop, top + 2 * height - clientHeight, top), scrollHeight - clientHeight);
  }
}

/**
 * @param {number} value
 * @param {number} least
 * @param {number} most
 */
const clamp = (value, least, most) => Math.min(Math.max(value, least), most);

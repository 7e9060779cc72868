import { literally } from "../model/excerpt.js";
import { redraw } from "../model/redraw.js";
import { currentTheme } from "../model/settings.js";
import { cellOf, linesOf, markRow, select, unbrokenFrom } from "./lines.js";
import { matchColors } from "./themes.js";

/** @import { IDecorationOptions, IMarker, Terminal } from "@xterm/xterm" */
/** @import { Cell } from "./lines.js" */

/** @typedef {{y: number, offset: number, length: number}} Match within the line that starts at row y */

/** Matches past this many, from the newest, are reached by a longer query. */
export const MAX_MATCHES = 100_000;
const MAX_HIGHLIGHTS = 1000;
const RULER_MARKS = 100;
/** While output comes, the count is renewed this often, in milliseconds. */
const RECOUNT_EVERY = 400;

/**
 * Finds text in a terminal's scrollback, from the newest line upwards. Unlike xterm.js's search addon,
 * it keeps up with output that never pauses, and leaves the selection to the user.
 */
export class Search {
  query = "";
  matchCase = false;
  /** @type {Match[]} oldest first */
  matches = [];
  /** Which of them is the current one, or -1. */
  index = -1;
  /** Called when text that has come has been counted. */
  onRenew = () => {};

  #terminal;
  /** @type {{marker: IMarker, offset: number} | null} the current match, which moves as old rows go */
  #current = null;
  /** @type {IMarker[]} */
  #highlights = [];
  /** @type {IMarker[]} */
  #rulerMarks = [];
  #recountTimer = 0;
  #paintFrame = 0;

  /** @param {Terminal} terminal */
  constructor(terminal) {
    this.#terminal = terminal;
    terminal.onWriteParsed(() => this.refresh());
    terminal.onResize(() => this.refresh());
    terminal.onScroll(() => this.#paintSoon());
  }

  get #active() {
    return this.query !== "";
  }

  /** @param {boolean} keepMatch whether to leave the current match selected, unless something else is */
  close(keepMatch) {
    this.#recount();
    const match = this.matches[this.index];
    if (match && keepMatch && !this.#terminal.hasSelection()) select(this.#terminal, ...this.#span(match));
    this.change({ query: "" });
  }

  /** @param {{query?: string, matchCase?: boolean}} changes */
  change(changes) {
    Object.assign(this, changes);
    this.#choose(-1);
    this.#recount();
    this.#reveal();
  }

  /** Whether the current match comes before lines that were skipped, which may hold newer ones. */
  get beyondSkip() {
    return this.#beyondSkip(this.index);
  }

  /**
   * Whether the next match that way is here, and not past an end of the scrollback or lines that it has skipped.
   * @param {"up" | "down"} direction
   */
  has(direction) {
    this.#recount();
    const next = this.index + (direction === "up" ? -1 : 1);
    return next in this.matches && (this.beyondSkip || !this.#beyondSkip(next));
  }

  /** @param {"up" | "down"} direction from one end it goes to the other */
  step(direction) {
    const count = this.matches.length;
    if (count > 0) this.#choose((this.index + (direction === "up" ? count - 1 : 1)) % count);
    this.#paintSoon();
    this.#reveal();
    redraw();
  }

  /** For when the text or the theme has changed. */
  refresh() {
    if (!this.#active) return;
    this.#paintSoon();
    this.#recountTimer ||= setTimeout(() => this.renew(), RECOUNT_EVERY);
  }

  /** Counts now any text that has come since the last count. */
  renew() {
    if (!this.#recountTimer) return;
    this.#recount();
    this.onRenew();
  }

  /**
   * Whether a line is here, at or after the oldest match.
   * @param {string} text
   */
  holds(text) {
    const lines = linesOf(this.#terminal.buffer.active, this.matches[0]?.y);
    return [...lines].some((line) => line.text.trimEnd() === text.trimEnd());
  }

  dispose() {
    clearTimeout(this.#recountTimer);
    cancelAnimationFrame(this.#paintFrame);
  }

  /**
   * @param {number} [from]
   * @param {number} [to]
   * @returns {Match[]}
   */
  #find(from, to) {
    if (!this.#active) return [];
    const pattern = literally(this);
    const found = [];
    for (const { y, text } of [...linesOf(this.#terminal.buffer.active, from, to)].reverse()) {
      for (const { index, 0: hit } of [...text.matchAll(pattern)].reverse()) {
        if (found.push({ y, offset: index, length: hit.length }) === MAX_MATCHES) return found.reverse();
      }
    }
    return found.reverse();
  }

  #recount() {
    clearTimeout(this.#recountTimer);
    this.#recountTimer = 0;
    this.matches = this.#find();
    this.index = this.matches.findIndex((match) => this.#isCurrent(match));
    if (this.index < 0) this.#choose(this.matches.length - 1);
    this.#markRuler();
    this.#paintSoon();
    redraw();
  }

  /** @param {number} index */
  #beyondSkip(index) {
    return index in this.matches && this.matches[index].y < unbrokenFrom(this.#terminal.buffer.active);
  }

  /** @param {Match} match */
  #isCurrent({ y, offset }) {
    return y === this.#current?.marker.line && offset === this.#current.offset;
  }

  /** @param {number} index */
  #choose(index) {
    const match = this.matches[index];
    this.index = index;
    this.#current?.marker.dispose();
    this.#current = match ? { marker: markRow(this.#terminal, match.y), offset: match.offset } : null;
  }

  #reveal() {
    const match = this.matches[this.index];
    if (!match) return;
    const [{ y }] = this.#span(match);
    const { rows, buffer } = this.#terminal;
    const below = y - buffer.active.viewportY;
    if (below < 0 || below >= rows) this.#terminal.scrollLines(below - Math.floor(rows / 2));
  }

  /**
   * @param {Match} match
   * @returns {[Cell, Cell]}
   */
  #span({ y, offset, length }) {
    const buffer = this.#terminal.buffer.active;
    return [cellOf(buffer, y, offset), cellOf(buffer, y, offset + length)];
  }

  #paintSoon() {
    if (!this.#active && this.#highlights.length === 0) return;
    this.#paintFrame ||= requestAnimationFrame(() => this.#paint());
  }

  /** Highlights the matches that are in view. */
  #paint() {
    this.#paintFrame = 0;
    for (const marker of this.#highlights.splice(0)) marker.dispose();
    const { rows, cols, buffer } = this.#terminal;
    const { viewportY } = buffer.active;
    const colors = matchColors[currentTheme()];
    for (const match of this.#find(viewportY, viewportY + rows).slice(-MAX_HIGHLIGHTS)) {
      const [from, to] = this.#span(match);
      const backgroundColor = this.#isCurrent(match) ? colors.active : colors.match;
      for (let y = from.y; y <= to.y; y++) {
        const x = y === from.y ? from.x : 0;
        const width = (y === to.y ? to.x : cols) - x;
        if (width > 0) this.#highlights.push(this.#decorate(y, { x, width, backgroundColor }));
      }
    }
  }

  /** Shows beside the scroll bar where the matches are. */
  #markRuler() {
    for (const marker of this.#rulerMarks) marker.dispose();
    const { length } = this.#terminal.buffer.active;
    const bands = new Map(this.matches.map(({ y }) => [Math.floor((y * RULER_MARKS) / length), y]));
    const overviewRulerOptions = { color: matchColors[currentTheme()].active };
    this.#rulerMarks = [...bands.values()].map((y) => this.#decorate(y, { overviewRulerOptions }));
  }

  /**
   * @param {number} y
   * @param {Omit<IDecorationOptions, "marker">} look
   */
  #decorate(y, look) {
    const marker = markRow(this.#terminal, y);
    this.#terminal.registerDecoration({ marker, ...look });
    return marker;
  }
}

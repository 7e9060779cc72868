import { currentTheme } from "../model/settings.js";
import { FONT_FAMILY } from "./fit.js";
import { drawLine, matchesIn } from "./log-line.js";
import { matchColors, themes } from "./themes.js";

/** @import { Entry } from "../model/log.js" */
/** @import { Box } from "./fit.js" */

/** @typedef {{fontSize: number, cell: Box, spacing: number, cols: number}} Metrics */
/** @typedef {{entry: Entry, y: number}} Place the entry begins y pixels below the top of the view */
/** @typedef {{entry: Entry, match: number}} Spot one of an entry's matches, or with -1 the line as a whole */

/** The space above a terminal's first row; pane.css agrees. */
const TOP_PADDING = 4;

/** Entries of a log as ordinary text of the page, laid out as a terminal would. No change of them moves the place. */
export class LogView {
  /** The box that scrolls. */
  element = document.createElement("div");
  /** @type {RegExp | null} what is highlighted */
  pattern = null;
  /** @type {Spot | null} */
  spot = null;
  rowHeight = 1;

  #list = this.element.appendChild(document.createElement("div"));
  /** @type {Entry[]} */
  #entries = [];
  /** @type {Map<Entry, HTMLElement>} */
  #rows = new Map();
  /** @type {Place | null} where the user last was, for when the layout changes under them */
  #place = null;
  #theme = currentTheme();

  constructor() {
    Object.assign(this.element, { className: "reader", tabIndex: 0, role: "document", ariaLabel: "Log" });
    this.element.addEventListener("scroll", () => this.#notePlace());
  }

  get height() {
    return this.element.clientHeight;
  }

  /** How many pixels can be scrolled through each way. */
  get room() {
    const { scrollTop, scrollHeight, clientHeight } = this.element;
    return { above: scrollTop, below: scrollHeight - clientHeight - scrollTop };
  }

  /** @returns {Entry | undefined} the first in view */
  get first() {
    return this.#entryAt(TOP_PADDING + 1);
  }

  /** @returns {Entry | undefined} the last in view */
  get last() {
    return this.#entryAt(this.height - 1);
  }

  /** What the user has selected here. */
  get selection() {
    const selection = getSelection();
    return selection && this.element.contains(selection.anchorNode) ? selection.toString() : "";
  }

  /** The text of the spot. */
  get match() {
    return this.#marksOf(this.spot).reduce((text, mark) => text + mark.textContent, "");
  }

  /** @param {Entry} entry */
  rowOf(entry) {
    return this.#rows.get(entry);
  }

  /** @param {Entry} entry */
  shows(entry) {
    const row = this.#rows.get(entry);
    const y = (row?.offsetTop ?? 0) - this.element.scrollTop;
    return row !== undefined && y < this.height && y + row.offsetHeight > TOP_PADDING;
  }

  /** @param {Metrics} metrics */
  layOut({ fontSize, cell, spacing, cols }) {
    const theme = currentTheme();
    this.rowHeight = cell.height;
    this.#list.style.font = `${fontSize}px / ${cell.height}px ${FONT_FAMILY}`;
    this.#list.style.letterSpacing = `${spacing}px`;
    this.#list.style.width = `${(cols + 0.4) * cell.width}px`;
    this.#list.style.color = themes[theme].foreground;
    for (const [name, color] of Object.entries(matchColors[theme])) this.element.style.setProperty(`--${name}`, color);
    if (theme !== this.#theme) this.#redraw(this.#entries);
    this.#theme = theme;
    if (this.#place) this.put(this.#place);
  }

  /** @param {Entry[]} entries those that were there before keep their elements */
  draw(entries) {
    this.#notePlace();
    const wanted = new Set(entries);
    for (const [entry, row] of this.#rows) {
      if (wanted.has(entry)) continue;
      row.remove();
      this.#rows.delete(entry);
    }
    let next = this.#list.firstChild;
    for (const entry of entries) {
      const row = this.#rows.get(entry) ?? this.#newRow(entry);
      if (row === next) next = row.nextSibling;
      else this.#list.insertBefore(row, next);
    }
    this.#entries = entries;
    if (this.spot && !wanted.has(this.spot.entry)) this.spot = null;
    if (this.#place) this.#restore(this.#place);
  }

  /**
   * Scrolls to a place, even one so near the end that the lines after it do not fill the view.
   * @param {Place} place
   */
  put({ entry, y }) {
    const row = this.#rows.get(entry);
    if (!row || this.height === 0) {
      this.#place = { entry, y };
      return;
    }
    const top = row.offsetTop - TOP_PADDING - y;
    this.#list.style.minHeight = `${Math.max(top + this.height - TOP_PADDING, 0)}px`;
    this.element.scrollTop = top;
    this.#notePlace();
  }

  /** @param {number} pixels */
  scrollBy(pixels) {
    this.element.scrollTop += pixels;
    this.#notePlace();
  }

  /** @param {RegExp | null} pattern */
  highlight(pattern) {
    const old = this.pattern;
    this.point(null);
    this.pattern = pattern;
    this.#redraw(this.#entries.filter(({ text }) => [old, pattern].some((each) => each && text.search(each) >= 0)));
  }

  /**
   * Makes a spot stand out, and brings it to the middle if it is not in view.
   * @param {Spot | null} spot
   * @param {boolean} [always] whether to bring it there anyway
   */
  point(spot, always = false) {
    this.#light(false);
    this.spot = spot;
    this.#light(true);
    const target = spot && (this.#marksOf(spot)[0] ?? this.#rows.get(spot.entry));
    if (!target) return;
    const y = target.offsetTop - this.element.scrollTop;
    // The notes and the search box cover the edges.
    const clear = y > this.height / 6 && y < (this.height * 2) / 3;
    if (always || !clear)
      this.scrollBy(y - Math.floor(this.height / 2.5 / this.rowHeight) * this.rowHeight - TOP_PADDING);
  }

  /** @param {boolean} on */
  #light(on) {
    const row = this.spot && this.#rows.get(this.spot.entry);
    for (const element of row ? [row, ...this.#marksOf(this.spot)] : []) element.classList.toggle("current", on);
  }

  /**
   * @param {Spot | null} spot
   * @returns {HTMLElement[]}
   */
  #marksOf(spot) {
    const marks = spot && this.#rows.get(spot.entry)?.querySelectorAll(`[data-match="${spot.match}"]`);
    return /** @type {HTMLElement[]} */ ([...(marks ?? [])]);
  }

  /** @param {Entry} entry */
  #newRow(entry) {
    const row = document.createElement("div");
    drawLine(row, entry, matchesIn(entry, this.pattern));
    this.#rows.set(entry, row);
    return row;
  }

  /** @param {Entry[]} entries */
  #redraw(entries) {
    for (const entry of entries) {
      drawLine(/** @type {HTMLElement} */ (this.#rows.get(entry)), entry, matchesIn(entry, this.pattern));
    }
    this.#light(true);
  }

  /** @param {Place} place if its line has changed since, the one that is there now takes over */
  #restore({ entry, y }) {
    this.#place = null;
    this.#list.style.minHeight = "";
    const heir = this.#rows.has(entry) ? entry : this.#entries.find(({ offset }) => offset >= entry.offset);
    if (heir) this.put({ entry: heir, y });
  }

  #notePlace() {
    const entry = this.height > 0 && this.first;
    const row = entry && this.#rows.get(entry);
    if (entry && row) this.#place = { entry, y: row.offsetTop - TOP_PADDING - this.element.scrollTop };
  }

  /** @param {number} y from the top of the view */
  #entryAt(y) {
    const rows = /** @type {HTMLCollectionOf<HTMLElement>} */ (this.#list.children);
    let [low, high] = [0, rows.length - 1];
    while (low < high) {
      const middle = Math.ceil((low + high) / 2);
      if (rows[middle].offsetTop <= this.element.scrollTop + y) low = middle;
      else high = middle - 1;
    }
    return this.#entries[low];
  }
}

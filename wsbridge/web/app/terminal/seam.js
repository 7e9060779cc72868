import { LogWindow } from "../model/log-window.js";
import { lineStart, markRow, unbrokenFrom } from "./lines.js";
import { landmarkAt, locate } from "./locate.js";

/** @import { IMarker } from "@xterm/xterm" */
/** @import { Entry } from "../model/log.js" */
/** @import { Landmark } from "./locate.js" */
/** @import { Reader } from "./reader.js" */
/** @import { Screen } from "./screen.js" */

/** @typedef {{landmark: Landmark, top: number}} Sight what a terminal showed, from row `top` down */

/**
 * Where a terminal's scrollback ends, or has skipped lines, and its log goes on. A scrollback is bounded,
 * so the reader takes over there, with the same lines in the same place.
 */
export class Seam {
  #screen;
  #reader;
  #shownOffset;
  /** @type {{signal: AbortSignal, pixels: number} | null} a takeover, and the scrolling that waits for it */
  #crossing = null;
  /** The terminal's offset when the log last proved to have nothing older. */
  #completeAt = -1;
  /** @type {IMarker | null} the top line of a view that is scrolled back */
  #watched = null;
  /** How many of that line's rows are above the view. */
  #rowsAbove = 0;

  /**
   * @param {Screen} screen
   * @param {Reader} reader
   * @param {() => number} shownOffset how much of the session's output the terminal has
   */
  constructor(screen, reader, shownOffset) {
    this.#screen = screen;
    this.#reader = reader;
    this.#shownOffset = shownOffset;
    screen.terminal.onRender(() => this.#watch());
  }

  get #buffer() {
    return this.#screen.terminal.buffer.normal;
  }

  /**
   * Takes scrolling that the terminal has no lines for, and reports whether it has.
   * @param {number} pixels
   */
  scroll(pixels) {
    if (this.#reader.open) this.#reader.scrollBy(pixels);
    else if (this.#crossing?.signal.aborted === false) {
      this.#crossing.pixels = Math.max(this.#crossing.pixels + pixels, -this.#screen.element.clientHeight);
      if (this.#crossing.pixels > 0) this.#reader.stay();
    } else if (pixels < 0 && this.#reaches(pixels)) this.#cross(this.#sight(), pixels);
    else return false;
    return true;
  }

  /**
   * The offset from which the scrollback has every line.
   * @param {AbortSignal} signal
   */
  start(signal) {
    return locate(this.#reader.log, landmarkAt(this.#buffer, unbrokenFrom(this.#buffer), this.#shownOffset()), signal);
  }

  /**
   * The offset of the line at the top of the view, or Infinity if the view is at the end.
   * @param {AbortSignal} signal
   */
  async top(signal) {
    const { viewportY, baseY } = this.#buffer;
    return viewportY < baseY ? locate(this.#reader.log, this.#sight().landmark, signal) : Infinity;
  }

  /** Stops keeping the user's place, for when they have left it. */
  release() {
    const marker = this.#watched;
    this.#watched = null;
    marker?.dispose();
  }

  /** @param {number} pixels of a scroll upwards */
  #reaches(pixels) {
    const { terminal, element, cell } = this.#screen;
    const shown = this.#shownOffset();
    const panning = element.scrollTop >= 1;
    if (terminal.buffer.active.type !== "normal" || panning || shown === 0 || shown === this.#completeAt) return false;
    const { viewportY } = this.#buffer;
    const skip = this.#skipNearby();
    return viewportY === 0 || (skip > 0 && viewportY + pixels / cell.height < skip);
  }

  /** The row after the last skipped lines, unless that is below the view. */
  #skipNearby() {
    const row = unbrokenFrom(this.#buffer);
    return row < this.#buffer.viewportY + this.#screen.terminal.rows ? row : 0;
  }

  /** @returns {Sight} */
  #sight() {
    const { viewportY: top, baseY } = this.#buffer;
    // The first row of a scrollback may be the end of a line, with no sign of that.
    const row = Math.max(top, Math.min(baseY, 1), this.#skipNearby());
    return { landmark: landmarkAt(this.#buffer, row, this.#shownOffset()), top };
  }

  /** If new output pushes out the lines that the user is reading, the reader takes over and keeps them. */
  #watch() {
    const { terminal } = this.#screen;
    const { viewportY, baseY, type } = terminal.buffer.active;
    const reading = type === "normal" && viewportY < baseY && !this.#reader.open;
    if (reading && this.#watched?.line === viewportY - this.#rowsAbove) return;
    this.release();
    if (!reading || this.#reader.travelling) return;
    const [marker, sight] = [markRow(terminal, lineStart(this.#buffer, viewportY)), this.#sight()];
    [this.#watched, this.#rowsAbove] = [marker, viewportY - marker.line];
    marker.onDispose(() => this.#watched === marker && !this.#reader.travelling && this.#cross(sight, 0));
  }

  /**
   * Whether the terminal has all that the log has before a landmark.
   * @param {Entry[]} before
   * @param {Landmark} landmark
   */
  #holdsAll(before, { row }) {
    const { cols } = this.#screen.terminal;
    const rows = before.reduce((sum, { text }) => sum + Math.max(Math.ceil(text.length / cols), 1), 0);
    return rows <= row && !before.some(({ missing }) => missing);
  }

  /**
   * @param {Sight} sight
   * @param {number} pixels to scroll by afterwards
   */
  #cross({ landmark, top }, pixels) {
    const reader = this.#reader;
    reader.travel(async (signal) => {
      const crossing = { signal, pixels };
      this.#crossing = crossing;
      const offset = await locate(reader.log, landmark, signal);
      const window = await LogWindow.around(reader.log, offset, signal);
      const entry = window.at(offset);
      if (
        !entry ||
        (pixels < 0 &&
          window.atStart &&
          top === 0 &&
          this.#holdsAll(window.entries.slice(0, window.entries.indexOf(entry)), landmark))
      ) {
        this.#completeAt = landmark.end;
        return;
      }
      reader.show(window);
      reader.view.put({ entry, y: (landmark.row - top) * reader.view.rowHeight });
      reader.view.scrollBy(crossing.pixels);
    });
  }
}

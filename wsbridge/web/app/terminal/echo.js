import { Prediction } from "../model/prediction.js";
import { onSettings, settings } from "../model/settings.js";
import { EchoOverlay } from "./echo-overlay.js";

/** @import { IBufferCell, Terminal } from "@xterm/xterm" */
/** @import { Line } from "../model/prediction.js" */

/** Of a line that wraps, no more rows than this are read. */
const MAX_ROWS = 8;

/** Predictive echo: tells a Prediction what is typed and what the terminal shows, and has its guesses drawn. */
export class Echo {
  #terminal;
  #prediction = new Prediction();
  #overlay;
  #timer = 0;
  #stopFollowingSettings = onSettings(() => settings.predictEcho || this.reset());

  /** @param {Terminal} terminal */
  constructor(terminal) {
    this.#terminal = terminal;
    this.#overlay = new EchoOverlay(terminal);
    terminal.onWriteParsed(() => this.#prediction.waiting && this.#look());
    // The size, the font, the theme or the scroll position may have changed.
    terminal.onRender(() => this.#overlay.shown && this.#look());
  }

  /** @param {string} input that has just been sent */
  type(input) {
    if (!settings.predictEcho) return;
    this.#prediction.type(input, cursorLine(this.#terminal), performance.now());
    this.#draw();
  }

  /** Drops all guesses, and waits to see the line echo again. */
  reset() {
    this.#prediction.reset();
    this.#draw();
  }

  dispose() {
    this.#stopFollowingSettings();
    this.reset();
  }

  #look() {
    this.#prediction.see(cursorLine(this.#terminal), performance.now());
    this.#draw();
  }

  #draw() {
    const now = performance.now();
    const guess = this.#prediction.guess(now);
    this.#overlay.draw(guess);
    clearTimeout(this.#timer);
    if (guess) this.#timer = setTimeout(() => this.#draw(), Math.ceil(this.#prediction.deadline - now));
  }
}

/**
 * @param {Terminal} terminal
 * @returns {Line}
 */
function cursorLine({ buffer: { active }, cols, modes }) {
  const { cursorX: x, baseY, cursorY } = active;
  const y = baseY + cursorY;
  const row = active.getLine(y);
  let before = row?.translateToString(false, 0, x) ?? "";
  for (let above = y - 1; above > y - MAX_ROWS && active.getLine(above + 1)?.isWrapped; above--) {
    before = (active.getLine(above)?.translateToString() ?? "") + before;
  }
  return {
    before,
    after: row?.translateToString(true, x).trimEnd() ?? "",
    x,
    cols,
    inkBefore: inkOf(row?.getCell(x - 1)),
    inkAfter: inkOf(row?.getCell(x)),
    // The alternate screen is no sign of one: it may be tmux's, with sudo in it.
    editor: modes.bracketedPasteMode,
  };
}

/** @param {IBufferCell} [cell] */
const inkOf = (cell) => (cell ? 2 * cell.getFgColor() + (cell.isDim() ? 1 : 0) : 0);

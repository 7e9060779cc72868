import { hexColor } from "../model/ansi.js";
import { widthOf } from "../model/prediction.js";
import { currentTheme } from "../model/settings.js";
import { styleOf } from "./pen-style.js";
import { themes } from "./themes.js";

/** @import { IBufferCell, Terminal } from "@xterm/xterm" */
/** @import { Pen } from "../model/ansi.js" */
/** @import { Guess } from "../model/prediction.js" */

const graphemes = new Intl.Segmenter();

/** Draws a guess in front of the cursor's row. The terminal never has it, so nothing that reads the terminal does. */
export class EchoOverlay {
  #terminal;
  #element = Object.assign(document.createElement("div"), { className: "echo-overlay", ariaHidden: "true" });

  /** @param {Terminal} terminal */
  constructor(terminal) {
    this.#terminal = terminal;
  }

  get shown() {
    return this.#element.isConnected;
  }

  /** @param {Guess | null} guess */
  draw(guess) {
    const element = this.#element;
    if (!guess) return element.remove();
    const { cols, rows, buffer, options } = this.#terminal;
    const { cursorX, cursorY, baseY, viewportY } = buffer.active;
    const y = baseY + cursorY - viewportY;
    const row = buffer.active.getLine(baseY + cursorY);
    // A wide character's colours are in both of its cells.
    const pen = penOf(row?.getCell(Math.max(cursorX - 1, 0)));
    if (y >= rows || pen.hidden) return element.remove();

    const { foreground, background, cursor } = themes[currentTheme()];
    const width = guess.to - guess.from;
    element.style.cssText = `
      left: ${percent(guess.from, cols)}; width: ${percent(width, cols)};
      top: ${percent(y, rows)}; height: ${percent(1, rows)};
      font: ${options.fontSize}px ${options.fontFamily}; --cells: ${width}; --cursor: ${cursor};
      color: ${foreground}; background: ${background}; ${styleOf(pen, currentTheme())}`;
    element.replaceChildren(cells("predicted-echo", guess.typed), cells("echo-cursor", ""), cells("", guess.pushed));
    if (!this.shown) this.#terminal.element?.querySelector(".xterm-screen")?.append(element);
  }
}

/**
 * Text with each character in a box of its cells' width, which a font's own may not be.
 * @param {string} className
 * @param {string} text
 */
function cells(className, text) {
  const span = Object.assign(document.createElement("span"), { className });
  for (const { segment } of graphemes.segment(text)) {
    const box = span.appendChild(document.createElement("span"));
    box.textContent = segment;
    box.style.setProperty("--width", String(Math.min(widthOf(segment), 2)));
  }
  return span;
}

/**
 * @param {IBufferCell} [cell]
 * @returns {Pen}
 */
function penOf(cell) {
  if (!cell) return {};
  const color = (/** @type {number} */ value, /** @type {boolean} */ rgb) =>
    rgb ? hexColor([value >> 16, value >> 8, value]) : value;
  return {
    foreground: cell.isFgDefault() ? undefined : color(cell.getFgColor(), cell.isFgRGB()),
    background: cell.isBgDefault() ? undefined : color(cell.getBgColor(), cell.isBgRGB()),
    bold: Boolean(cell.isBold()),
    inverse: Boolean(cell.isInverse()),
    hidden: Boolean(cell.isInvisible()),
  };
}

/**
 * @param {number} part
 * @param {number} whole
 */
const percent = (part, whole) => `${(100 * part) / whole}%`;

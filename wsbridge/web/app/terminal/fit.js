// How many cells fit in a box, and which font makes a given number fit.

/** @import { Size } from "../net/types.js" */

/** @typedef {{width: number, height: number}} Box in CSS pixels */

export const FONT_FAMILY =
  'ui-monospace, "SF Mono", Menlo, "Cascadia Mono", Consolas, "DejaVu Sans Mono", "Liberation Mono", monospace';

/** Text is not shrunk below this to fit another viewer's size; the pane pans instead. */
const SMALLEST_FIT = 6;
const FIT_STEP = 0.5;

/** A pane with less room than this pans: no program can use fewer cells, and each row of history would wrap. */
const MIN_COLS = 20;
const MIN_ROWS = 5;

// The server's limits.
const MAX_COLS = 1000;
const MAX_ROWS = 500;

/** Room taken by the padding and the scroll bar; pane.css agrees. */
const MARGIN = { width: 18, height: 6 };

const ruler = /** @type {CanvasRenderingContext2D} */ (document.createElement("canvas").getContext("2d"));

/**
 * A cell's size, as xterm.js works it out. Asking xterm.js would tell us only
 * about the font in use, which is not the user's while the pane is scaled.
 * @param {number} fontSize
 * @param {boolean} webgl that renderer uses whole device pixels
 * @returns {Box}
 */
export function cellSize(fontSize, webgl) {
  ruler.font = `${fontSize}px ${FONT_FAMILY}`;
  const { width, fontBoundingBoxAscent, fontBoundingBoxDescent } = ruler.measureText("W");
  return {
    width: webgl ? Math.floor(width * devicePixelRatio) / devicePixelRatio : width,
    height: Math.ceil((fontBoundingBoxAscent + fontBoundingBoxDescent) * devicePixelRatio) / devicePixelRatio,
  };
}

/**
 * @param {Box} box
 * @param {Box} cell
 * @returns {Size}
 */
export function cellsIn(box, cell) {
  return {
    cols: Math.min(Math.max(Math.floor((box.width - MARGIN.width) / cell.width), MIN_COLS), MAX_COLS),
    rows: Math.min(Math.max(Math.floor((box.height - MARGIN.height) / cell.height), MIN_ROWS), MAX_ROWS),
  };
}

/**
 * How to lay out ordinary text in an element so that it falls where a terminal's would.
 * @param {HTMLElement} element
 * @param {number} fontSize
 * @param {boolean} webgl
 */
export function textMetrics({ offsetWidth, offsetHeight }, fontSize, webgl) {
  const cell = cellSize(fontSize, webgl);
  const { cols } = cellsIn({ width: offsetWidth, height: offsetHeight }, cell);
  return { fontSize, cell, cols, spacing: cell.width - cellSize(fontSize, false).width };
}

/**
 * The largest font, up to `preferred`, at which a terminal of `size` fits in `box`.
 * @param {Size} size
 * @param {Box} box
 * @param {number} preferred
 * @param {boolean} webgl
 */
export function fontToFit(size, box, preferred, webgl) {
  let fontSize = preferred;
  for (; fontSize > SMALLEST_FIT; fontSize -= FIT_STEP) {
    const { cols, rows } = cellsIn(box, cellSize(fontSize, webgl));
    if (cols >= size.cols && rows >= size.rows) break;
  }
  return fontSize;
}

/**
 * The room that the smallest terminal takes.
 * @param {number} fontSize
 * @returns {Box}
 */
export function leastBox(fontSize) {
  const { width, height } = cellSize(fontSize, false);
  return { width: Math.ceil(MIN_COLS * width) + MARGIN.width, height: Math.ceil(MIN_ROWS * height) + MARGIN.height };
}

/**
 * @param {Size} a
 * @param {Size} b
 */
export const sameSize = (a, b) => a.cols === b.cols && a.rows === b.rows;

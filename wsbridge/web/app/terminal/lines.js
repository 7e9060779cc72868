// A terminal's rows as lines of text: a line that wraps is still one line.

/** @import { IBuffer, Terminal } from "@xterm/xterm" */

/** @typedef {{x: number, y: number}} Cell y counts from the top of the scrollback */

/** After a flood, the server sends this dim line in place of many. */
export const SKIPPED = /^\[\d+ lines? skipped\]$/;

/**
 * The first row of the line that row `y` is part of.
 * @param {IBuffer} buffer
 * @param {number} y
 */
export function lineStart(buffer, y) {
  let start = y;
  while (start > 0 && buffer.getLine(start)?.isWrapped) start--;
  return start;
}

/**
 * The lines that have a row from `from` up to `to`, each with its first row.
 * @param {IBuffer} buffer
 */
export function* linesOf(buffer, from = 0, to = buffer.length) {
  for (let y = lineStart(buffer, from); y < to; ) {
    const line = { y, text: "" };
    do line.text += rowText(buffer, y++);
    while (y < buffer.length && buffer.getLine(y)?.isWrapped);
    yield line;
  }
}

/**
 * The row from which no line has been skipped.
 * @param {IBuffer} buffer
 */
export function unbrokenFrom(buffer) {
  const cell = buffer.getNullCell();
  for (let y = buffer.length - 1; y >= 0; y--) {
    if (buffer.getLine(y)?.getCell(0, cell)?.getChars() !== "[" || !cell.isDim()) continue;
    const [{ text }] = linesOf(buffer, y, y + 1);
    if (SKIPPED.test(text)) return cellOf(buffer, y, text.length - 1).y + 1;
  }
  return 0;
}

/**
 * Where a character of a line is. Wide and combined characters keep this from being arithmetic.
 * @param {IBuffer} buffer
 * @param {number} start the line's first row
 * @param {number} offset in its text; for the text's length, the cell after the last
 * @returns {Cell}
 */
export function cellOf(buffer, start, offset) {
  let [x, y, left] = [0, start, offset];
  while (y + 1 < buffer.length && buffer.getLine(y + 1)?.isWrapped && left >= rowText(buffer, y).length) {
    left -= rowText(buffer, y++).length;
  }
  const row = buffer.getLine(y);
  while (left > 0) {
    const cell = row?.getCell(x);
    left -= cell?.getChars().length || 1;
    x += cell?.getWidth() || 1;
  }
  return { x, y };
}

/**
 * The run of characters other than spaces at a cell, or if there is none, that cell.
 * @param {IBuffer} buffer
 * @param {Cell} at
 * @returns {[Cell, Cell]} its first cell, and the one after its last
 */
export function wordAt(buffer, at) {
  for (const { y, text } of linesOf(buffer, at.y, at.y + 1)) {
    for (const { index, 0: word } of text.matchAll(/\S+/g)) {
      const [from, to] = [cellOf(buffer, y, index), cellOf(buffer, y, index + word.length)];
      if (byPosition(from, at) <= 0 && byPosition(at, to) < 0) return [from, to];
    }
  }
  return [at, { ...at, x: at.x + 1 }];
}

/**
 * @param {Cell} a
 * @param {Cell} b
 */
export const byPosition = (a, b) => a.y - b.y || a.x - b.x;

/**
 * @param {Terminal} terminal
 * @param {Cell} from
 * @param {Cell} to the cell after the last
 */
export function select(terminal, from, to) {
  terminal.select(from.x, from.y, (to.y - from.y) * terminal.cols + to.x - from.x);
}

/**
 * A marker, which stays with its row as rows before it come and go.
 * @param {Terminal} terminal
 * @param {number} y
 */
export function markRow(terminal, y) {
  const { baseY, cursorY } = terminal.buffer.active;
  return terminal.registerMarker(y - baseY - cursorY);
}

/**
 * @param {IBuffer} buffer
 * @param {number} y
 */
function rowText(buffer, y) {
  const next = y + 1 < buffer.length ? buffer.getLine(y + 1) : undefined;
  // A wide character that did not fit leaves an empty cell behind.
  const filled = next?.isWrapped && next.getCell(0)?.getWidth() !== 2;
  return buffer.getLine(y)?.translateToString(!filled) ?? "";
}

// Where in the log a terminal's lines are. A terminal knows no offsets, and lacks the lines that were
// cleared or skipped, so its lines are counted from the end and then recognised by their text.

import { linesOf, SKIPPED, unbrokenFrom } from "./lines.js";

/** @import { IBuffer } from "@xterm/xterm" */
/** @import { Entry, Log } from "../model/log.js" */

/**
 * @typedef {object} Landmark
 * @property {string[]} lines the start of each of a few
 * @property {number} row the one on which the first of them begins
 * @property {number} count how many lines there are from that one to the end
 * @property {boolean} broken whether some of those were skipped, so that the count is of no use
 * @property {number} end the offset that the terminal had reached
 */

const LINES = 24;
const CHARACTERS = 200;
/** How many lines to either side of the count are looked at. */
const SLACK = 300;
/** Looking stops after this many characters. */
const MAX_READ = 16_000_000;

/**
 * Describes the lines that begin at or after a row.
 * @param {IBuffer} buffer
 * @param {number} top
 * @param {number} end
 * @returns {Landmark}
 */
export function landmarkAt(buffer, top, end) {
  let bottom = buffer.length;
  while (bottom > top + 1 && !buffer.getLine(bottom - 1)?.translateToString(true)) bottom--;
  const starts = [];
  for (let y = top; y < bottom; y++) if (!buffer.getLine(y)?.isWrapped) starts.push(y);
  const row = starts[0] ?? bottom;
  const lines = starts.length > 0 ? Array.from(linesOf(buffer, row, starts[LINES] ?? bottom), gistOf) : [];
  const skip = lines.findIndex((gist) => SKIPPED.test(gist));
  if (skip >= 0) lines.length = skip;
  return { lines, row, count: starts.length, broken: row < unbrokenFrom(buffer), end };
}

/**
 * The offset of a landmark's first line. If its text is not found, that of the line that the count leads to, or 0.
 * @param {Log} log
 * @param {Landmark} landmark
 * @param {AbortSignal} signal
 */
export async function locate(log, landmark, signal) {
  const { lines, count, broken, end } = landmark;
  if (count === 0 || end === 0) return end;
  const counted = broken ? { sure: false, offset: 0 } : await lookNearCount(log, landmark, signal);
  if (counted.sure) return counted.offset;
  const longest = lines.reduce((best, gist) => (gist.length > best.length ? gist : best), "");
  const whole = longest.length < CHARACTERS / 2;
  const hit = longest && (await log.findLine(longest, whole, end, signal));
  if (!hit) return counted.offset;
  return lines[0] === longest ? hit.offset : log.rewind(hit.offset, lines.indexOf(longest), signal);
}

/**
 * @param {Log} log
 * @param {Landmark} landmark
 * @param {AbortSignal} signal
 */
async function lookNearCount(log, { lines, count, end }, signal) {
  const head = 2 * SLACK + LINES;
  /** @type {{offset: number, gist: string}[]} */
  const seen = [];
  let read = 0;
  await log.scan({ until: end, tail: count + SLACK, head }, signal, (entry, size) => {
    seen.push({ offset: entry.offset, gist: gistOf(entry) });
    read += size;
    return read < MAX_READ;
  });
  const expected = seen.length < head && read < MAX_READ ? Math.max(seen.length - count, 0) : SLACK;
  const scores = seen.map((_, at) => lines.filter((gist, i) => gist && gist === seen[at + i]?.gist).length);
  const best = Math.max(...scores, 0);
  const sure = best * 2 >= lines.filter(Boolean).length;
  const candidates = [...scores.keys()].filter((at) => !sure || scores[at] === best);
  const [nearest] = candidates.sort((a, b) => Math.abs(a - expected) - Math.abs(b - expected));
  return { sure, offset: seen[nearest]?.offset ?? 0 };
}

/** @param {Pick<Entry, "text">} line */
const gistOf = ({ text }) => text.slice(0, CHARACTERS).trimEnd();

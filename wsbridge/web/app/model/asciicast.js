// Reads recordings: https://docs.asciinema.org/manual/asciicast/v2/

/** @import { Size } from "../net/types.js" */

/** @typedef {{time: number, output: string} | {time: number, size: Size}} CastEvent */
/** @typedef {{size: Size, events: CastEvent[], duration: number}} Cast */

/** Longer pauses are cut to this many seconds, since a session is mostly idle. */
const MAX_PAUSE = 2;

/**
 * @param {string} text
 * @returns {Cast}
 */
export function parseCast(text) {
  const [header, ...lines] = text.split("\n").flatMap(parseLine);
  if (header?.version !== 2) throw new Error("The recording is not in asciicast v2 format.");
  /** @type {CastEvent[]} */
  const events = [];
  let time = 0;
  let previous = 0;
  for (const [recorded, code, data] of lines) {
    time += Math.min(Math.max(recorded - previous, 0), MAX_PAUSE);
    previous = recorded;
    if (code === "o") events.push({ time, output: data });
    if (code === "r") {
      const [cols, rows] = data.split("x").map(Number);
      events.push({ time, size: { cols, rows } });
    }
  }
  return { size: { cols: header.width, rows: header.height }, events, duration: time };
}

/**
 * @param {string} line
 * @param {number} index
 */
function parseLine(line, index) {
  try {
    return line.trim() ? [JSON.parse(line)] : [];
  } catch {
    throw new Error(`Line ${index + 1} of the recording is damaged.`);
  }
}

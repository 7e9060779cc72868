/** @import { Entry, Log } from "./log.js" */

const PIECE = 400;
/** A window is trimmed to this many entries, and to this many characters. */
export const MAX_ENTRIES = 3000;
const MAX_CHARACTERS = 2_000_000;
/** The lines on a program's screen can still change, so this many of the last are read again with what follows. */
const UNSETTLED = 100;

/** Consecutive entries of a log. It grows at one end and is trimmed at the other, so its size is bounded. */
export class LogWindow {
  /** @type {Entry[]} */
  entries = [];
  atStart = false;
  /** Whether it had the log's last line when it last looked. */
  atEnd = false;

  #log;

  /** @param {Log} log */
  constructor(log) {
    this.#log = log;
  }

  /**
   * @param {Log} log
   * @param {number} offset Infinity for the end
   * @param {AbortSignal} signal
   */
  static async around(log, offset, signal) {
    const window = new LogWindow(log);
    if (offset === Infinity) {
      const { entries, all } = await log.before(undefined, PIECE, signal);
      return Object.assign(window, { entries, atStart: all, atEnd: true });
    }
    // It is read in one piece, since the server would cut a line in two at an offset within it.
    for (let lead = PIECE / 2; ; lead = Math.ceil(Math.min(lead, window.entries.length) / 4)) {
      const since = await log.rewind(offset, lead, signal);
      const { entries, all } = await log.after(since, { count: PIECE, least: 2 }, signal);
      Object.assign(window, { entries, atStart: since === 0, atEnd: all });
      if (all || lead === 1 || entries[entries.length - 1].offset >= offset) return window;
    }
  }

  get full() {
    return this.entries.length >= MAX_ENTRIES || this.#characters >= MAX_CHARACTERS;
  }

  get #characters() {
    return this.entries.reduce((sum, { line }) => sum + line.length, 0);
  }

  /**
   * The entry that holds an offset: the first that begins there, or else the last that begins before.
   * @param {number} offset
   * @returns {Entry | undefined}
   */
  at(offset) {
    const { entries } = this;
    return entries.find((e) => e.offset === offset) ?? entries.findLast((e) => e.offset < offset) ?? entries[0];
  }

  /**
   * Adds the piece before the first entry.
   * @param {AbortSignal} signal
   */
  async older(signal) {
    const { entries, all } = await this.#log.before(this.entries[0].offset, PIECE, signal);
    this.entries = joined(entries, this.entries);
    this.atStart = all;
  }

  /**
   * Adds the piece after the last entry.
   * @param {AbortSignal} signal
   * @returns {Promise<number>} by how many entries it has grown
   */
  async newer(signal) {
    const { length } = this.entries;
    const offset = this.entries[Math.max(length - (this.atEnd ? UNSETTLED : 1), 0)]?.offset ?? 0;
    const kept = this.entries.filter((entry) => entry.offset < offset);
    const again = this.entries.slice(kept.length);
    const wanted = { count: PIECE + again.length, least: again.length + 1 };
    const { entries, all } = await this.#log.after(offset, wanted, signal);
    // An entry that is unchanged stays the same object, and so keeps its element, its colours and its selection.
    const renewed = entries.map((entry, i) => (again[i] && same(again[i], entry) ? again[i] : entry));
    this.entries = joined(kept, renewed);
    this.atEnd = all;
    return this.entries.length - length;
  }

  /**
   * Drops entries from one end until the rest are within the limits, or `keep` is reached.
   * @param {"start" | "end"} side
   * @param {Entry | undefined} keep
   */
  trim(side, keep) {
    const order = side === "start" ? this.entries : this.entries.toReversed();
    let characters = this.#characters;
    let dropped = 0;
    const over = () => order.length - dropped > MAX_ENTRIES || characters > MAX_CHARACTERS;
    while (over() && order[dropped] !== keep && dropped < order.length - 1) characters -= order[dropped++].line.length;
    if (dropped === 0) return;
    this.entries = side === "start" ? this.entries.slice(dropped) : this.entries.slice(0, -dropped);
    this[side === "start" ? "atStart" : "atEnd"] = false;
  }
}

/**
 * @param {Entry} a
 * @param {Entry} b
 */
const same = (a, b) => a.offset === b.offset && a.text === b.text && a.missing === b.missing;

/**
 * Two pieces as one. A gap that reaches into both is told once.
 * @param {Entry[]} first
 * @param {Entry[]} second
 */
function joined(first, second) {
  const [before, after] = [first.at(-1), second.at(0)];
  if (!before?.missing || !after?.missing) return [...first, ...second];
  const missing = Math.max(after.offset + after.missing - before.offset, before.missing);
  return [...first.slice(0, -1), { ...before, missing }, ...second.slice(1)];
}

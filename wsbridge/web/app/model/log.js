import { readJSONLines } from "../net/json-lines.js";
import { plainText } from "./ansi.js";
import { quoted } from "./excerpt.js";

/** @import { Connection } from "../net/connection.js" */
/** @import { Hit, ShellCommand } from "../net/types.js" */

/**
 * @typedef {object} Entry a line of a log, or a gap in it
 * @property {number} offset where it begins. Neighbours may share one
 * @property {string} line with its colours
 * @property {string} text
 * @property {string} [time]
 * @property {number} [missing] for a gap, how many bytes are gone
 */

/** @typedef {{entries: Entry[], all: boolean, cut?: boolean}} Piece `all` if the range has no more; `cut` if too long */
/** @typedef {{since?: number, until?: number, tail?: number, head?: number}} Range */
/** @typedef {{query: string, matchCase: boolean}} Query */

/** A piece ends with the line that takes it past this many characters of JSON. */
const PIECE_SIZE = 512 * 1024;
/** How many lines with one offset a search looks past. */
const MAX_SHARING = 100;
const MAX_COMMANDS = 5000;
/** In characters. */
const MAX_OUTPUT = 16_000_000;

/** All that one session has printed, which stays on the server and is asked for a piece at a time. */
export class Log {
  #connection;
  #id;

  /**
   * @param {Connection} connection
   * @param {() => string} id a session that is being started has none yet
   */
  constructor(connection, id) {
    this.#connection = connection;
    this.#id = id;
  }

  /**
   * The first entries at or after an offset: `count`, or fewer if they are long, but at least `least`.
   * @param {number} since
   * @param {{count: number, least: number}} wanted
   * @param {AbortSignal} signal
   */
  after(since, { count, least }, signal) {
    return this.#piece({ since, head: count }, count, least, signal);
  }

  /**
   * The last entries before an offset: about `count`, or fewer if they are long.
   * @param {number | undefined} until undefined for the end
   * @param {number} count
   * @param {AbortSignal} signal
   * @returns {Promise<Piece>}
   */
  async before(until, count, signal) {
    const { entries, all, cut } = await this.#piece({ until, tail: count }, count, 1, signal);
    if (all) return { entries, all };
    // They come oldest first, so a piece that was cut short lacks the nearest.
    if (cut) return this.before(until, Math.max(entries.length >> 1, 1), signal);
    // The first may share its offset with lines before it, which the next piece would then miss.
    const whole = entries.filter(({ offset }) => offset > entries[0].offset);
    return { entries: whole.length > 0 ? whole : entries, all };
  }

  /**
   * The offset of the line that is `count` before another offset, or failing that of the first.
   * @param {number} until
   * @param {number} count
   * @param {AbortSignal} signal
   */
  async rewind(until, count, signal) {
    let found = 0;
    await this.scan({ until, tail: count, head: 1 }, signal, ({ offset }) => {
      found = offset;
      return true;
    });
    return found;
  }

  /**
   * Hands over the entries of a range, with no colours, for as long as `take` returns true.
   * @param {Range} range
   * @param {AbortSignal} signal
   * @param {(entry: Entry, size: number) => boolean} take
   */
  scan(range, signal, take) {
    return this.#read(flagsOf(range), signal, take);
  }

  /**
   * The newest line that holds some text, or the nearest such before or after the line at an offset.
   * @param {Query} query
   * @param {{before?: number, after?: number}} where
   * @param {AbortSignal} signal
   * @returns {Promise<Hit | undefined>}
   */
  find({ query, matchCase }, { before, after }, signal) {
    const range = after === undefined ? flagsOf({ until: before }) : [`--since=${after}`, "--oldest-first"];
    return this.#firstHit(["-F", ...(matchCase ? [] : ["-i"]), ...range], query, signal, after);
  }

  /**
   * The last line before an offset that begins with some text.
   * @param {string} text
   * @param {boolean} whole whether that is all of it
   * @param {number} until
   * @param {AbortSignal} signal
   */
  findLine(text, whole, until, signal) {
    return this.#firstHit(flagsOf({ until }), `^${quoted(text)}${whole ? "$" : ""}`, signal);
  }

  /** @returns {Promise<ShellCommand[]>} oldest first */
  async commands() {
    /** @type {ShellCommand[]} */
    const told = (await this.#connection.json("commands", this.#id(), `--tail=${MAX_COMMANDS}`)) ?? [];
    // Field by field, since a host may answer with anything.
    return told.slice(-MAX_COMMANDS).map(({ command, cwd, started_at, seconds, exit_code, since, until }) => ({
      command: String(command),
      cwd: String(cwd),
      started_at: String(started_at),
      seconds: Number(seconds),
      exit_code: exit_code === null ? null : Number(exit_code),
      since: Number(since),
      until: Number(until ?? 0),
    }));
  }

  /** @param {ShellCommand} command */
  async outputOf({ since, until }) {
    if (since === until) return "";
    /** @type {string[]} */
    const lines = [];
    let size = 0;
    await this.scan({ since, until: until || undefined }, new AbortController().signal, ({ text, missing }) => {
      size += text.length + 1;
      if (size > MAX_OUTPUT) throw new Error("Not copied: it printed more than 16 MB. Download the log instead.");
      lines.push(missing ? `[${missing} bytes are gone]` : text);
      return true;
    });
    return lines.join("\n");
  }

  /**
   * @param {() => void} use called now if the server can be asked, and each time that it can again
   * @returns {() => void} stops the calls
   */
  whenReachable(use) {
    return this.#connection.whenOpen(use);
  }

  /**
   * @param {string[]} flags
   * @param {string} pattern
   * @param {AbortSignal} signal
   * @param {number} [ignored] an offset whose lines do not count
   */
  async #firstHit(flags, pattern, signal, ignored) {
    const args = ["search", ...flags, `--max=${ignored === undefined ? 1 : MAX_SHARING}`, "--json"];
    /** @type {Hit | undefined} */
    let found;
    await readJSONLines(this.#connection, [...args, "--", pattern, this.#id()], signal, (hit) => {
      if (hit.offset !== ignored) found = hit;
      return !found;
    });
    return found;
  }

  /**
   * @param {Range} range
   * @param {number} count
   * @param {number} least
   * @param {AbortSignal} signal
   * @returns {Promise<Piece>}
   */
  async #piece(range, count, least, signal) {
    /** @type {Entry[]} */
    const entries = [];
    let room = PIECE_SIZE;
    let wanted = true;
    await this.#read(["--ansi", ...flagsOf(range)], signal, (entry, size) => {
      room -= size;
      wanted = entries.push(entry) < least || room > 0;
      return wanted;
    });
    // The server counts neighbouring gaps one by one, and tells of them as one.
    const countable = entries.length === 1 || !entries.some(({ missing }) => missing);
    return { entries, all: wanted && countable && entries.length < count, cut: !wanted && entries.length < count };
  }

  /**
   * @param {string[]} flags
   * @param {AbortSignal} signal
   * @param {(entry: Entry, size: number) => boolean} take
   */
  #read(flags, signal, take) {
    const args = ["logs", this.#id(), "--json", ...flags];
    return readJSONLines(this.#connection, args, signal, ({ gap, line, offset, time }, size) => {
      if (gap) return take({ offset: gap.from, line: "", text: "", missing: gap.to - gap.from }, size);
      return take({ offset: Number(offset), line, text: plainText(line), time: time && String(time) }, size);
    });
  }
}

/** @param {Range} range */
const flagsOf = (range) =>
  Object.entries(range).flatMap(([name, value]) => (value === undefined ? [] : [`--${name}=${value}`]));

import { readJSONLines } from "../net/json-lines.js";
import { excerptOf } from "./excerpt.js";
import { messageOf } from "./notices.js";
import { redraw, redrawSoon } from "./redraw.js";

/** @import { Connection } from "../net/connection.js" */
/** @import { Hit } from "../net/types.js" */
/** @import { Excerpt, Pattern } from "./excerpt.js" */

/** @typedef {Excerpt & {id: string, offset: number, time: string}} Result */
/** @typedef {{id: string, name: string, results: Result[], more: boolean}} Group one session's, newest first */

/** How many lines of one session are shown at first, and how many more on request. */
const FIRST = 20;
const FURTHER = 100;
export const MAX_RESULTS = 1000;
/** A search begins once typing has paused for this many milliseconds. */
const TYPING_PAUSE = 200;

/** A search of every session that the user may see. It outlasts its dialog, so that the next hit is at hand. */
export class SearchAll {
  /** @type {Required<Pattern>} */
  pattern = { query: "", matchCase: false, regex: false };
  /** @type {Group[]} */
  groups = [];
  busy = false;
  problem = "";
  /** Which row the keyboard is on. */
  active = 0;
  /** When the results were found, if they are left from an earlier visit. */
  asOf = "";

  #connection;
  #listSessions;
  #running = new AbortController();
  #timer = 0;
  /** When the last search came to its end, or "". */
  #completed = "";

  /**
   * @param {Connection} connection
   * @param {() => Promise<string[]>} listSessions the ids of all that can be searched
   */
  constructor(connection, listSessions) {
    this.#connection = connection;
    this.#listSessions = listSessions;
  }

  get count() {
    return this.groups.reduce((sum, { results }) => sum + results.length, 0);
  }

  /** @param {Partial<Pattern>} changes with none, it searches again */
  change(changes) {
    this.stop();
    this.pattern = { ...this.pattern, ...changes };
    [this.groups, this.problem, this.active, this.asOf, this.#completed] = [[], "", 0, "", ""];
    this.busy = this.pattern.query !== "";
    if (this.busy) this.#timer = setTimeout(() => this.#run((signal) => this.#searchAll(signal)), TYPING_PAUSE);
    redraw();
  }

  /** @param {Group} group */
  more(group) {
    if (this.busy) return;
    const limit = group.results.length + FURTHER;
    const until = `--until=${group.results.at(-1)?.offset}`;
    return this.#run(async (signal) => {
      group.more = (await this.#search([until], [group.id], limit, signal)) || this.count >= MAX_RESULTS;
    });
  }

  /** Searches again, unless there is a whole list of results to go on through. */
  resume() {
    if (this.busy) return;
    if (!this.#completed || this.count === 0) return this.change({});
    this.asOf = this.#completed;
    redraw();
  }

  /** @param {string} id a session that has been erased */
  forget(id) {
    this.groups = this.groups.filter((group) => group.id !== id);
    this.active = 0;
  }

  stop() {
    clearTimeout(this.#timer);
    this.#running.abort();
    this.busy = false;
  }

  /** @param {(signal: AbortSignal) => Promise<void>} search */
  async #run(search) {
    this.#running = new AbortController();
    const { signal } = this.#running;
    this.busy = true;
    redraw();
    const problem = await search(signal).then(() => "", messageOf);
    if (signal.aborted) return;
    [this.busy, this.problem] = [false, problem];
    redraw();
  }

  /**
   * A session with more than its share of hits would crowd out the rest, so the search starts again without it.
   * @param {AbortSignal} signal
   */
  async #searchAll(signal) {
    let crowded = await this.#search([], [], FIRST, signal);
    while (crowded && this.count < MAX_RESULTS) {
      const rest = (await this.#listSessions()).filter((id) => !this.groups.some((group) => group.id === id));
      crowded = rest.length > 0 && (await this.#search([], rest, FIRST, signal));
    }
    if (!signal.aborted) this.#completed = new Date().toISOString();
  }

  /**
   * @param {string[]} flags
   * @param {string[]} ids none for all
   * @param {number} limit for one session
   * @param {AbortSignal} signal
   * @returns {Promise<boolean>} whether it stopped at a session with more than that
   */
  async #search(flags, ids, limit, signal) {
    const { query, matchCase, regex } = this.pattern;
    const args = ["search", ...flags, ...(regex ? [] : ["-F"]), ...(matchCase ? [] : ["-i"]), "--json", "--", query];
    let crowded = false;
    await readJSONLines(this.#connection, [...args, ...ids], signal, (/** @type {Hit} */ hit) => {
      const { id, line, offset, time } = hit;
      const group = this.#groupOf(hit);
      crowded = group.results.length >= limit;
      if (crowded) group.more = true;
      else group.results.push({ id, offset, time, ...excerptOf(line, this.pattern) });
      redrawSoon();
      return !crowded && this.count < MAX_RESULTS;
    });
    return crowded;
  }

  /** @param {Hit} hit */
  #groupOf({ id, name }) {
    const group = this.groups.find((each) => each.id === id) ?? { id, name, results: [], more: false };
    if (!this.groups.includes(group)) this.groups.push(group);
    return group;
  }
}

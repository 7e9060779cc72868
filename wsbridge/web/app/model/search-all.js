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
  /** Which hosts it could not search, in the server's words. */
  lacking = "";
  /** Which row the keyboard is on. */
  active = 0;
  /** When the results were found, if they are left from an earlier visit. */
  asOf = "";

  #connection;
  #running = new AbortController();
  #timer = 0;
  /** When the last search came to its end, or "". */
  #completed = "";

  /** @param {Connection} connection */
  constructor(connection) {
    this.#connection = connection;
  }

  get count() {
    return this.groups.reduce((sum, { results }) => sum + results.length, 0);
  }

  /** @param {Partial<Pattern>} changes with none, it searches again */
  change(changes) {
    this.stop();
    this.pattern = { ...this.pattern, ...changes };
    [this.groups, this.active] = [[], 0];
    this.problem = this.lacking = this.asOf = this.#completed = "";
    this.busy = this.pattern.query !== "";
    if (this.busy) this.#timer = setTimeout(() => this.#run((signal) => this.#searchAll(signal)), TYPING_PAUSE);
    redraw();
  }

  /** @param {Group} group */
  more(group) {
    if (this.busy) return;
    const limit = group.results.length + FURTHER;
    const flags = [`--until=${group.results.at(-1)?.offset}`, `--max=${FURTHER + 1}`];
    return this.#run(async (signal) => {
      const { cut } = await this.#search(flags, [group.id], limit, signal);
      group.more = cut || this.count >= MAX_RESULTS;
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

  /** @param {AbortSignal} signal */
  async #searchAll(signal) {
    const { warning } = await this.#search([`--max-each=${FIRST + 1}`], [], FIRST, signal);
    this.lacking = warning;
    this.#completed = new Date().toISOString();
  }

  /**
   * @param {string[]} flags they ask for one hit more than the limit, which shows whether there are more
   * @param {string[]} ids none for all
   * @param {number} limit for one session
   * @param {AbortSignal} signal
   */
  async #search(flags, ids, limit, signal) {
    const { query, matchCase, regex } = this.pattern;
    const args = ["search", ...flags, ...(regex ? [] : ["-F"]), ...(matchCase ? [] : ["-i"]), "--json", "--", query];
    let cut = false;
    const warning = await readJSONLines(this.#connection, [...args, ...ids], signal, (/** @type {Hit} */ hit) => {
      const { id, line, offset, time } = hit;
      const group = this.#groupOf(hit);
      if (group.results.length >= limit) group.more = cut = true;
      else group.results.push({ id, offset, time, ...excerptOf(line, this.pattern) });
      redrawSoon();
      return this.count < MAX_RESULTS;
    });
    return { cut, warning };
  }

  /** @param {Hit} hit */
  #groupOf({ id, name }) {
    const group = this.groups.find((each) => each.id === id) ?? { id, name, results: [], more: false };
    if (!this.groups.includes(group)) this.groups.push(group);
    return group;
  }
}

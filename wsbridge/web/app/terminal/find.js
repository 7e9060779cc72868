import { literally } from "../model/excerpt.js";
import { redraw } from "../model/redraw.js";
import { matchesIn } from "./log-line.js";
import { MAX_MATCHES } from "./search.js";
import { Steps } from "./steps.js";

/** @import { Entry } from "../model/log.js" */
/** @import { Reader } from "./reader.js" */
/** @import { Seam } from "./seam.js" */
/** @import { Search } from "./search.js" */

/**
 * @typedef {object} Scrollback a live pane's, which is searched first
 * @property {Search} search
 * @property {Seam} seam
 * @property {() => number} shownOffset how much of the session's output it has
 */

/** The server is asked once typing has paused for this many milliseconds. */
const TYPING_PAUSE = 200;

/** A pane's Find: in the terminal's scrollback, and from its oldest match on into the log. */
export class Find {
  /** How many times the user has asked for the search box since it was last closed. */
  requests = 0;
  query = "";
  matchCase = false;

  #reader;
  #scrollback;
  #onClose;
  #steps;
  /** Whether it was Find that opened the reader, so that a new query starts from the end again. */
  #ledHere = false;
  /** What to say of the last search of the log, if it failed. */
  #outcome = "";
  /** @type {{count: number, offset: number} | null} what the scrollback had when the query was set, until a step */
  #basis = null;

  /**
   * @param {Reader} reader
   * @param {() => void} onClose gives the keyboard back
   * @param {Scrollback} [scrollback]
   */
  constructor(reader, onClose, scrollback) {
    this.#reader = reader;
    this.#onClose = onClose;
    this.#scrollback = scrollback;
    this.#steps = new Steps(reader, (up, signal) => this.#step(up, signal));
    if (scrollback) scrollback.search.onRenew = () => this.#reconsider(scrollback);
  }

  get tally() {
    const { travelling, open, view } = this.#reader;
    const { index = 0, matches: { length } = [] } = this.#scrollback?.search ?? {};
    if (travelling) return "Searching…";
    if (open) return this.#outcome || (view.spot ? "In the log" : "");
    return length === 0 ? "No results" : `${index + 1} of ${length}${length === MAX_MATCHES ? "+" : ""}`;
  }

  open() {
    if (this.requests++ === 0) {
      this.#ledHere = false;
      this.change({});
    }
    redraw();
  }

  /** Leaves the current match selected, or in the log marked. */
  close() {
    this.requests = 0;
    this.#basis = null;
    this.#reader.stay();
    this.#scrollback?.search.close(!this.#reader.open);
    const { view } = this.#reader;
    if (!view.spot) view.highlight(null);
    this.#onClose();
    redraw();
  }

  /** @param {{query?: string, matchCase?: boolean}} changes */
  change(changes) {
    Object.assign(this, changes);
    const reader = this.#reader;
    const { query, matchCase } = this;
    this.#outcome = "";
    reader.stay();
    reader.view.highlight(query ? literally(this) : null);
    this.#scrollback?.search.change({ query, matchCase });
    const fromEnd = !reader.open || this.#ledHere;
    const search = this.#scrollback?.search;
    const atHand = fromEnd && search && search.matches.length > 0;
    const offset = this.#scrollback?.shownOffset() ?? 0;
    this.#basis = fromEnd && search ? { count: search.matches.length, offset } : null;
    if (atHand) reader.close();
    if (query && (!atHand || search.beyondSkip)) this.#steps.begin((signal) => this.#first(fromEnd, signal));
    redraw();
  }

  /** @param {"up" | "down"} direction */
  step(direction) {
    if (!this.query) return;
    this.#scrollback?.search.renew();
    this.#basis = null;
    const { open, travelling } = this.#reader;
    const search = this.#scrollback?.search;
    if (!open && !travelling && search?.has(direction)) search.step(direction);
    else this.#steps.add(direction);
  }

  /**
   * Shows a line that a search of all sessions has found.
   * @param {number} offset
   * @param {string} match the text to mark in it, if that is known
   */
  reveal(offset, match) {
    this.#basis = null;
    this.#reader.view.highlight(match ? literally({ query: match, matchCase: true }) : null);
    return this.#reader.travel((signal) => this.#show(offset, false, signal));
  }

  /**
   * History may reach the terminal after the query does, and Find then starts again, to end where it would have.
   * New output does not move the user.
   * @param {Scrollback} scrollback
   */
  #reconsider({ search, shownOffset }) {
    if (!this.#basis || search.matches.length <= this.#basis.count) return;
    const { count, offset } = this.#basis;
    const { travelling, view } = this.#reader;
    const onlyHistory = offset === 0 || offset === shownOffset();
    const needlessTrip = count === 0 && (travelling || (view.spot && search.holds(view.spot.entry.text)));
    if (onlyHistory || needlessTrip) this.change({});
    else this.#basis = null;
  }

  /**
   * Goes to the nearest match above, or failing that below.
   * @param {boolean} fromEnd
   * @param {AbortSignal} signal
   */
  async #first(fromEnd, signal) {
    if (!fromEnd && this.#stepInWindow(true)) return true;
    await new Promise((resolve) => setTimeout(resolve, TYPING_PAUSE));
    this.#scrollback?.search.renew();
    signal.throwIfAborted();
    const found = fromEnd
      ? await this.#ask({}, signal)
      : (await this.#stepInLog(true, signal)) || (await this.#stepInLog(false, signal));
    this.#outcome = found ? "" : "No results";
    return found || Boolean(this.#scrollback?.search.matches.length);
  }

  /**
   * @param {boolean} up
   * @param {AbortSignal} signal
   */
  async #step(up, signal) {
    if (this.#reader.open || !this.#scrollback) {
      const found = await this.#stepInLog(up, signal);
      this.#outcome = found ? "" : `None ${up ? "older" : "newer"}`;
      return found;
    }
    const { search, seam } = this.#scrollback;
    const direction = up ? "up" : "down";
    const here = search.has(direction);
    if (search.matches.length === 0) return this.#ask({}, signal);
    const older = up && !here && !search.beyondSkip && (await this.#ask({ before: await seam.start(signal) }, signal));
    if (!older) search.step(direction);
    return true;
  }

  /**
   * @param {boolean} up
   * @param {AbortSignal} signal
   */
  async #stepInLog(up, signal) {
    if (this.#stepInWindow(up)) return true;
    const { entries = [] } = this.#reader.window ?? {};
    if (entries.length === 0) return this.#ask({}, signal);
    return this.#ask(up ? { before: entries[0].offset } : { after: entries[entries.length - 1].offset }, signal);
  }

  /** @param {boolean} up from the current match if it is in view, or else from the view's far edge */
  #stepInWindow(up) {
    const { view, window } = this.#reader;
    const { entries = [] } = window ?? {};
    const from = view.spot && view.shows(view.spot.entry) ? view.spot : null;
    const start = from?.entry ?? (up ? view.last : view.first);
    const step = up ? -1 : 1;
    if (!start) return false;
    for (let i = entries.indexOf(start); entries[i]; i += step) {
      const { length } = matchesIn(entries[i], view.pattern);
      const edge = up ? length - 1 : 0;
      const match = entries[i] === from?.entry ? from.match + step : edge;
      if (match < 0 || match >= length) continue;
      view.point({ entry: entries[i], match });
      return true;
    }
    return false;
  }

  /**
   * @param {{before?: number, after?: number}} where
   * @param {AbortSignal} signal
   */
  async #ask(where, signal) {
    const hit = await this.#reader.log.find(this, where, signal);
    if (!hit) return false;
    this.#ledHere ||= !this.#reader.open;
    await this.#show(hit.offset, where.after === undefined, signal);
    return true;
  }

  /**
   * @param {number} offset
   * @param {boolean} last whether to point at the line's last match, rather than its first
   * @param {AbortSignal} signal
   */
  async #show(offset, last, signal) {
    const reader = this.#reader;
    const nearest = await reader.reach(offset, signal);
    const countIn = (/** @type {Entry} */ entry) => matchesIn(entry, reader.view.pattern).length;
    const entry = reader.window?.entries.find((each) => each.offset === offset && countIn(each) > 0) ?? nearest;
    if (entry) reader.view.point({ entry, match: last || countIn(entry) === 0 ? countIn(entry) - 1 : 0 }, true);
  }
}

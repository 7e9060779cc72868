import { keep, sessionsOf } from "./tree.js";

/** @import { Tree } from "../net/types.js" */

/** Each open session keeps a terminal, its scrollback and a stream. No layout has more. */
export const MAX_OPEN = 64;

/** News that a session has left its split may come this many milliseconds before the news that it has ended. */
const NEWS_GAP = 2000;

/** Where this tab is among the sessions. The focused one is shown with its layout; the other open ones wait, hidden. */
export class Views {
  focused = "";
  /** @type {string[]} the last to have had the focus first */
  open = [];

  /** @type {Tree[]} */
  #layouts = [];
  /** @type {string[]} the split that the focused session is in, or has just left */
  #company = [];
  #companyUntil = 0;

  get shown() {
    return this.focused ? this.layoutOf(this.focused) : undefined;
  }

  /** The sessions of the layout that is shown, in reading order. */
  get neighbours() {
    return this.shown ? sessionsOf(this.shown) : [];
  }

  /**
   * @param {string} id
   * @returns {Tree}
   */
  layoutOf(id) {
    return this.#layouts.find((tree) => sessionsOf(tree).includes(id)) ?? { session: id };
  }

  /** @param {string} id */
  show(id) {
    this.focused = id;
    this.open = [...new Set([id, ...this.open])];
    this.#company = [];
  }

  /**
   * Gives one session another's turn, and its focus.
   * @param {string} old
   * @param {string} id
   */
  replace(old, id) {
    this.open = [...new Set(this.open.map((other) => (other === old ? id : other)))];
    if (this.focused === old) this.focused = id;
  }

  /** Moves the focus to the nearest pane of its split, and reports whether there was one. */
  moveOn() {
    if (Date.now() > this.#companyUntil) return false;
    const left = this.#company.filter((id) => id === this.focused || this.open.includes(id));
    const position = left.indexOf(this.focused);
    const next = left[position - 1] ?? left[position + 1];
    if (next) this.show(next);
    return Boolean(next);
  }

  /**
   * Every session, in the list's order but for the panes of a split, which come together.
   * @param {string[]} listed
   */
  tour(listed) {
    return [...new Set(listed.flatMap((id) => sessionsOf(this.layoutOf(id))))];
  }

  /**
   * Takes in the layouts, and closes the panes of sessions that have gone or are past the limit.
   * @param {Tree[]} layouts
   * @param {(id: string) => boolean} exists
   */
  update(layouts, exists) {
    this.#layouts = layouts.flatMap((tree) => keep(tree, exists) ?? []);
    this.open = this.open.filter(exists);
    if (!exists(this.focused) && !this.moveOn()) this.focused = this.open[0] ?? "";
    const { neighbours } = this;
    if (neighbours.length > 1) [this.#company, this.#companyUntil] = [neighbours, Infinity];
    else this.#companyUntil = Math.min(this.#companyUntil, Date.now() + NEWS_GAP);
    const spare = this.open.filter((id) => !neighbours.includes(id)).slice(MAX_OPEN - neighbours.length);
    this.open = [...new Set([...this.open, ...neighbours])].filter((id) => !spare.includes(id));
  }
}

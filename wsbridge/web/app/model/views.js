import * as layout from "./layout.js";

/** @import { Direction, Tree } from "./layout.js" */

/** Each open session keeps a terminal, its scrollback and a stream. */
export const MAX_OPEN = 64;

/**
 * Which sessions are open, and how they are grouped. A view is a tree of splits.
 * The one that holds the focused session is shown; the others wait, hidden.
 */
export class Views {
  /** @type {Tree[]} most recently shown first */
  trees = [];
  focused = "";
  /** @type {string[]} open sessions, the last to have had the focus first */
  #recent = [];

  /** @param {any} [stored] an earlier Views, after a trip through JSON */
  constructor(stored) {
    if (!Array.isArray(stored?.trees) || !stored.trees.every(layout.isTree)) return;
    this.trees = stored.trees;
    this.focused = stored.focused;
    this.keep(() => true);
    this.#recent = [this.focused];
  }

  /** @returns {Tree | undefined} */
  get shown() {
    return this.trees[0];
  }

  /** The sessions of the view that is shown, in reading order. */
  get neighbours() {
    return this.shown ? layout.leaves(this.shown) : [];
  }

  get open() {
    return this.trees.flatMap(layout.leaves);
  }

  /** The open sessions, the last used first. */
  get byUse() {
    const { open, focused } = this;
    return [...new Set([focused, ...this.#recent, ...open])].filter((id) => open.includes(id));
  }

  /**
   * Focuses a session in the view that holds it, or in a new one of its own.
   * @param {string} id
   */
  show(id) {
    const view = this.trees.find((tree) => layout.leaves(tree).includes(id)) ?? id;
    this.trees = [view, ...this.trees.filter((tree) => tree !== view)];
    this.#recent = this.byUse;
    this.focused = id;
    while (this.open.length > MAX_OPEN && this.trees.length > 1) this.trees.pop();
  }

  /**
   * Moves a session next to the focused one.
   * @param {string} id
   * @param {Direction} direction
   */
  showBeside(id, direction) {
    if (this.shown && id !== this.focused) {
      if (this.neighbours.length >= MAX_OPEN) throw new Error(`A view holds at most ${MAX_OPEN} panes.`);
      this.keep((other) => other !== id);
      this.trees[0] = layout.insert(this.trees[0], this.focused, id, direction);
    }
    this.show(id);
  }

  /**
   * Gives one session another's place. The other stays open, hidden.
   * @param {string} old
   * @param {string} id
   */
  swap(old, id) {
    if (old !== id && this.open.includes(old)) {
      this.replace(old, id);
      this.trees.push(old);
    }
    this.show(id);
  }

  /**
   * Puts one session wherever another is, the focus included.
   * @param {string} old
   * @param {string} id
   */
  replace(old, id) {
    if (!this.open.includes(old)) return;
    this.keep((other) => other !== id);
    this.trees = this.trees.map((tree) => layout.replace(tree, old, id));
    this.#recent = this.#recent.map((other) => (other === old ? id : other));
    if (this.focused === old) this.focused = id;
  }

  /**
   * Every session, in the list's order but for the panes of a split, which come together.
   * @param {string[]} listed
   */
  tour(listed) {
    const splits = this.trees.map(layout.leaves);
    return [...new Set(listed.flatMap((id) => splits.find((ids) => ids.includes(id)) ?? id))];
  }

  /**
   * Takes a session out of its split. It stays open, hidden.
   * @param {string} id
   */
  unsplit(id) {
    this.keep((other) => other !== id);
    this.trees.push(id);
  }

  /**
   * Closes the panes of the sessions that fail `wanted`. Focus moves to the nearest pane left.
   * @param {(id: string) => boolean} wanted
   */
  keep(wanted) {
    const position = this.neighbours.indexOf(this.focused);
    this.trees = this.trees.flatMap((tree) => layout.filter(tree, wanted) ?? []);
    const left = this.neighbours;
    if (!left.includes(this.focused)) this.focused = left[position - 1] ?? left[0] ?? "";
  }
}

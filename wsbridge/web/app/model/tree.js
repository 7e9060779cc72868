// One layout, in the server's form and reshaped by the server's rules. No function changes a tree.

/** @import { Direction, Split, Tree } from "../net/types.js" */

/** @typedef {{x: number, y: number, width: number, height: number}} Rect in fractions of the whole */

/**
 * @typedef {object} Divider the line before `split.children[index]`
 * @property {Split} split
 * @property {number} index
 * @property {Rect} rect the whole split's
 * @property {number} at how far along the split it is, from 0 to 1
 */

/** @type {Rect} */
export const WHOLE = { x: 0, y: 0, width: 1, height: 1 };

/**
 * @param {Tree} tree
 * @returns {string[]} in reading order
 */
export const sessionsOf = (tree) => ("session" in tree ? [tree.session] : tree.children.flatMap(sessionsOf));

/**
 * Whether two trees differ at most in their sizes.
 * @param {Tree} a
 * @param {Tree} b
 */
export const sameShape = (a, b) => shapeOf(a) === shapeOf(b);

/** @param {Tree} tree */
const shapeOf = (tree) => JSON.stringify(tree, ["session", "split", "children"]);

/**
 * Puts what `leaf` returns in the place of each session, and tidies the result: a null gives up its room,
 * a split of one is that one, and a split in a split of its own direction joins it.
 * @param {Tree} tree
 * @param {(id: string) => Tree | null} leaf
 * @returns {Tree | null}
 */
export function rebuild(tree, leaf) {
  if ("session" in tree) return leaf(tree.session);
  const children = tree.children.flatMap((old) => {
    const child = rebuild(old, leaf);
    if (!child) return [];
    const parts = "split" in child && child.split === tree.split ? child.children : [{ ...child, size: 1 }];
    return parts.map((part) => ({ ...part, size: part.size * old.size }));
  });
  if (children.length === 0) return null;
  const { size: _, ...first } = children[0];
  if (children.length === 1) return first;
  const whole = total(children);
  return { split: tree.split, children: children.map((child) => ({ ...child, size: child.size / whole })) };
}

/**
 * @param {Tree} tree
 * @param {(id: string) => boolean} wanted
 */
export const keep = (tree, wanted) => rebuild(tree, (session) => (wanted(session) ? { session } : null));

/**
 * Gives the second half of `neighbour`'s room to `id`.
 * @param {Tree} tree
 * @param {string} neighbour
 * @param {string} id
 * @param {Direction} split
 */
export function insert(tree, neighbour, id, split) {
  return substitute(tree, neighbour, { split, children: [neighbour, id].map((session) => ({ session, size: 0.5 })) });
}

/**
 * Gives one session another's place.
 * @param {Tree} tree
 * @param {string} old
 * @param {string} id
 */
export const replace = (tree, old, id) => substitute(tree, old, { session: id });

/**
 * @param {Tree} tree
 * @param {string} old one of its sessions
 * @param {Tree} part whose sessions leave any other place in it
 */
function substitute(tree, old, part) {
  const moved = sessionsOf(part);
  const rest = keep(tree, (id) => id === old || !moved.includes(id));
  return (rest && rebuild(rest, (session) => (session === old ? part : { session }))) ?? part;
}

/**
 * Where each pane and each divider goes.
 * @param {Tree} tree
 */
export function arrange(tree) {
  /** @type {Map<string, Rect>} */
  const panes = new Map();
  /** @type {Divider[]} */
  const dividers = [];
  /**
   * @param {Tree} node
   * @param {Rect} rect
   */
  function place(node, rect) {
    if ("session" in node) return void panes.set(node.session, rect);
    let at = 0;
    for (const [index, child] of node.children.entries()) {
      if (index > 0) dividers.push({ split: node, index, rect, at });
      place(child, slice(rect, node.split, at, child.size));
      at += child.size;
    }
  }
  place(tree, WHOLE);
  return { panes, dividers };
}

/**
 * The strip of `rect` that starts `at` some fraction along it.
 * @param {Rect} rect
 * @param {Direction} direction
 * @param {number} at
 * @param {number} size
 * @returns {Rect}
 */
export function slice(rect, direction, at, size) {
  return direction === "row"
    ? { ...rect, x: rect.x + at * rect.width, width: size * rect.width }
    : { ...rect, y: rect.y + at * rect.height, height: size * rect.height };
}

/**
 * Moves a divider as near `to` as the children on either side allow.
 * @param {Tree} tree
 * @param {Divider} divider from `arrange(tree)`
 * @param {number} to
 * @param {number} leastSize for each of them
 * @returns {Tree}
 */
export function moveDivider(tree, divider, to, leastSize) {
  if ("session" in tree) return tree;
  const { children } = tree;
  if (tree !== divider.split) {
    const moved = children.map((child) => ({ ...moveDivider(child, divider, to, leastSize), size: child.size }));
    return { ...tree, children: moved };
  }
  const first = divider.index - 1;
  const [before, after] = children.slice(first);
  const room = before.size + after.size;
  const least = Math.min(leastSize, room / 2);
  const size = Math.min(Math.max(to - total(children.slice(0, first)), least), room - least);
  return { ...tree, children: children.toSpliced(first, 2, { ...before, size }, { ...after, size: room - size }) };
}

/** @param {{size: number}[]} children */
const total = (children) => children.reduce((sum, { size }) => sum + size, 0);

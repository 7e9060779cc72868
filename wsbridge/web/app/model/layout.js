// Splits, as a tree whose leaves are session ids. Nothing here touches the page.

/** @typedef {"row" | "column"} Direction */
/** @typedef {{direction: Direction, parts: Part[]}} Split */
/** @typedef {{share: number, tree: Tree}} Part the shares of a split's parts add up to 1 */
/** @typedef {string | Split} Tree */
/** @typedef {{x: number, y: number, width: number, height: number}} Rect in fractions of the whole */

/**
 * @typedef {object} Divider the line before `split.parts[index]`
 * @property {Split} split
 * @property {number} index
 * @property {Rect} rect the whole split's
 * @property {number} at how far along the split it is, from 0 to 1
 */

const MIN_SHARE = 0.05;

/** @type {Rect} */
export const WHOLE = { x: 0, y: 0, width: 1, height: 1 };

/**
 * @param {Tree} tree
 * @returns {string[]}
 */
export const leaves = (tree) => (typeof tree === "string" ? [tree] : tree.parts.flatMap((part) => leaves(part.tree)));

/**
 * Puts `id` after `neighbour`. In a split that already runs that way, every part gives up some room.
 * @param {Tree} tree
 * @param {string} neighbour
 * @param {string} id
 * @param {Direction} direction
 * @returns {Tree}
 */
export function insert(tree, neighbour, id, direction) {
  if (typeof tree === "string") {
    return tree === neighbour ? { direction, parts: [tree, id].map((leaf) => ({ share: 0.5, tree: leaf })) } : tree;
  }
  const index = tree.parts.findIndex((part) => part.tree === neighbour);
  if (index < 0 || tree.direction !== direction) {
    return mapParts(tree, (child) => insert(child, neighbour, id, direction));
  }
  return {
    direction,
    parts: normalize(tree.parts.toSpliced(index + 1, 0, { share: 1 / tree.parts.length, tree: id })),
  };
}

/**
 * @param {Tree} tree
 * @param {string} old
 * @param {string} id
 * @returns {Tree}
 */
export function replace(tree, old, id) {
  if (typeof tree === "string") return tree === old ? id : tree;
  return mapParts(tree, (child) => replace(child, old, id));
}

/**
 * Drops the leaves that fail `keep`, and shares out their room.
 * @param {Tree} tree
 * @param {(id: string) => boolean} keep
 * @returns {Tree | null}
 */
export function filter(tree, keep) {
  if (typeof tree === "string") return keep(tree) ? tree : null;
  const parts = tree.parts.flatMap((part) => {
    const kept = filter(part.tree, keep);
    return kept ? [{ ...part, tree: kept }] : [];
  });
  return parts.length > 1 ? { ...tree, parts: normalize(parts) } : (parts[0]?.tree ?? null);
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
    if (typeof node === "string") return void panes.set(node, rect);
    let at = 0;
    for (const [index, { share, tree: child }] of node.parts.entries()) {
      if (index > 0) dividers.push({ split: node, index, rect, at });
      place(child, slice(rect, node.direction, at, share));
      at += share;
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
 * @param {number} share
 * @returns {Rect}
 */
export function slice(rect, direction, at, share) {
  return direction === "row"
    ? { ...rect, x: rect.x + at * rect.width, width: share * rect.width }
    : { ...rect, y: rect.y + at * rect.height, height: share * rect.height };
}

/**
 * Moves a divider, in place, as near `to` as the parts on either side allow.
 * @param {Divider} divider
 * @param {number} to
 * @param {number} [leastShare] of the split, for each of them
 */
export function moveDivider({ split, index }, to, leastShare = MIN_SHARE) {
  const [before, after] = split.parts.slice(index - 1);
  const start = total(split.parts.slice(0, index - 1));
  const room = before.share + after.share;
  const least = Math.min(leastShare, room / 2);
  before.share = Math.min(Math.max(to - start, least), room - least);
  after.share = room - before.share;
}

/**
 * Whether a stored value can be used as a tree.
 * @param {any} value
 * @returns {value is Tree}
 */
export function isTree(value) {
  if (typeof value === "string") return true;
  return (
    ["row", "column"].includes(value?.direction) &&
    Array.isArray(value.parts) &&
    value.parts.every((/** @type {any} */ part) => part?.share > 0 && isTree(part.tree))
  );
}

/**
 * @param {Split} split
 * @param {(tree: Tree) => Tree} change
 * @returns {Split}
 */
function mapParts(split, change) {
  return { ...split, parts: split.parts.map((part) => ({ ...part, tree: change(part.tree) })) };
}

/** @param {Part[]} parts */
const total = (parts) => parts.reduce((sum, part) => sum + part.share, 0);

/** @param {Part[]} parts */
const normalize = (parts) => parts.map((part) => ({ ...part, share: part.share / total(parts) }));

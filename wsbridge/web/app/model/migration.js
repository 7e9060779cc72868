// The first release kept layouts in the browser.

import { messageOf, notify } from "./notices.js";
import { forget, load, save } from "./storage.js";
import { keep, sessionsOf } from "./tree.js";

/** @import { Tree } from "../net/types.js" */
/** @import { Layouts } from "./layouts.js" */
/** @import { Sessions } from "./sessions.js" */

/**
 * Gives the server the splits that this browser has stored, once. A session that the server has in a split stays there.
 * @param {Layouts} layouts
 * @param {Sessions} sessions
 */
export async function migrateLayouts(layouts, sessions) {
  const { trees, focused } = load("owner layout") ?? {};
  if (focused && !load("last session")) save("last session", String(focused));
  const placed = new Set(layouts.all.flatMap(sessionsOf));
  const claim = (/** @type {string} */ id) => Boolean(sessions.get(id)) && !placed.has(id) && Boolean(placed.add(id));
  const splits = (Array.isArray(trees) ? trees : [])
    .flatMap((value) => convert(value, sessions) ?? [])
    .flatMap((tree) => keep(tree, claim) ?? [])
    .filter((tree) => "split" in tree);
  try {
    await Promise.all(splits.map((tree) => layouts.set(sessionsOf(tree)[0], tree)));
    for (const role of ["owner", "watcher", "guest"]) forget(`${role} layout`);
  } catch (error) {
    notify(`This browser’s splits have not reached the server. Reload to try again. ${messageOf(error)}`, "error");
  }
}

/**
 * @param {any} value a session's id, or `{direction, parts: [{share, tree}]}`
 * @param {Sessions} sessions
 * @returns {Tree | null} without whatever is damaged
 */
function convert(value, sessions) {
  if (typeof value === "string") return { session: sessions.find(value)?.id ?? "" };
  if (!["row", "column"].includes(value?.direction) || !Array.isArray(value.parts)) return null;
  const children = value.parts.flatMap((/** @type {any} */ part) => {
    const child = part?.share > 0 && convert(part.tree, sessions);
    return child ? { ...child, size: part.share } : [];
  });
  return { split: value.direction, children };
}

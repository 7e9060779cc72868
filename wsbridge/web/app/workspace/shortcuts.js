// The keys that run commands. Terminals cannot encode most Ctrl+Shift combinations, so programs lose nothing by them.

/**
 * Each command's physical keys, which are pressed with Ctrl and Shift. K is also Firefox's key for its console.
 * @type {Record<string, string[]>}
 */
export const KEYS = {
  close: ["KeyX"],
  copy: ["KeyC"],
  files: ["KeyE"],
  find: ["KeyF"],
  larger: ["Period"],
  leave: ["KeyL"],
  new: ["Enter"],
  next: ["BracketRight"],
  paired: ["Backquote"],
  previous: ["BracketLeft"],
  sidebar: ["KeyB"],
  smaller: ["Comma"],
  "split-down": ["KeyS"],
  "split-right": ["KeyD"],
  switcher: ["KeyK", "Space"],
};

/** The commands that a held key runs again and again. */
const REPEATING = new Set(["larger", "smaller", "next", "previous"]);

/** @type {Record<string, string>} */
const KEY_NAMES = { Backquote: "`", BracketLeft: "[", BracketRight: "]", Comma: ",", Period: "." };

/** @param {{id: string}} command */
export function shortcutOf({ id }) {
  const code = KEYS[id]?.[0];
  return code ? `Ctrl+Shift+${KEY_NAMES[code] ?? code.replace("Key", "")}` : "";
}

/**
 * The id of the command that a key press stands for, if any. Such a press is kept
 * from the browser and the terminal even when its command cannot run.
 * @param {KeyboardEvent} event
 */
export function takeShortcut(event) {
  if (!event.ctrlKey || !event.shiftKey || event.altKey || event.metaKey) return undefined;
  const id = Object.keys(KEYS).find((command) => KEYS[command].includes(event.code));
  if (!id) return undefined;
  event.preventDefault();
  event.stopPropagation();
  return event.repeat && !REPEATING.has(id) ? undefined : id;
}

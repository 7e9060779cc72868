// The keys that run commands. Terminals cannot encode most Ctrl+Shift combinations, so programs lose nothing by them.

/**
 * Each command's physical keys, which are pressed with Ctrl and Shift. K is also Firefox's key for its console.
 * @type {Record<string, string[]>}
 */
export const KEYS = {
  attention: ["KeyA"],
  "command-next": ["ArrowDown"],
  "command-previous": ["ArrowUp"],
  close: ["KeyX"],
  copy: ["KeyC"],
  end: ["End"],
  files: ["KeyE"],
  find: ["KeyF"],
  larger: ["Period"],
  leave: ["KeyL"],
  new: ["Enter"],
  next: ["BracketRight"],
  paired: ["Backquote"],
  previous: ["BracketLeft"],
  search: ["KeyG"],
  sidebar: ["KeyB"],
  smaller: ["Comma"],
  "split-down": ["KeyS"],
  "split-right": ["KeyD"],
  start: ["Home"],
  switcher: ["KeyK", "Space"],
};

/** The commands that a held key runs again and again. */
const REPEATING = new Set(["larger", "smaller", "next", "previous", "command-next", "command-previous"]);

/** Terminals do encode these commands' keys, and editors and text boxes select with them. */
const SHARED = new Set(["command-next", "command-previous", "start", "end"]);

/** @type {Record<string, string>} */
const KEY_NAMES = {
  ArrowDown: "↓",
  ArrowUp: "↑",
  Backquote: "`",
  BracketLeft: "[",
  BracketRight: "]",
  Comma: ",",
  Period: ".",
};

/** @param {{id: string}} command */
export function shortcutOf({ id }) {
  const code = KEYS[id]?.[0];
  return code ? `Ctrl+Shift+${KEY_NAMES[code] ?? code.replace("Key", "")}` : "";
}

/**
 * The id of the command that a key press stands for, if any. Such a press is kept
 * from the browser and the terminal even when its command cannot run.
 * @param {KeyboardEvent} event
 * @param {boolean} editing whether the keys go to a text box or a full-screen program
 */
export function takeShortcut(event, editing) {
  if (!event.ctrlKey || !event.shiftKey || event.altKey || event.metaKey) return undefined;
  const id = Object.keys(KEYS).find((command) => KEYS[command].includes(event.code));
  if (!id || (editing && SHARED.has(id))) return undefined;
  event.preventDefault();
  event.stopPropagation();
  return event.repeat && !REPEATING.has(id) ? undefined : id;
}

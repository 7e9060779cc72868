// File names and paths on the server.

/**
 * @param {string} directory
 * @param {string} name
 */
export const join = (directory, name) => `${directory.replace(/\/$/, "")}/${name}`;

/** @param {string} path */
export const parent = (path) => path.replace(/\/[^/]*\/?$/, "") || "/";

/**
 * Quotes a path as one word. Quotes and backslashes go outside the single
 * quotes, where fish reads them as POSIX shells do.
 * @param {string} path
 */
export const shellQuote = (path) => `'${path.replace(/['\\]/g, "'\\$&'")}'`;

/**
 * A name that is safe to type.
 * @param {string} name
 */
export const printable = (name) => name.replace(/\p{Cc}/gu, "_");

/**
 * A name that overwrites nothing: a.txt, then a-1.txt.
 * @param {string} name
 * @param {Set<string>} taken
 */
export function freeName(name, taken) {
  let candidate = name;
  for (let n = 1; taken.has(candidate); n++) candidate = name.replace(/(?<=.)(?=\.|$)/, `-${n}`);
  return candidate;
}

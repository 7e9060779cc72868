// The file routes of the server, or of a host. In a path, a byte that is not UTF-8 is held as a lone surrogate, U+DC00 plus the byte.

import { address, complaint, request, routeOn } from "./site.js";

/** @typedef {{path: string, name: string, is_directory: boolean, size: number}} Entry */

/** @typedef {{host: string, path: string}} Place a file or a directory; with no host, it is the server's */

/**
 * @param {Place} directory
 * @returns {Promise<Entry[]>}
 */
export async function listDirectory({ host, path }) {
  const response = await request(routeOn(host, "v1/file/list"), {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify({ path: path.toWellFormed(), escaped_path: escapePath(path) }),
  });
  /** @type {(Entry & {escaped_path?: string})[]} */
  const entries = unwrap(response.status, await response.text()).files;
  // Field by field, since a host may answer with anything.
  return entries.map(({ path, escaped_path, name, is_directory, size }) => ({
    path: escaped_path ? unescapePath(escaped_path) : String(path),
    name: String(name),
    is_directory: Boolean(is_directory),
    size: Number(size ?? 0),
  }));
}

/** @param {Place} file */
export const downloadAddress = ({ host, path }) => address(routeOn(host, `v1/file/download?path=${escapePath(path)}`));

/**
 * Throws if a file cannot be downloaded. A browser that is sent to fetch one does not tell the page.
 * @param {Place} file
 */
export async function checkDownload(file) {
  const response = await request(downloadAddress(file), { headers: { Range: "bytes=0-0" } });
  if (!response.ok) throw complaint(response.status, await response.text());
  await response.body?.cancel();
}

/**
 * Stores a file, and returns its path: the server numbers a name that is taken.
 * @param {File} file
 * @param {Place} place
 * @param {(fraction: number) => void} onProgress
 * @param {AbortSignal} signal
 */
export async function uploadFile(file, { host, path }, onProgress, signal) {
  const form = new FormData();
  form.set("escaped_path", escapePath(path));
  form.set("overwrite", "false");
  form.set("file", file);
  const sender = new XMLHttpRequest(); // fetch does not report an upload's progress
  sender.upload.onprogress = ({ loaded, total }) => onProgress(loaded / total);
  signal.onabort = () => sender.abort();
  await new Promise((resolve) => {
    sender.onloadend = resolve;
    sender.open("POST", address(routeOn(host, "v1/file/upload")));
    sender.send(form);
  });
  signal.throwIfAborted();
  if (sender.status === 0) throw new Error("It cannot be read, or the connection was lost.");
  return /** @type {string} */ (unwrap(sender.status, sender.responseText).file_path);
}

/**
 * Opens the routes' envelope. Refusals, and the errors of a proxy, come without one.
 * @param {number} status
 * @param {string} body
 */
function unwrap(status, body) {
  const { success, data } = body.startsWith("{") ? JSON.parse(body) : { success: false, data: null };
  if (!success) throw complaint(status, body);
  return data;
}

/** @param {string} path */
function escapePath(path) {
  const escapeOne = (/** @type {string} */ character) =>
    character.isWellFormed() ? encodeURIComponent(character) : `%${character.charCodeAt(0).toString(16).slice(2)}`;
  return Array.from(path, escapeOne).join("");
}

/** @param {string} escaped the server escapes only "%" and the bytes that are not UTF-8 */
function unescapePath(escaped) {
  return escaped.replace(/%(..)/g, (_, hex) => (hex === "25" ? "%" : String.fromCharCode(Number(`0xdc${hex}`))));
}

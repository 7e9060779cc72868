// The server's file routes.

import { address } from "./site.js";

/** @typedef {{path: string, name: string, is_directory: boolean, size?: number | null}} Entry */

/**
 * @param {string} path
 * @returns {Promise<{path: string, files: Entry[]}>}
 */
export async function listDirectory(path) {
  const response = await fetch(address("v1/file/list"), {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify({ path }),
  });
  return unwrap(response.status, await response.text());
}

/** @param {string} path */
export const downloadAddress = (path) => address(`v1/file/download?${new URLSearchParams({ path })}`);

/**
 * @param {File} file
 * @param {string} path where to store it
 * @param {(fraction: number) => void} onProgress
 * @param {AbortSignal} signal
 */
export async function uploadFile(file, path, onProgress, signal) {
  const form = new FormData();
  form.set("path", path);
  form.set("file", file);
  const request = new XMLHttpRequest(); // fetch does not report an upload's progress
  request.upload.onprogress = ({ loaded, total }) => onProgress(loaded / total);
  signal.onabort = () => request.abort();
  await new Promise((resolve) => {
    request.onloadend = resolve;
    request.open("POST", address("v1/file/upload"));
    request.send(form);
  });
  signal.throwIfAborted();
  if (request.status === 0) throw new Error("It is a folder or unreadable, or the connection was lost.");
  unwrap(request.status, request.responseText);
}

/**
 * Opens the routes' envelope. Refusals, and the errors of a proxy, come without one.
 * @param {number} status
 * @param {string} body
 */
function unwrap(status, body) {
  if (!body.startsWith("{")) throw new Error(body.startsWith("<") || !body ? `HTTP status ${status}.` : body.trim());
  const { success, message, data } = JSON.parse(body);
  if (!success) throw new Error(message ?? `HTTP status ${status}.`);
  return data;
}

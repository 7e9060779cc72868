import { listDirectory, uploadFile } from "../net/files.js";
import { messageOf, notify } from "./notices.js";
import { freeName, join } from "./paths.js";
import { redraw } from "./redraw.js";

/** @typedef {{name: string, path: string, progress: number, cancel: () => void}} Upload */

/** @type {Set<Upload>} those under way */
export const uploads = new Set();

/**
 * Uploads files one after another, under names that overwrite nothing. Cancelling one cancels the rest.
 * @param {File[]} files
 * @param {string} directory
 * @returns {Promise<string[]>} the paths of those that arrived
 */
export async function upload(files, directory) {
  const listing = await listDirectory(directory);
  const taken = new Set([...listing.files, ...uploads].map(({ name }) => name));
  const batch = new AbortController();
  const paths = [];
  for (const file of files) {
    const name = freeName(file.name, taken);
    taken.add(name);
    const entry = { name, path: join(listing.path, name), progress: 0, cancel: () => batch.abort() };
    try {
      await transfer(file, entry, batch.signal);
      paths.push(entry.path);
    } catch (error) {
      if (batch.signal.aborted) break;
      notify(`${file.name} was not uploaded. ${messageOf(error)}`, "error");
    }
  }
  return paths;
}

/**
 * @param {File} file
 * @param {Upload} entry
 * @param {AbortSignal} signal
 */
async function transfer(file, entry, signal) {
  /** @param {number} fraction */
  function report(fraction) {
    entry.progress = fraction;
    redraw();
  }
  uploads.add(entry);
  report(0);
  try {
    await uploadFile(file, entry.path, report, signal);
  } finally {
    uploads.delete(entry);
    redraw();
  }
}

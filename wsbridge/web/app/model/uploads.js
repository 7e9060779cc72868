import { listDirectory, uploadFile } from "../net/files.js";
import { messageOf, notify } from "./notices.js";
import { freeName, join, printable } from "./paths.js";
import { redraw } from "./redraw.js";

/** @import { Place } from "../net/files.js" */
/** @import { Picked } from "./picked.js" */

/** @typedef {{name: string, progress: number, cancel: () => void}} Upload */

export const uploads = {
  /** @type {Set<Upload>} */
  underWay: new Set(),
  /** Counts the batches that have ended, after each of which a list of files may be stale. */
  finished: 0,
};

/**
 * Uploads files one after another, under names that overwrite nothing. Cancelling one cancels the rest.
 * @param {Picked[]} files
 * @param {Place} directory
 * @returns {Promise<string[]>} the paths of the files and the outermost folders that arrived
 */
export async function upload(files, directory) {
  const taken = new Set((await listDirectory(directory)).map(({ name }) => name));
  /** @type {Map<string, string>} the name that each outermost folder has been given */
  const folders = new Map();
  const batch = new AbortController();
  const arrived = new Set();
  for (const { file, path } of files) {
    const [top, ...inside] = printable(path).split("/");
    const inFolder = inside.length > 0;
    if (inFolder && !folders.has(top)) folders.set(top, freeName(top, new Set([...taken, ...folders.values()])));
    const name = (inFolder && folders.get(top)) || top;
    try {
      const stored = await transfer(file, [name, ...inside].join("/"), directory, batch);
      arrived.add(inFolder ? join(directory.path, name) : stored);
    } catch (error) {
      if (batch.signal.aborted) break;
      notify(`${path} was not uploaded. ${messageOf(error)}`, "error");
    }
  }
  uploads.finished++;
  redraw();
  return [...arrived];
}

/**
 * @param {File} file
 * @param {string} name
 * @param {Place} directory
 * @param {AbortController} batch
 */
async function transfer(file, name, { host, path }, batch) {
  const entry = { name, progress: 0, cancel: () => batch.abort() };
  /** @param {number} fraction */
  function report(fraction) {
    entry.progress = fraction;
    redraw();
  }
  uploads.underWay.add(entry);
  report(0);
  try {
    return await uploadFile(file, { host, path: join(path, name) }, report, batch.signal);
  } finally {
    uploads.underWay.delete(entry);
  }
}

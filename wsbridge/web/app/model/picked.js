// The files that the user has picked or dropped, folders included.

/** @typedef {{file: File, path: string}} Picked the path is the file's name, after any folders that it came in */

const MAX_FILES = 10_000;

/**
 * @param {Iterable<File>} files from a file input
 * @returns {Picked[]}
 */
export function pickedFiles(files) {
  const picked = Array.from(files, (file) => ({ file, path: file.webkitRelativePath || file.name }));
  checkCount(picked);
  return picked;
}

/**
 * Call it during the drop or the paste: afterwards the browser empties `transfer`.
 * @param {DataTransfer} transfer
 */
export async function droppedFiles(transfer) {
  const items = Array.from(transfer.items, (item) => ({ entry: item.webkitGetAsEntry(), file: item.getAsFile() }));
  /** @type {Picked[]} */
  const picked = [];
  for (const { entry, file } of items) {
    if (entry?.isDirectory) await gather(entry, picked);
    else if (file) picked.push({ file, path: file.name });
  }
  if (picked.length === 0) throw new Error("There is no file in what was dropped.");
  return picked;
}

/**
 * @param {FileSystemEntry} entry
 * @param {Picked[]} picked
 */
async function gather(entry, picked) {
  if (entry.isFile) {
    const file = await new Promise((done, fail) => /** @type {FileSystemFileEntry} */ (entry).file(done, fail));
    picked.push({ file, path: entry.fullPath.slice(1) });
    return checkCount(picked);
  }
  const reader = /** @type {FileSystemDirectoryEntry} */ (entry).createReader();
  for (;;) {
    /** @type {FileSystemEntry[]} */
    const batch = await new Promise((done, fail) => reader.readEntries(done, fail));
    if (batch.length === 0) return;
    for (const child of batch) await gather(child, picked);
  }
}

/** @param {Picked[]} picked */
function checkCount({ length }) {
  if (length > MAX_FILES) throw new Error("Nothing was uploaded: that is over 10,000 files. Use scp or rsync.");
}

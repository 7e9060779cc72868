import { useRef, useState } from "preact/hooks";
import { formatSize } from "../model/format.js";
import { attempt, messageOf, notify } from "../model/notices.js";
import { parent } from "../model/paths.js";
import { droppedFiles, pickedFiles } from "../model/picked.js";
import { upload, uploads } from "../model/uploads.js";
import { checkDownload, downloadAddress, listDirectory } from "../net/files.js";
import { download } from "../net/site.js";
import { IconButton, Problem } from "./controls.js";
import { useElement, useLoaded } from "./hooks.js";
import { arrowsMoveAmong, html, withValue } from "./html.js";
import { Icon } from "./icons.js";

/** @import { SessionInfo } from "../net/types.js" */
/** @import { Workspace } from "../workspace/workspace.js" */
/** @import { Entry, Place } from "../net/files.js" */

/** The filter reaches the rest of a larger directory. */
const MAX_ROWS = 500;

const byName = new Intl.Collator(undefined, { numeric: true });

/**
 * A file browser that follows the session's directory until the user goes elsewhere.
 * @param {{workspace: Workspace, session: SessionInfo}} props
 */
export function Files({ workspace, session }) {
  const [chosen, setChosen] = useState("");
  const [filter, setFilter] = useState("");
  const [reloads, setReloads] = useState(0);
  const path = chosen || session.cwd;
  const { host, offline } = session;
  const place = { host, path };
  const { value: entries, error } = useLoaded(() => listSorted(place), [path, offline, reloads, uploads.finished]);
  const picker = useRef(/** @type {HTMLInputElement | null} */ (null));
  const panel = useElement((element) => workspace.wantsFocus || element.focus(), [chosen]);
  const reload = () => setReloads((count) => count + 1);
  const close = () => workspace.setFilesOpen(false);

  /** @param {string} directory */
  function enter(directory) {
    setChosen(directory);
    setFilter("");
  }
  /** @param {DragEvent} event */
  function onDrop({ dataTransfer }) {
    if (dataTransfer?.files.length) attempt(async () => upload(await droppedFiles(dataTransfer), place));
  }
  /** @param {boolean} folder */
  function pick(folder) {
    if (!picker.current) return;
    picker.current.webkitdirectory = folder;
    picker.current.click();
  }
  /** @param {{currentTarget: HTMLInputElement}} event */
  function onPicked({ currentTarget: input }) {
    attempt(() => upload(pickedFiles(input.files ?? []), place));
    input.value = "";
  }

  return html`
    <aside class="files" aria-label="Files" tabindex="-1" ref=${panel}
      onDrop=${onDrop}
      onKeyDown=${(/** @type {KeyboardEvent} */ event) => event.key === "Escape" && close()}>
      <header class="bar">
        <${IconButton} icon="up" label="Parent directory" data-repeats disabled=${path === "/"}
          onClick=${() => enter(parent(path))} />
        <h2 class="path clip grow" title=${path}><bdi>${workspace.shorten(path, host)}</bdi></h2>
        ${host && html`<span class="tag clip" title=${host}>${host}</span>`}
        <${IconButton} icon="upload" label="Upload files" onClick=${() => pick(false)} />
        <${IconButton} icon="uploadFolder" label="Upload a folder" onClick=${() => pick(true)} />
        <${IconButton} icon="refresh" label="Refresh" onClick=${reload} />
        <${IconButton} icon="close" label="Close files" onClick=${close} />
      </header>
      <input type="file" multiple hidden ref=${picker} onChange=${onPicked} />
      <input class="filter" aria-label="Filter" placeholder="Filter" value=${filter} onInput=${withValue(setFilter)} />
      <${Problem} text=${error} />
      ${entries && html`<${Listing} host=${host} entries=${entries} filter=${filter} onEnter=${enter} />`}
    </aside>`;
}

/** @param {Place} directory */
async function listSorted(directory) {
  const files = await listDirectory(directory);
  return files.sort((a, b) => Number(b.is_directory) - Number(a.is_directory) || byName.compare(a.name, b.name));
}

/** @param {{host: string, entries: Entry[], filter: string, onEnter: (path: string) => void}} props */
function Listing({ host, entries, filter, onEnter }) {
  const matching = entries.filter(({ name }) => name.toLowerCase().includes(filter.toLowerCase()));
  const rows = matching.slice(0, MAX_ROWS).map(({ path, name, is_directory, size }) =>
    is_directory
      ? html`
        <button key=${path} type="button" class="item" onClick=${() => onEnter(path)}>
          <${Icon} name="folder" /><span class="clip grow">${name}</span>
        </button>`
      : html`
        <a key=${path} class="item" href=${downloadAddress({ host, path })} download=${name} title=${`Download ${name}`}
          onClick=${(/** @type {Event} */ event) => fetchFile(event, { host, path }, name)}>
          <${Icon} name="file" /><span class="clip grow">${name}</span>
          <span class="hint">${formatSize(size)}</span>
        </a>`,
  );
  return html`
    <div class="listing" onKeyDown=${arrowsMoveAmong(".item")}>
      ${rows}
      ${matching.length === 0 && html`<p class="hint">${filter ? "No name matches." : "This directory is empty."}</p>`}
      ${matching.length > MAX_ROWS && html`<p class="hint">${matching.length - MAX_ROWS} more. Use the filter.</p>`}
    </div>`;
}

/**
 * @param {Event} event
 * @param {Place} file
 * @param {string} name
 */
function fetchFile(event, file, name) {
  event.preventDefault();
  checkDownload(file).then(
    () => download(downloadAddress(file), name),
    (error) => notify(`${name} was not downloaded. ${messageOf(error)}`, "error"),
  );
}

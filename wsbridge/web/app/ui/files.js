import { useRef, useState } from "preact/hooks";
import { attempt } from "../model/notices.js";
import { parent } from "../model/paths.js";
import { upload } from "../model/uploads.js";
import { downloadAddress, listDirectory } from "../net/files.js";
import { IconButton, Problem } from "./controls.js";
import { useElement, useLoaded } from "./hooks.js";
import { arrowsMoveAmong, html, withValue } from "./html.js";
import { Icon } from "./icons.js";

/** @import { SessionInfo } from "../net/types.js" */
/** @import { Workspace } from "../workspace/workspace.js" */
/** @import { Entry } from "../net/files.js" */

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
  const { value: entries, error } = useLoaded(() => listSorted(path), [path, reloads]);
  const picker = useRef(/** @type {HTMLInputElement | null} */ (null));
  const panel = useElement((element) => workspace.wantsFocus || element.focus(), [chosen]);
  const reload = () => setReloads((count) => count + 1);
  const close = () => workspace.setFilesOpen(false);

  /** @param {string} directory */
  function enter(directory) {
    setChosen(directory);
    setFilter("");
  }
  /** @param {FileList | null | undefined} files */
  function send(files) {
    if (files?.length) attempt(() => upload([...files], path).then(reload));
    if (picker.current) picker.current.value = "";
  }

  return html`
    <aside class="files" aria-label="Files" tabindex="-1" ref=${panel}
      onDrop=${(/** @type {DragEvent} */ event) => send(event.dataTransfer?.files)}
      onKeyDown=${(/** @type {KeyboardEvent} */ event) => event.key === "Escape" && close()}>
      <header class="bar">
        <${IconButton} icon="up" label="Parent directory" disabled=${path === "/"}
          onClick=${() => enter(parent(path))} />
        <h2 class="path clip grow" title=${path}><bdi>${workspace.shorten(path)}</bdi></h2>
        <${IconButton} icon="upload" label="Upload files" onClick=${() => picker.current?.click()} />
        <${IconButton} icon="refresh" label="Refresh" onClick=${reload} />
        <${IconButton} icon="close" label="Close files" onClick=${close} />
      </header>
      <input type="file" multiple hidden ref=${picker} onChange=${() => send(picker.current?.files)} />
      <input class="filter" aria-label="Filter" placeholder="Filter" value=${filter} onInput=${withValue(setFilter)} />
      <${Problem} text=${error} />
      ${entries && html`<${Listing} entries=${entries} filter=${filter} onEnter=${enter} />`}
    </aside>`;
}

/** @param {string} path */
async function listSorted(path) {
  const { files } = await listDirectory(path);
  return files.sort((a, b) => Number(b.is_directory) - Number(a.is_directory) || byName.compare(a.name, b.name));
}

/** @param {{entries: Entry[], filter: string, onEnter: (path: string) => void}} props */
function Listing({ entries, filter, onEnter }) {
  const matching = entries.filter(({ name }) => name.toLowerCase().includes(filter.toLowerCase()));
  const rows = matching.slice(0, MAX_ROWS).map(({ path, name, is_directory, size }) =>
    is_directory
      ? html`
        <button key=${path} type="button" class="item" onClick=${() => onEnter(path)}>
          <${Icon} name="folder" /><span class="clip grow">${name}</span>
        </button>`
      : html`
        <a key=${path} class="item" href=${downloadAddress(path)} download=${name} title=${`Download ${name}`}>
          <${Icon} name="file" /><span class="clip grow">${name}</span>
          <span class="hint">${formatSize(size ?? 0)}</span>
        </a>`,
  );
  return html`
    <div class="listing" onKeyDown=${arrowsMoveAmong(".item")}>
      ${rows}
      ${matching.length === 0 && html`<p class="hint">${filter ? "No name matches." : "This directory is empty."}</p>`}
      ${matching.length > MAX_ROWS && html`<p class="hint">${matching.length - MAX_ROWS} more. Use the filter.</p>`}
    </div>`;
}

/** @param {number} bytes */
function formatSize(bytes) {
  const units = ["B", "kB", "MB", "GB", "TB"];
  const power = Math.min(Math.floor(Math.log10(Math.max(bytes, 1)) / 3), units.length - 1);
  return `${(bytes / 1000 ** power).toFixed(power > 0 ? 1 : 0)} ${units[power]}`;
}

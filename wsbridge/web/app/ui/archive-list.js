import { useState } from "preact/hooks";
import { formatMoment, formatSize } from "../model/format.js";
import { nameOf } from "../model/sessions.js";
import { MenuButton } from "./controls.js";
import { arrowsMoveAmong, html } from "./html.js";
import { Icon } from "./icons.js";

/** @import { SessionInfo } from "../net/types.js" */
/** @import { Workspace } from "../workspace/workspace.js" */

/** The switcher reaches the rest. */
const MAX_ROWS = 200;

/**
 * The closed sessions, folded away under the list of live ones.
 * @param {{workspace: Workspace}} props
 */
export function ArchiveList({ workspace }) {
  const { archive, archivedPane } = workspace;
  const [unfolded, setUnfolded] = useState(/** @type {boolean | null} */ (null));
  const open = unfolded ?? archivedPane !== null;
  const { length } = archive.all;
  if (length === 0 && !archive.stale && !unfolded) return null;
  function toggle() {
    setUnfolded(!open);
    if (!open) archive.refresh(); // the server does not tell when one expires or is erased
  }
  const rows = (open ? archive.all.slice(0, MAX_ROWS) : []).map(
    (session) => html`<${Row} key=${session.id} workspace=${workspace} session=${session} />`,
  );
  return html`
    <div class="archive">
      <button type="button" class="item hint" aria-expanded=${open} onClick=${toggle}>
        <${Icon} name="unfold" /><span class="grow">Archived</span>${(open || !archive.stale) && length}
      </button>
      <ul aria-label="Archived sessions" hidden=${!open} onKeyDown=${arrowsMoveAmong(".session")} onClick=${() => setUnfolded(true)}>
        ${rows}
        ${length > MAX_ROWS && html`<li class="hint detail">Find the other ${length - MAX_ROWS} by name in the switcher.</li>`}
      </ul>
    </div>`;
}

/** @param {{workspace: Workspace, session: SessionInfo}} props */
function Row({ workspace, session }) {
  const current = session.id === workspace.views.focused;
  return html`
    <li>
      <button type="button" class="session" aria-current=${current} onClick=${() => workspace.showAny(session)}>
        <span class="line">
          <span class="name clip">${nameOf(session)}</span>
          <span class="hint clip grow">${session.command}</span>
        </span>
        <span class="hint detail">${formatMoment(session.last_activity)} · ${formatSize(session.offset)}</span>
      </button>
      <span class="row-actions"><${MenuButton} workspace=${workspace} id=${session.id} /></span>
    </li>`;
}

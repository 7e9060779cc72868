import { attempt } from "../model/notices.js";
import { ownNameOf } from "../model/sessions.js";
import { openPaired } from "../workspace/actions.js";
import { Choice, IconButton, MenuButton } from "./controls.js";
import { html } from "./html.js";
import { NeedsButton } from "./marks.js";

/** @import { SessionInfo } from "../net/types.js" */
/** @import { Workspace } from "../workspace/workspace.js" */

/**
 * The strip above the terminal on a phone.
 * @param {{workspace: Workspace}} props
 */
export function PhoneBar({ workspace }) {
  const { shownSession: session, sessions, identity, archivedPane } = workspace;
  const main = archivedPane ? session : session && (sessions.parentOf(session) ?? session);
  const openDrawer = () => workspace.setDialog({ kind: "drawer" });
  const drawerButton = html`<${IconButton} icon="menu" label="Sessions" onClick=${openDrawer} />`;
  return html`
    <header class="bar phone-bar">
      ${identity?.role !== "guest" && drawerButton}
      <h2 class="clip grow">
        ${main?.host && html`<span class="host-of hint clip">${main.host}/</span>`}${main ? ownNameOf(main) : "panemux"}
      </h2>
      <${NeedsButton} workspace=${workspace} />
      ${workspace.pane?.readOnly && html`<span class="tag">read-only</span>`}
      ${archivedPane && html`<span class="tag">archived</span>`}
      ${main && !archivedPane && html`<${ViewPicker} workspace=${workspace} main=${main} />`}
      ${session && html`<${MenuButton} workspace=${workspace} id=${session.id} />`}
    </header>`;
}

/** @param {{workspace: Workspace, main: SessionInfo}} props */
function ViewPicker({ workspace, main }) {
  const views = {
    Main: () => workspace.show(main.id),
    ...(workspace.can("create", main.host) && { Paired: () => openPaired(workspace, main.id) }),
    ...(workspace.can("files", main.host) && { Files: () => workspace.setFilesOpen(true) }),
  };
  const names = Object.keys(views);
  if (names.length === 1) return null;
  const terminal = workspace.views.focused === main.id ? "Main" : "Paired";
  const choose = (/** @type {keyof typeof views} */ name) => attempt(() => views[name]?.());
  return html`
    <${Choice} label="View" options=${names.map((name) => [name, name])}
      value=${workspace.filesOpen ? "Files" : terminal} onChange=${choose} />`;
}

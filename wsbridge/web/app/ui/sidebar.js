import { commandsFor } from "../workspace/commands.js";
import { ArchiveList } from "./archive-list.js";
import { CommandButton } from "./controls.js";
import { HostGroups } from "./host-groups.js";
import { arrowsMoveAmong, html } from "./html.js";
import { NeedsButton } from "./marks.js";
import { SessionRows } from "./session-rows.js";

/** @import { Workspace } from "../workspace/workspace.js" */

/**
 * The list of sessions: a column on a desktop, and a drawer on a phone.
 * @param {{workspace: Workspace}} props
 */
export function Sidebar({ workspace }) {
  const commands = commandsFor(workspace);
  const list = workspace.hosts.any
    ? html`<${HostGroups} workspace=${workspace} />`
    : html`
      <ul onKeyDown=${arrowsMoveAmong(".session")}>
        <${SessionRows} workspace=${workspace} sessions=${workspace.sessions.on("")} />
      </ul>`;
  return html`
    <nav class="sidebar" aria-label="Sessions">
      <header class="bar">
        <h2>Sessions</h2>
        <${NeedsButton} workspace=${workspace} />
        <${CommandButton} commands=${commands} id="switcher" icon="search" />
        <${CommandButton} commands=${commands} id="search" icon="history" />
        <${CommandButton} commands=${commands} id=${workspace.hosts.any ? "new-on" : "new"} icon="plus" />
        <${CommandButton} commands=${commands} id="sidebar" icon="sidebar" />
      </header>
      ${list}
      <${ArchiveList} workspace=${workspace} />
      <footer class="bar">
        <span class="hint clip">${workspace.identity?.name}${!workspace.can("type") && " · read-only"}</span>
        <${CommandButton} commands=${commands} id="settings" icon="settings" />
      </footer>
    </nav>`;
}

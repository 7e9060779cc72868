import { nameOf } from "../model/sessions.js";
import { commandsFor } from "../workspace/commands.js";
import { ArchiveList } from "./archive-list.js";
import { CommandButton, MenuButton } from "./controls.js";
import { arrowsMoveAmong, html } from "./html.js";
import { Icon } from "./icons.js";

/** @import { SessionInfo } from "../net/types.js" */
/** @import { Workspace } from "../workspace/workspace.js" */

/**
 * The list of sessions: a column on a desktop, and a drawer on a phone.
 * @param {{workspace: Workspace}} props
 */
export function Sidebar({ workspace }) {
  const commands = commandsFor(workspace);
  const rows = workspace.sessions.all.map(
    (session) => html`<${Row} key=${session.id} workspace=${workspace} session=${session} />`,
  );
  return html`
    <nav class="sidebar" aria-label="Sessions">
      <header class="bar">
        <h2>Sessions</h2>
        <${CommandButton} commands=${commands} id="switcher" icon="search" />
        <${CommandButton} commands=${commands} id="search" icon="history" />
        <${CommandButton} commands=${commands} id="new" icon="plus" />
        <${CommandButton} commands=${commands} id="sidebar" icon="sidebar" />
      </header>
      <ul onKeyDown=${arrowsMoveAmong(".session")}>${rows}</ul>
      <${ArchiveList} workspace=${workspace} />
      <footer class="bar">
        <span class="hint clip">${workspace.identity?.name}${!workspace.can("type") && " · read-only"}</span>
        <${CommandButton} commands=${commands} id="settings" icon="settings" />
      </footer>
    </nav>`;
}

/** @param {{workspace: Workspace, session: SessionInfo}} props */
function Row({ workspace, session }) {
  const { id, cwd } = session;
  const current = id === workspace.views.focused;
  const commands = commandsFor(workspace, session);
  return html`
    <li data-shown=${workspace.visible.includes(id)} data-paired=${Boolean(workspace.sessions.parentOf(session))}>
      <button type="button" class="session" aria-current=${current} onClick=${() => workspace.show(id)}>
        <span class="line">
          <${StateDot} session=${session} />
          <span class="name clip">${nameOf(session)}</span>
          <span class="hint clip grow">${activityOf(session)}</span>
          <${Marks} workspace=${workspace} session=${session} />
        </span>
        <span class="path hint clip" title=${cwd}><bdi>${workspace.shorten(cwd)}</bdi></span>
      </button>
      <span class="row-actions">
        <${CommandButton} commands=${commands} id="beside" icon="splitRight" tabindex="-1" />
        <${MenuButton} workspace=${workspace} id=${id} />
      </span>
    </li>`;
}

/** @param {{workspace: Workspace, session: SessionInfo}} props */
function Marks({ workspace, session }) {
  const mark = workspace.visible.includes(session.id) ? null : workspace.sessions.markOf(session);
  const others = workspace.othersIn(session);
  const watching = `Also here: ${others.map(({ name, door }) => `${name} (${door})`).join(", ")}`;
  return html`
    ${session.state === "exited" && html`<span class="tag">exited ${session.exit_code}</span>`}
    ${others.length > 0 && html`<span class="count" title=${watching}><${Icon} name="eye" />${others.length}</span>`}
    ${mark === "bell" && html`<span class="bell" role="img" aria-label="Bell"><${Icon} name="bell" /></span>`}
    ${mark === "output" && html`<span class="unseen" role="img" aria-label="Unseen output" />`}`;
}

/** @param {{session: SessionInfo}} props */
export function StateDot({ session: { state, exit_code } }) {
  return html`<span class="dot" role="img" aria-label=${state} data-state=${exit_code ? "failed" : state} />`;
}

/** @param {SessionInfo} session the title alone would not do: a shell's stays up while it runs another program */
export const activityOf = ({ foreground, command, title }) =>
  [foreground || command, title].filter(Boolean).join(" · ");

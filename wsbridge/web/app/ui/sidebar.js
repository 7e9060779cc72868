import { nameOf } from "../model/sessions.js";
import { commandsFor } from "../workspace/commands.js";
import { ArchiveList } from "./archive-list.js";
import { CommandButton, MenuButton } from "./controls.js";
import { arrowsMoveAmong, html } from "./html.js";
import { Icon } from "./icons.js";
import { Mark, NeedsButton, StateDot } from "./marks.js";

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
        <${NeedsButton} workspace=${workspace} />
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
  const { id, cwd, attention } = session;
  const current = id === workspace.views.focused;
  const commands = commandsFor(workspace, session);
  const path = html`<span class="path hint clip" title=${cwd}><bdi>${workspace.shorten(cwd)}</bdi></span>`;
  return html`
    <li data-shown=${workspace.visible.includes(id)} data-paired=${Boolean(workspace.sessions.parentOf(session))}>
      <button type="button" class="session" aria-current=${current} onClick=${() => workspace.show(id)}>
        <span class="line">
          <${StateDot} session=${session} />
          <span class="name clip">${nameOf(session)}</span>
          <span class="hint clip grow">${activityOf(session)}</span>
          <${Tags} workspace=${workspace} session=${session} />
        </span>
        ${attention ? html`<${Mark} mark=${attention} />` : path}
      </button>
      <span class="row-actions">
        <${CommandButton} commands=${commands} id="beside" icon="splitRight" tabindex="-1" />
        <${MenuButton} workspace=${workspace} id=${id} />
      </span>
    </li>`;
}

/** @param {{workspace: Workspace, session: SessionInfo}} props */
function Tags({ workspace, session }) {
  const others = workspace.othersIn(session);
  const watching = `Also here: ${others.map(({ name, door }) => `${name} (${door})`).join(", ")}`;
  return html`
    ${session.state === "exited" && html`<span class="tag">exited ${session.exit_code}</span>`}
    ${others.length > 0 && html`<span class="count" title=${watching}><${Icon} name="eye" />${others.length}</span>`}`;
}

/** @param {SessionInfo} session the title alone would not do: a shell's stays up while it runs another program */
export const activityOf = ({ foreground, command, title }) =>
  [foreground || command, title].filter(Boolean).join(" · ");

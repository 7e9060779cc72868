import { ownNameOf } from "../model/sessions.js";
import { commandsFor } from "../workspace/commands.js";
import { CommandButton, MenuButton } from "./controls.js";
import { html } from "./html.js";
import { Icon } from "./icons.js";
import { Mark, StateDot } from "./marks.js";

/** @import { SessionInfo } from "../net/types.js" */
/** @import { Workspace } from "../workspace/workspace.js" */

/**
 * The list's items for some sessions of one machine.
 * @param {{workspace: Workspace, sessions: SessionInfo[]}} props
 */
export function SessionRows({ workspace, sessions }) {
  return sessions.map((session) => html`<${Row} key=${session.id} workspace=${workspace} session=${session} />`);
}

/** @param {{workspace: Workspace, session: SessionInfo}} props */
function Row({ workspace, session }) {
  const { id, host, cwd, attention } = session;
  const current = id === workspace.views.focused;
  const commands = commandsFor(workspace, session);
  const path = html`<span class="path hint clip" title=${cwd}><bdi>${workspace.shorten(cwd, host)}</bdi></span>`;
  return html`
    <li data-shown=${workspace.visible.includes(id)} data-paired=${Boolean(workspace.sessions.parentOf(session))}>
      <button type="button" class="session" aria-current=${current} onClick=${() => workspace.show(id)}>
        <span class="line">
          <${StateDot} session=${session} />
          <span class="name clip">${ownNameOf(session)}</span>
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

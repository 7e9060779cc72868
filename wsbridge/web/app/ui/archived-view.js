import { formatDate } from "../model/format.js";
import { nameOf } from "../model/sessions.js";
import { compact } from "../model/settings.js";
import { commandsFor } from "../workspace/commands.js";
import { CommandButton, MenuButton } from "./controls.js";
import { FindBar } from "./find-bar.js";
import { useElement } from "./hooks.js";
import { html } from "./html.js";
import { ReaderBar } from "./reader-bar.js";

/** @import { ArchivedPane } from "../terminal/archived-pane.js" */
/** @import { Workspace } from "../workspace/workspace.js" */

/**
 * A closed session's log, on the whole stage.
 * @param {{workspace: Workspace, pane: ArchivedPane}} props
 */
export function ArchivedView({ workspace, pane }) {
  const { session, reader, find } = pane;
  const host = useElement((element) => pane.show(element));
  const commands = commandsFor(workspace, session);
  const header = html`
    <header class="bar">
      <h2 class="clip">${nameOf(session)}</h2>
      <span class="tag">archived</span>
      <span class="hint clip grow">${session.command} · last active ${formatDate(session.last_activity)}</span>
      <span class="pane-actions">
        <${CommandButton} commands=${commands} id="find" icon="search" />
        <${CommandButton} commands=${commands} id="download" icon="download" />
      </span>
      <${MenuButton} workspace=${workspace} id=${session.id} />
    </header>`;
  const empty = reader.window?.entries.length === 0;
  return html`
    <section class="pane archived" aria-label=${nameOf(session)} data-focused="true" data-state="archived">
      ${!compact.matches && header}
      <div class="pane-body">
        <div ref=${host} />
        ${empty && html`<div class="empty"><p>It printed nothing.</p></div>`}
        ${find.requests > 0 && html`<${FindBar} find=${find} />`}
        <div class="pane-notes" data-edge="bottom">
          ${!empty && html`<${ReaderBar} pane=${pane} session=${session} />`}
        </div>
      </div>
    </section>`;
}

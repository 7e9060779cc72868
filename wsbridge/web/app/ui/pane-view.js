import { attempt } from "../model/notices.js";
import { isConfined, nameOf } from "../model/sessions.js";
import { compact } from "../model/settings.js";
import { switchPaired } from "../workspace/actions.js";
import { commandsFor } from "../workspace/commands.js";
import { Choice, CommandButton, MenuButton } from "./controls.js";
import { FindBar } from "./find-bar.js";
import { useElement } from "./hooks.js";
import { html } from "./html.js";
import { Icon } from "./icons.js";
import { Mark, StateDot } from "./marks.js";
import { PaneNotes } from "./pane-notes.js";
import { activityOf } from "./session-rows.js";

/** @import { SessionInfo } from "../net/types.js" */
/** @import { Workspace } from "../workspace/workspace.js" */
/** @import { Pane } from "../terminal/pane.js" */

/** @param {{workspace: Workspace, id: string, pane: Pane, place?: object}} props with no place, the pane is hidden */
export function PaneView({ workspace, id, pane, place }) {
  const session = workspace.sessions.get(id);
  const visible = Boolean(place);
  const focused = id === workspace.views.focused;
  const host = useElement((element) => visible && pane.show(element), [visible]);

  function onFocusIn() {
    if (id === workspace.views.focused) return;
    workspace.show(id);
    workspace.wantsFocus = false; // it is already where the user put it
  }

  const { state, loading } = pane.attachment;
  const chrome = visible && session;
  return html`
    <section class="pane" style=${place} hidden=${!visible} aria-label=${session ? nameOf(session) : "Starting"}
      data-focused=${focused} data-state=${state} aria-busy=${state === "live" && loading} onFocusIn=${onFocusIn}>
      ${chrome && html`<${Header} workspace=${workspace} session=${session} pane=${pane} />`}
      ${!session && !compact.matches && html`<header class="bar hint">Starting…</header>`}
      <div class="pane-body">
        <div ref=${host} data-history=${pane.backfill.pending ? "coming" : "whole"} />
        ${pane.find.requests > 0 && html`<${FindBar} find=${pane.find} />`}
        ${chrome && html`<${PaneNotes} workspace=${workspace} session=${session} pane=${pane} />`}
      </div>
    </section>`;
}

/** @param {{workspace: Workspace, session: SessionInfo, pane: Pane}} props */
function Header({ workspace, session, pane }) {
  const tabs = placeTabs(workspace, session);
  if (compact.matches) return tabs && html`<header class="bar">${tabs}</header>`;
  const commands = commandsFor(workspace, session);
  const others = workspace.othersIn(session);
  const mark = session.id !== workspace.views.focused && session.attention;
  const isPaired = Boolean(workspace.sessions.parentOf(session));
  /** @param {MouseEvent} event */
  const focusPane = ({ target }) => target instanceof Element && !target.closest("button") && pane.focus();
  return html`
    <header class="bar" onClick=${focusPane}>
      <${StateDot} session=${session} />
      <h2 class="clip">${nameOf(session)}</h2>
      ${tabs || (isConfined(session) && html`<span class="tag">${session.container || "sandbox"}</span>`)}
      ${session.recording && html`<span class="tag">recorded</span>`}
      ${pane.readOnly && html`<span class="tag">read-only</span>`}
      ${mark ? html`<${Mark} mark=${mark} />` : html`<span class="hint clip grow">${activityOf(session)}</span>`}
      ${others.length > 0 && html`<${ViewerCount} workspace=${workspace} session=${session} />`}
      <span class="pane-actions">
        ${!isPaired && html`<${CommandButton} commands=${commands} id="paired" icon="paired" />`}
        <${CommandButton} commands=${commands} id="split-right" icon="splitRight" />
        <${CommandButton} commands=${commands} id="split-down" icon="splitDown" />
        <${CommandButton} commands=${commands} id="files" icon="folder" />
        <${CommandButton} commands=${commands} id="share" icon="share" />
      </span>
      <${MenuButton} workspace=${workspace} id=${session.id} />
    </header>`;
}

/** @param {{workspace: Workspace, session: SessionInfo}} props */
function ViewerCount({ workspace, session }) {
  const { length } = workspace.othersIn(session);
  const open = () => workspace.setDialog({ kind: "viewers", id: session.id });
  return html`
    <button type="button" class="icon-button count" aria-label="Who is watching: ${length}" title="Who is watching"
      onClick=${open}>
      <${Icon} name="eye" />${length}
    </button>`;
}

/**
 * The paired terminal of a sandbox or a container can be inside it, or on the host.
 * @param {Workspace} workspace
 * @param {SessionInfo} session
 */
function placeTabs(workspace, session) {
  const parent = workspace.sessions.parentOf(session);
  if (!parent || !isConfined(parent) || !workspace.can("host", session.host)) return null;
  const options = [
    [true, "Host"],
    [false, "Container"],
  ];
  const choose = (/** @type {boolean} */ onHost) => attempt(() => switchPaired(workspace, session, onHost));
  return html`
    <${Choice} label="Where the shell runs" options=${options} value=${!isConfined(session)} onChange=${choose} />`;
}

// What floats over one pane: why it has stopped, whose size it has, and the way back from history.

import { describeHost } from "../model/hosts.js";
import { attempt } from "../model/notices.js";
import { describeExit } from "../model/sessions.js";
import { commandsFor, runCommand } from "../workspace/commands.js";
import { html, keepFocus } from "./html.js";
import { Icon } from "./icons.js";
import { ReaderBar, ReaderNews } from "./reader-bar.js";

/** @import { SessionInfo } from "../net/types.js" */
/** @import { Workspace } from "../workspace/workspace.js" */
/** @import { Pane } from "../terminal/pane.js" */

const HOST_OFFLINE = 1014;
const KICKED = 4002;

/** @param {{workspace: Workspace, session: SessionInfo, pane: Pane}} props */
export function PaneNotes({ workspace, session, pane }) {
  const { state, exit } = pane.attachment;
  const { buffer, rows } = pane.screen.terminal;
  const connected = workspace.connection.state === "open";
  const away = state === "waiting" && (session.offline || exit?.code === HOST_OFFLINE);
  const interruption = away
    ? html`<${HostAway} workspace=${workspace} session=${session} />`
    : exit && html`<${Interrupted} pane=${pane} />`;
  const ending =
    state === "exited" ? html`<${Exited} workspace=${workspace} session=${session} />` : connected && interruption;
  const reading = pane.reader.open;
  // A program's last words are at the cursor, so keep clear of it.
  const atTop = reading || buffer.active.cursorY > rows / 2;
  return html`
    <div class="pane-notes" data-edge="top">${atTop && ending}</div>
    <div class="pane-notes" data-edge="bottom">
      ${!atTop && ending}
      ${state === "live" && !reading && pane.borrowsSize && html`<${BorrowedSize} pane=${pane} />`}
      ${pane.unsent && (pane.attachment.outbox.handedBack || !connected || away) && html`<${Unsent} pane=${pane} />`}
      ${!reading && pane.reader.travelling && pane.find.requests === 0 && html`<${ReaderNews} text="Loading…" />`}
      ${reading && html`<${ReaderBar} pane=${pane} session=${session} />`}
      ${(reading || pane.scrolledBack) && html`<${BackToLive} pane=${pane} />`}
    </div>`;
}

/** @param {{workspace: Workspace, session: SessionInfo}} props */
function Exited({ workspace, session }) {
  const buttons = commandsFor(workspace, session)
    .filter(({ id }) => id === "restart" || id === "close")
    .map((command) => {
      const [kind, label] = command.id === "restart" ? ["primary", "Restart"] : ["", "Close"];
      return html`<button type="button" class="button ${kind}" onClick=${() => runCommand(command)}>${label}</button>`;
    });
  return html`
    <div class="note" role="alert">
      <strong>${describeExit(session)}</strong>
      <span class="note-actions">${buttons}</span>
    </div>`;
}

/** @param {{workspace: Workspace, session: SessionInfo}} props */
function HostAway({ workspace, session }) {
  const host = workspace.hosts.get(session.host);
  // The list of hosts may be a moment behind.
  const state = host?.last_seen && !host.online ? describeHost(host) : "away";
  return html`
    <div class="note host-away" role="alert">
      <strong>${session.host} is ${state}</strong>
      <span class="hint">This goes on when it is back.</span>
    </div>`;
}

/** @param {{pane: Pane}} props */
function Interrupted({ pane }) {
  const { state, exit } = pane.attachment;
  const stopped = exit?.code === KICKED ? "You were removed from this session" : exit?.message || "Detached";
  function retry() {
    pane.attachment.start();
    pane.focus();
  }
  return html`
    <div class="note" role="alert">
      <strong>${state === "stopped" ? stopped : "Attaching again…"}</strong>
      ${exit?.code && html`<span class="hint">${exit.code} ${exit.reason}</span>`}
      <button type="button" class="button" onClick=${retry}>Retry</button>
    </div>`;
}

/** @param {{pane: Pane}} props */
function Unsent({ pane }) {
  const { outbox, state } = pane.attachment;
  const fate = outbox.doubtful ? "May not have arrived" : "Not sent";
  const send = html`<button type="button" class="button primary" onClick=${() => attempt(() => pane.resend())}>Type it</button>`;
  return html`
    <div class="note unsent" role="alert" onMouseDown=${keepFocus}>
      <strong>${outbox.handedBack ? fate : "Not sent yet"}</strong>
      <code class="clip">${pane.unsent}</code>
      <span class="note-actions">
        ${state === "live" && send}
        <button type="button" class="button" onClick=${() => outbox.withdraw()}>Discard</button>
      </span>
    </div>`;
}

/** @param {{pane: Pane}} props */
function BorrowedSize({ pane }) {
  const { terminal, capacity } = pane.screen;
  const { cols, rows } = terminal;
  const whose = pane.readOnly ? "the session’s size" : "another viewer’s size. Type to take it";
  const toggle = html`
    <button type="button" class="link" onMouseDown=${keepFocus} onClick=${() => pane.toggleScaled()}>
      ${pane.scaled ? "Actual size" : "Fit"}
    </button>`;
  return html`
    <div class="note size-hint">
      <span>${cols}×${rows}, ${pane.attachment.sizePinned ? "a pinned size" : whose}</span>
      ${(cols > capacity.cols || rows > capacity.rows || !pane.scaled) && toggle}
    </div>`;
}

/** @param {{pane: Pane}} props */
function BackToLive({ pane }) {
  return html`
    <button type="button" class="button primary pill" onMouseDown=${keepFocus} onClick=${() => pane.backToLive()}>
      <${Icon} name="down" />Back to live
    </button>`;
}

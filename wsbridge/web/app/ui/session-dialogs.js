// The small dialogs about one session.

import { useMemo } from "preact/hooks";
import { formatMoment } from "../model/format.js";
import { attempt } from "../model/notices.js";
import { nameOf } from "../model/sessions.js";
import { sessionAddress } from "../net/site.js";
import { closeSession, restartSession } from "../workspace/actions.js";
import { eraseSession } from "../workspace/log-actions.js";
import { CopyField, Problem, useAction } from "./controls.js";
import { useElement, useRepeated } from "./hooks.js";
import { html } from "./html.js";
import { Sheet } from "./modal.js";
import { SHARES_EVERY } from "./share.js";

/** @import { Viewer } from "../net/types.js" */
/** @import { DialogProps } from "./modal.js" */

/** @param {DialogProps} props */
export function Rename({ workspace, session, close }) {
  const input = useElement((/** @type {HTMLInputElement} */ element) => {
    element.value = session.name;
    element.select();
  });
  const { run, error } = useAction(async () => {
    const name = input.current?.value.trim();
    if (!name) throw new Error("A name needs more than spaces.");
    if (workspace.sessions.on(session.host).some((other) => other.name === name && other.id !== session.id)) {
      throw new Error(`Another session is named “${name}”.`);
    }
    close(); // what is typed next is for the terminal, however slow the link
    attempt(() => workspace.sessions.rename(session.id, name));
  });
  return html`
    <${Sheet} title="Rename session" close=${close}>
      <form onSubmit=${run}>
        <label>Name<input ref=${input} required autocapitalize="off" spellcheck=${false} /></label>
        <${Problem} text=${error} />
        <div class="buttons"><button class="button primary">Rename</button></div>
      </form>
    <//>`;
}

/** @param {DialogProps} props */
export function Close({ workspace, session, close }) {
  const { run, error } = useAction(() => closeSession(workspace, session));
  const paired = workspace.sessions.pairedWith(session).length > 0;
  return html`
    <${Sheet} title="Close ${nameOf(session)}?" close=${close}>
      <p>
        This ends its programs${paired && " and its paired terminal"}, for everyone who is attached. To leave it
        ${" "}running, just close the tab.
      </p>
      <${Problem} text=${error} />
      <div class="buttons">
        <button type="button" class="button" onClick=${close}>Cancel</button>
        <button type="button" class="button danger" autofocus onClick=${run}>Close session</button>
      </div>
    <//>`;
}

/** @param {DialogProps} props */
export function Erase({ workspace, session, close }) {
  const { run, error } = useAction(() => eraseSession(workspace, session));
  return html`
    <${Sheet} title="Erase ${nameOf(session)}?" close=${close}>
      <p>This removes all that it printed from the server, for everyone. It cannot be undone.</p>
      <${Problem} text=${error} />
      <div class="buttons">
        <button type="button" class="button" autofocus onClick=${close}>Cancel</button>
        <button type="button" class="button danger" onClick=${run}>Erase</button>
      </div>
    <//>`;
}

/** @param {DialogProps} props */
export function Restart({ workspace, session, close }) {
  const { length } = workspace.shares.of(session.id);
  function restart() {
    close();
    attempt(() => restartSession(workspace, session));
  }
  return html`
    <${Sheet} title="Restart ${nameOf(session)}?" close=${close}>
      <p>This ends ${length === 1 ? "its share" : `its ${length} shares`}. Guests will need a new link.</p>
      ${session.recorded && html`<p>What has been recorded so far stays, under Replay recording.</p>`}
      <div class="buttons">
        <button type="button" class="button" onClick=${close}>Cancel</button>
        <button type="button" class="button primary" autofocus onClick=${restart}>Restart</button>
      </div>
    <//>`;
}

/** @param {DialogProps} props */
export function Connect({ workspace, session, close }) {
  return html`
    <${Sheet} title="Connect to ${nameOf(session)}" close=${close}>
      <${CopyField} label="SSH command" text="${workspace.identity?.ssh} attach ${session.id}" />
      <${CopyField} label="Link" text=${sessionAddress(session.id)} />
      <p class="hint">These work for people who can already log in to this server.</p>
    <//>`;
}

/** @param {DialogProps} props */
export function Viewers(props) {
  const { workspace, session, close } = props;
  useRepeated(() => workspace.can("share") && workspace.shares.refresh(), SHARES_EVERY);
  const anyGuest = session.viewers.some((viewer) => workspace.shares.usedBy(viewer));
  const viewers = session.offline ? [] : session.viewers;
  const rows = viewers.map((viewer) => html`<${ViewerRow} key=${viewer.id} viewer=${viewer} ...${props} />`);
  return html`
    <${Sheet} title="Who is watching ${nameOf(session)}" close=${close}>
      <ul class="rows" tabindex="-1" autofocus>${rows}</ul>
      ${rows.length === 0 && html`<p class="hint">${session.offline ? "Its host is offline." : "Nobody is attached."}</p>`}
      ${anyGuest && html`<p class="hint">A guest who is disconnected can come back until their link is revoked.</p>`}
    <//>`;
}

/** @param {DialogProps & {viewer: Viewer}} props */
function ViewerRow({ workspace, session, viewer }) {
  const share = workspace.shares.usedBy(viewer);
  const kick = useAction(() => workspace.connection.text("kick", session.id, viewer.id));
  const revoke = useAction(async () => share && workspace.shares.revoke(share.id));
  const door = { http: "browser or API", ssh: "SSH", local: "local terminal" }[viewer.door] ?? viewer.door;
  const isSelf = !workspace.othersIn(session).includes(viewer);
  const mayKick = !isSelf && workspace.can("manage", session.host);
  return html`
    <li>
      <span class="clip grow">
        ${viewer.name}
        <span class="hint detail">${isSelf ? "this page" : door}${viewer.read_only && ", read-only"}, since${" "}
          ${formatMoment(viewer.since)}</span>
      </span>
      <span class="buttons">
        ${mayKick && html`<button type="button" class="button" onClick=${kick.run}>Disconnect</button>`}
        ${share && html`<button type="button" class="button" onClick=${revoke.run}>Revoke link</button>`}
      </span>
      <${Problem} text=${kick.error || revoke.error} />
    </li>`;
}

/**
 * The terminal's text as ordinary page content, which a finger can select and a screen reader can read.
 * @param {DialogProps} props
 */
export function TextView({ workspace, session, close }) {
  const pane = workspace.panes.get(session.id);
  // It may be opened before the terminal has anything, or all of its history.
  const text = useMemo(() => pane?.screen.text(), [Boolean(pane?.attachment.shownOffset), pane?.backfill.pending]);
  // The text has no height until its dialog has opened.
  const rest = useElement(
    (element) => queueMicrotask(() => element.scrollIntoView({ block: pane?.scrolledBack ? "start" : "end" })),
    [text],
  );
  return html`
    <${Sheet} wide title=${nameOf(session)} close=${close}>
      <pre class="mono text-view" tabindex="0" >${text?.above}<div ref=${rest}>${text?.rest}</div></pre>
    <//>`;
}

// The small dialogs about one session.

import { useMemo } from "preact/hooks";
import { nameOf } from "../model/sessions.js";
import { sessionAddress } from "../net/site.js";
import { CopyField, Problem, useAction } from "./controls.js";
import { useElement } from "./hooks.js";
import { html } from "./html.js";
import { Sheet } from "./modal.js";

/** @import { Viewer } from "../net/types.js" */
/** @import { DialogProps } from "./modal.js" */

/** @param {DialogProps} props */
export function Rename({ workspace, session, close }) {
  const input = useElement((/** @type {HTMLInputElement} */ element) => {
    element.value = session.name;
    element.select();
  });
  const { run, error } = useAction(() =>
    workspace.connection.text("modify", session.id, `--name=${input.current?.value.trim()}`).then(close),
  );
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
  const { run, error } = useAction(() => workspace.connection.text("close", session.id).then(close));
  return html`
    <${Sheet} title="Close ${nameOf(session)}?" close=${close}>
      <p>This ends its programs, for everyone who is attached. To leave it running, just close the tab.</p>
      <${Problem} text=${error} />
      <div class="buttons">
        <button type="button" class="button" onClick=${close}>Cancel</button>
        <button type="button" class="button danger" autofocus onClick=${run}>Close session</button>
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
  const { session, close } = props;
  const rows = session.viewers.map((viewer) => html`<${ViewerRow} key=${viewer.id} viewer=${viewer} ...${props} />`);
  return html`
    <${Sheet} title="Who is watching ${nameOf(session)}" close=${close}>
      <ul class="rows" tabindex="-1" autofocus>${rows}</ul>
      ${rows.length === 0 && html`<p class="hint">Nobody is attached.</p>`}
    <//>`;
}

/** @param {DialogProps & {viewer: Viewer}} props */
function ViewerRow({ workspace, session, viewer }) {
  const { run, error } = useAction(() => workspace.connection.text("kick", session.id, viewer.id));
  const door = { http: "browser or API", ssh: "SSH", local: "local terminal" }[viewer.door] ?? viewer.door;
  const isSelf = !workspace.othersIn(session).includes(viewer);
  const mayKick = !isSelf && workspace.can("manage");
  return html`
    <li>
      <span class="clip">${viewer.name}</span>
      <span class="hint clip grow">${isSelf ? "this page" : door}${viewer.read_only && ", read-only"}</span>
      <${Problem} text=${error} />
      ${mayKick && html`<button type="button" class="button" onClick=${run}>Disconnect</button>`}
    </li>`;
}

/**
 * The terminal's text as ordinary page content, which a finger can select and a screen reader can read.
 * @param {DialogProps} props
 */
export function TextView({ workspace, session, close }) {
  const text = useMemo(() => workspace.panes.get(session.id)?.screen.text(), []);
  // The text has no height until its dialog has opened.
  const view = useElement((element) => queueMicrotask(() => element.scrollTo(0, element.scrollHeight)));
  return html`
    <${Sheet} wide title=${nameOf(session)} close=${close}>
      <pre class="mono text-view" tabindex="0" ref=${view}>${text}</pre>
    <//>`;
}

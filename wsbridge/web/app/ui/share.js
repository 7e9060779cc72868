import { useState } from "preact/hooks";
import { nameOf } from "../model/sessions.js";
import { Choice, CopyField, Problem, useAction } from "./controls.js";
import { useLoaded } from "./hooks.js";
import { html } from "./html.js";
import { Sheet } from "./modal.js";

/** @import { DialogProps } from "./modal.js" */

/** @typedef {{id: string, url: string, ssh: string, warning?: string}} NewShare */
/** @typedef {{id: string, session: string, write: boolean, expires_at: string}} ListedShare */

const ACCESS = [
  [false, "Watch"],
  [true, "Watch and type"],
];

const LIFETIMES = [
  ["15m", "15 min"],
  ["1h", "1 hour"],
  ["8h", "8 hours"],
  ["24h", "1 day"],
];

const dateFormat = new Intl.DateTimeFormat(undefined, { weekday: "short", hour: "numeric", minute: "2-digit" });

/** @param {DialogProps} props */
export function Share({ workspace: { connection }, session, close }) {
  const [write, setWrite] = useState(false);
  const [expires, setExpires] = useState("1h");
  const [made, setMade] = useState(/** @type {NewShare | null} */ (null));
  const [revoked, setRevoked] = useState("");
  const shares = useLoaded(() => /** @type {Promise<ListedShare[]>} */ (connection.json("shares")), [made, revoked]);
  const create = useAction(async () =>
    setMade(await connection.json("share", session.id, `--expires=${expires}`, ...(write ? ["--write"] : []))),
  );

  /** @param {string} id */
  async function revoke(id) {
    await connection.text("revoke", id);
    setRevoked(id);
    if (id === made?.id) setMade(null);
  }

  const rows = (shares.value ?? [])
    .filter((share) => share.session === session.id)
    .map((share) => html`<${ShareRow} key=${share.id} share=${share} revoke=${revoke} />`);
  return html`
    <${Sheet} title="Share ${nameOf(session)}" close=${close}>
      <form onSubmit=${create.run}>
        <div class="setting">
          Guests can<${Choice} label="Guests can" options=${ACCESS} value=${write} onChange=${setWrite} />
        </div>
        <div class="setting">
          Lasts<${Choice} label="Lasts" options=${LIFETIMES} value=${expires} onChange=${setExpires} />
        </div>
        <${Problem} text=${create.error || shares.error} />
        <div class="buttons"><button class="button primary" autofocus>Create link</button></div>
      </form>
      ${made && html`<${Invitation} key=${made.id} share=${made} />`}
      ${rows.length > 0 && html`<h3>Active shares</h3><ul class="rows">${rows}</ul>`}
    <//>`;
}

/** @param {{share: NewShare}} props */
function Invitation({ share }) {
  return html`
    ${share.warning && html`<p class="warning">${share.warning}</p>`}
    <${CopyField} label="Link" text=${share.url} />
    <${CopyField} label="SSH command" text=${share.ssh} />
    <p class="hint">These are shown only now. Anyone who has one can join this session.</p>`;
}

/** @param {{share: ListedShare, revoke: (id: string) => Promise<void>}} props */
function ShareRow({ share, revoke }) {
  const { run, error } = useAction(() => revoke(share.id));
  return html`
    <li>
      <span>${share.write ? "Can type" : "Can watch"}</span>
      <span class="hint clip grow">until ${dateFormat.format(new Date(share.expires_at))} · ${share.id}</span>
      <${Problem} text=${error} />
      <button type="button" class="button" onClick=${run}>Revoke</button>
    </li>`;
}

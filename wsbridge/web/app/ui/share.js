import { useState } from "preact/hooks";
import { formatDate } from "../model/format.js";
import { nameOf } from "../model/sessions.js";
import { Choice, CopyField, Problem, useAction } from "./controls.js";
import { useRepeated } from "./hooks.js";
import { html } from "./html.js";
import { Sheet } from "./modal.js";

/** @import { Invitation, Share as ShareInfo, Shares } from "../model/shares.js" */
/** @import { DialogProps } from "./modal.js" */

/** While shares are on screen, the server is asked for them this often, in milliseconds: its clock ends them. */
export const SHARES_EVERY = 2000;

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

/** @param {DialogProps} props */
export function Share({ workspace: { shares }, session, close }) {
  const [write, setWrite] = useState(false);
  const [expires, setExpires] = useState("1h");
  const [made, setMade] = useState(/** @type {Invitation | null} */ (null));
  const create = useAction(async () => setMade(await shares.create(session.id, expires, write)));
  useRepeated(() => shares.refresh(), SHARES_EVERY);

  const rows = shares
    .of(session.id)
    .sort((a, b) => Number(b.id === made?.id) - Number(a.id === made?.id))
    .map((share) => html`<${ShareRow} key=${share.id} shares=${shares} share=${share} made=${made} />`);
  return html`
    <${Sheet} title="Share ${nameOf(session)}" close=${close}>
      <form onSubmit=${create.run}>
        <div class="setting">
          Guests can<${Choice} label="Guests can" options=${ACCESS} value=${write} onChange=${setWrite} />
        </div>
        <div class="setting">
          Lasts<${Choice} label="Lasts" options=${LIFETIMES} value=${expires} onChange=${setExpires} />
        </div>
        <${Problem} text=${create.error} />
        <div class="buttons"><button class="button primary" autofocus>Create link</button></div>
      </form>
      ${rows.length > 0 && html`<h3>Active shares</h3><ul class="rows">${rows}</ul>`}
    <//>`;
}

/** @param {{share: Invitation}} props */
function Secrets({ share }) {
  return html`
    ${share.warning && html`<p class="warning">${share.warning}</p>`}
    <${CopyField} label="Link" text=${share.url} />
    <${CopyField} label="SSH command" text=${share.ssh} />
    <p class="hint">These are shown only now. Anyone who has one can join this session.</p>`;
}

/** @param {{shares: Shares, share: ShareInfo, made: Invitation | null}} props */
function ShareRow({ shares, share, made }) {
  const { run, error } = useAction(() => shares.revoke(share.id));
  return html`
    <li>
      <span class="grow">
        ${share.write ? "Can type" : "Can watch"} until ${formatDate(share.expires_at)}
        <span class="hint detail">guest-${share.id}</span>
      </span>
      <button type="button" class="button" onClick=${run}>Revoke</button>
      <${Problem} text=${error} />
      ${made?.id === share.id && html`<div class="secrets"><${Secrets} share=${made} /></div>`}
    </li>`;
}

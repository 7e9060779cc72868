import { useEffect, useState } from "preact/hooks";
import { messageOf } from "../model/notices.js";
import { addOwnKey, listOwnKeys, removeOwnKey } from "../model/own-keys.js";
import { CopyField, Problem, useAction } from "./controls.js";
import { html } from "./html.js";
import { Sheet } from "./modal.js";

/** @import { OwnKey } from "../model/own-keys.js" */
/** @import { DialogProps } from "./modal.js" */

/** @param {DialogProps} props */
export function OwnKeys({ workspace: { connection, identity }, close }) {
  const [{ keys, failure }, setList] = useState({ keys: /** @type {OwnKey[]} */ ([]), failure: "" });
  const refresh = () =>
    listOwnKeys(connection).then(
      (listed) => setList({ keys: listed, failure: "" }),
      (error) => setList({ keys, failure: messageOf(error) }),
    );
  useEffect(() => {
    refresh();
  }, []);

  const [line, setLine] = useState("");
  const [name, setName] = useState("");
  const add = useAction(async () => {
    await addOwnKey(connection, name.trim(), line);
    setLine("");
    setName("");
    await refresh();
  });
  /** @param {(value: string) => void} set */
  const into = (set) => (/** @type {{currentTarget: {value: string}}} */ event) => set(event.currentTarget.value);

  const rows = keys.map((key) => {
    const remove = () => removeOwnKey(connection, key.name).then(refresh);
    return html`<${KeyRow} key=${key.name} ownKey=${key} remove=${remove} />`;
  });
  return html`
    <${Sheet} title="Your SSH keys" close=${close}>
      <p class="hint">A key of yours can do what you can, for as long as you are logged in here.</p>
      ${rows.length > 0 && html`<ul class="rows">${rows}</ul>`}
      <${Problem} text=${failure} />
      ${rows.length > 0 && identity?.ssh && html`<${CopyField} label="SSH command" text=${identity.ssh} />`}
      <form class="own-key" onSubmit=${add.run}>
        <label>
          Public key
          <textarea class="mono" rows="3" placeholder="The text of ~/.ssh/id_ed25519.pub" spellcheck=${false} required
            autofocus value=${line} onInput=${into(setLine)} />
        </label>
        <label>Name<input placeholder="laptop" autocapitalize="off" required value=${name} onInput=${into(setName)} /></label>
        <${Problem} text=${add.error} />
        <div class="buttons"><button class="button primary">Add key</button></div>
      </form>
    <//>`;
}

/** @param {{ownKey: OwnKey, remove: () => Promise<void>}} props */
function KeyRow({ ownKey: { name, fingerprint }, remove }) {
  const { run, error } = useAction(remove);
  return html`
    <li>
      <span class="grow clip">${name}<span class="hint detail clip">${fingerprint}</span></span>
      <button type="button" class="button" aria-label="Remove ${name}" onClick=${run}>Remove</button>
      <${Problem} text=${error} />
    </li>`;
}

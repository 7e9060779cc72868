import { logIn } from "../model/login.js";
import { address } from "../net/site.js";
import { Problem, useAction } from "./controls.js";
import { useElement } from "./hooks.js";
import { html } from "./html.js";

/** @param {{refusal: string, onDone: () => void}} props */
export function Login({ refusal, onDone }) {
  const token = useElement((/** @type {HTMLInputElement} */ input) => input.focus());
  const { run, busy, error } = useAction(() => logIn(token.current?.value.trim() ?? "").then(onDone), refusal);
  return html`
    <form class="card login" onSubmit=${run}>
      <h1><img src=${address("app/icon.svg")} alt="" />panemux</h1>
      <label>Access token<input ref=${token} type="password" autocomplete="current-password" required /></label>
      <${Problem} text=${error} />
      <button class="button primary" disabled=${busy}>Log in</button>
      <p class="hint">
        <code>panemux serve</code> prints a link with the token. If you were sent a link and it has expired, ask
        ${" "}for a new one.
      </p>
    </form>`;
}

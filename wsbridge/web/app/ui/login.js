import { useEffect, useState } from "preact/hooks";
import { logIn } from "../model/login.js";
import { address, companyLoginAddress, fetchLoginOptions } from "../net/site.js";
import { Problem, useAction } from "./controls.js";
import { useElement } from "./hooks.js";
import { html } from "./html.js";

/** @import { LoginOptions } from "../net/site.js" */

/** @param {{refusal: string, onDone: () => void}} props */
export function Login({ refusal, onDone }) {
  const [options, setOptions] = useState(/** @type {LoginOptions | null} */ (null));
  useEffect(() => {
    fetchLoginOptions().then(setOptions);
  }, []);
  // Nothing is shown sooner, or it would move under the pointer.
  return options && html`<${LoginForm} options=${options} refusal=${refusal} onDone=${onDone} />`;
}

/** @param {{options: LoginOptions, refusal: string, onDone: () => void}} props */
function LoginForm({ options, refusal, onDone }) {
  const { provider } = options;
  const token = useElement((/** @type {HTMLInputElement} */ input) => {
    if (!provider) input.focus();
  });
  const { run, busy, error } = useAction(() => logIn(token.current?.value.trim() ?? "").then(onDone), refusal);
  return html`
    <form class="card login" onSubmit=${run}>
      <h1><img src=${address("app/icon.svg")} alt="" />panemux</h1>
      ${provider && html`<${CompanyLogin} ...${options} />`}
      <label>Access token<input ref=${token} type="password" autocomplete="current-password" required /></label>
      <${Problem} text=${error} />
      <button class=${provider ? "button" : "button primary"} disabled=${busy}>Log in</button>
      <p class="hint">
        <code>panemux serve</code> prints a link with the token. If you were sent a link and it has expired, ask
        ${" "}for a new one.
      </p>
    </form>`;
}

/**
 * It takes no focus: a login may expire while someone types, and their Enter would leave the page.
 * @param {LoginOptions} props
 */
function CompanyLogin({ provider, failure }) {
  return html`
    <a class="button primary" href=${companyLoginAddress(Boolean(failure))}>
      <span class="clip">Log in with ${provider}</span>
    </a>
    <${Problem} text=${failure} />
    <p class="hint login-or">or</p>`;
}

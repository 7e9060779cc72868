// Starting a session on a host, and reaching what listens there.

import { useState } from "preact/hooks";
import { describeHost, HUB } from "../model/hosts.js";
import { attempt } from "../model/notices.js";
import { address, routeOn } from "../net/site.js";
import { canStartOn, createSession } from "../workspace/actions.js";
import { html, withValue } from "./html.js";
import { Sheet } from "./modal.js";
import { matching, Picker } from "./picker.js";

/** @import { DialogProps } from "./modal.js" */
/** @import { Option } from "./picker.js" */

/** A longer query reaches the rest. */
const MAX_HOSTS = 100;

/** @param {DialogProps} props */
export function HostPicker({ workspace, close }) {
  const { hosts, sessions } = workspace;
  /**
   * @param {string} host
   * @param {string} state
   * @returns {Option}
   */
  function optionFor(host, state) {
    const count = sessions.countOn(host);
    const [label, detail] = [host || HUB, state || `${count || "no"} ${count === 1 ? "session" : "sessions"}`];
    return {
      label,
      detail,
      disabled: !canStartOn(workspace, host),
      draw: () => html`<span class="clip">${label}</span><span class="hint clip grow">${detail}</span>`,
      choose: () => attempt(() => createSession(workspace, host)),
    };
  }
  /** @param {string} query */
  function find(query) {
    const all = hosts.all.map((host) => optionFor(host.name, describeHost(host)));
    if (canStartOn(workspace, "")) all.unshift(optionFor("", ""));
    const found = matching(all, query).sort((a, b) => Number(a.disabled) - Number(b.disabled));
    return { options: found.slice(0, MAX_HOSTS), more: found.length - MAX_HOSTS };
  }
  return html`
    <${Picker} label="New session on" listLabel="Hosts" hint="Enter starts a shell there." find=${find} close=${close} />`;
}

/** @param {DialogProps} props */
export function Port({ session: { host }, close }) {
  const [port, setPort] = useState("");
  /** @param {Event} event */
  function openPort(event) {
    event.preventDefault();
    open(address(routeOn(host, `proxy/${Number(port)}/`)), "_blank", "noopener");
    close();
  }
  return html`
    <${Sheet} title="Open a port of ${host}" close=${close}>
      <form onSubmit=${openPort}>
        <label>Port<input type="number" min="1" max="65535" required value=${port} onInput=${withValue(setPort)} /></label>
        <p class="hint">The web app that listens there, on ${host}’s localhost, opens in a new tab.</p>
        <div class="buttons"><button class="button primary">Open</button></div>
      </form>
    <//>`;
}

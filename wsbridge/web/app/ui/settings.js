import { enableAlerts } from "../model/alerts.js";
import { changeSettings, setFontSize, settings } from "../model/settings.js";
import { logOutHere } from "../workspace/actions.js";
import { Choice, Problem, useAction } from "./controls.js";
import { html } from "./html.js";
import { Sheet } from "./modal.js";

/** @import { Push } from "../model/push.js" */
/** @import { DialogProps } from "./modal.js" */

const THEMES = [
  ["system", "System"],
  ["light", "Light"],
  ["dark", "Dark"],
];

/** @param {DialogProps} props */
export function Settings({ workspace, close }) {
  const { identity } = workspace;
  const { theme, fontSize, notifications, screenReader, predictEcho } = settings;
  const alerts = useAction(async () => (notifications ? changeSettings({ notifications: false }) : enableAlerts()));
  const leave = useAction(() => logOutHere(workspace));
  const setTheme = (/** @type {typeof theme} */ chosen) => changeSettings({ theme: chosen });
  return html`
    <${Sheet} title="Settings" close=${close}>
      <div class="setting">Theme<${Choice} label="Theme" options=${THEMES} value=${theme} onChange=${setTheme} /></div>
      <div class="setting">
        Text size
        <div class="choice" data-repeats>
          <button type="button" aria-label="Smaller text" onClick=${() => setFontSize(fontSize - 1)}>−</button>
          <output>${fontSize} px</output>
          <button type="button" aria-label="Larger text" onClick=${() => setFontSize(fontSize + 1)}>+</button>
        </div>
      </div>
      <label class="setting">
        <span>Notify me when a session needs me<span class="hint detail">While this page is open</span></span>
        <input type="checkbox" checked=${notifications} onChange=${alerts.run} />
      </label>
      <${Problem} text=${alerts.error} />
      ${workspace.can("share") && html`<${PushSetting} push=${workspace.push} />`}
      <label class="setting">
        <span>Predictive echo<span class="hint detail">On a slow link, show keys before they come back</span></span>
        <input type="checkbox" checked=${predictEcho} onChange=${() => changeSettings({ predictEcho: !predictEcho })} />
      </label>
      <label class="setting">
        Screen reader support
        <input type="checkbox" checked=${screenReader}
          onChange=${() => changeSettings({ screenReader: !screenReader })} />
      </label>
      ${identity?.person && html`<${KeysSetting} open=${() => workspace.setDialog({ kind: "keys" })} />`}
      <div class="setting">
        <span class="hint clip">${identity?.name} · panemux ${identity?.version}</span>
        <button type="button" class="button" onClick=${leave.run}>Log out</button>
      </div>
      <${Problem} text=${leave.error} />
    <//>`;
}

/** @param {{open: () => void}} props */
function KeysSetting({ open }) {
  return html`
    <div class="setting">
      Log in with SSH too<button type="button" class="button" onClick=${open}>Your SSH keys…</button>
    </div>`;
}

/** @param {{push: Push}} props */
function PushSetting({ push }) {
  const { on, obstacle } = push;
  const { run, busy, error } = useAction(() => (on ? push.turnOff() : push.turnOn()));
  const detail = obstacle || (busy ? "Asking the browser…" : "Even while the page is closed");
  return html`
    <label class="setting">
      <span>Push to this device<span class="hint detail">${detail}</span></span>
      <input type="checkbox" checked=${on} disabled=${Boolean(obstacle)} aria-busy=${busy} onChange=${run} />
    </label>
    <${Problem} text=${error} />`;
}

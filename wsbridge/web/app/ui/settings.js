import { enableAlerts } from "../model/alerts.js";
import { logOut } from "../model/login.js";
import { changeSettings, setFontSize, settings } from "../model/settings.js";
import { Choice, Problem, useAction } from "./controls.js";
import { html } from "./html.js";
import { Sheet } from "./modal.js";

/** @import { DialogProps } from "./modal.js" */

const THEMES = [
  ["system", "System"],
  ["light", "Light"],
  ["dark", "Dark"],
];

/** @param {DialogProps} props */
export function Settings({ workspace: { identity }, close }) {
  const { theme, fontSize, notifications, screenReader } = settings;
  const alerts = useAction(async () => (notifications ? changeSettings({ notifications: false }) : enableAlerts()));
  const leave = useAction(logOut);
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
        Notify me when a background pane rings or exits
        <input type="checkbox" checked=${notifications} onChange=${alerts.run} />
      </label>
      <${Problem} text=${alerts.error} />
      <label class="setting">
        Screen reader support
        <input type="checkbox" checked=${screenReader}
          onChange=${() => changeSettings({ screenReader: !screenReader })} />
      </label>
      <div class="setting">
        <span class="hint clip">${identity?.name} · panemux ${identity?.version}</span>
        <button type="button" class="button" onClick=${leave.run}>Log out</button>
      </div>
      <${Problem} text=${leave.error} />
    <//>`;
}

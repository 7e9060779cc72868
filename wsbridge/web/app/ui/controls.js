// Small parts that several views share.

import { useState } from "preact/hooks";
import { messageOf } from "../model/notices.js";
import { copyText } from "../terminal/clipboard.js";
import { runCommand } from "../workspace/commands.js";
import { shortcutOf } from "../workspace/shortcuts.js";
import { html } from "./html.js";
import { Icon } from "./icons.js";

/** @import { Command } from "../workspace/commands.js" */
/** @import { Workspace } from "../workspace/workspace.js" */
/** @import { IconName } from "./icons.js" */

/** @param {{icon: IconName, label: string} & Record<string, unknown>} props */
export function IconButton({ icon, label, ...rest }) {
  return html`
    <button type="button" class="icon-button" aria-label=${label} title=${label} ...${rest}>
      <${Icon} name=${icon} />
    </button>`;
}

/** @param {{text: string, label: string, on: boolean} & Record<string, unknown>} props */
export function Toggle({ text, label, on, ...rest }) {
  return html`
    <button type="button" class="icon-button" aria-label=${label} title=${label} aria-pressed=${on} ...${rest}>${text}</button>`;
}

/**
 * A button for one of `commands`, or nothing if the user cannot run that one.
 * @param {{commands: Command[], id: string, icon: IconName} & Record<string, unknown>} props
 */
export function CommandButton({ commands, id, icon, ...rest }) {
  const command = commands.find((candidate) => candidate.id === id);
  if (!command) return null;
  const title = shortcutOf(command) ? `${command.label} (${shortcutOf(command)})` : command.label;
  const run = () => runCommand(command);
  return html`<${IconButton} icon=${icon} label=${command.label} title=${title} onClick=${run} ...${rest} />`;
}

/** @param {{workspace: Workspace, id: string}} props */
export function MenuButton({ workspace, id }) {
  /** @param {{currentTarget: Element}} event */
  const open = ({ currentTarget }) =>
    workspace.setDialog({ kind: "menu", id, anchor: currentTarget.getBoundingClientRect() });
  return html`<${IconButton} icon="more" label="More actions" aria-haspopup="menu" onClick=${open} />`;
}

/**
 * A row of buttons of which one is chosen.
 * @template T
 * @param {{label: string, options: [T, string][], value: T, onChange: (value: T) => void}} props
 */
export function Choice({ label, options, value, onChange }) {
  const buttons = options.map(
    ([option, text]) =>
      html`<button type="button" aria-pressed=${option === value} onClick=${() => onChange(option)}>${text}</button>`,
  );
  return html`<div class="choice" role="group" aria-label=${label}>${buttons}</div>`;
}

/** @param {{label: string, text: string}} props */
export function CopyField({ label, text }) {
  const { run, error, done } = useAction(() => copyText(text));
  /** @param {{currentTarget: HTMLInputElement}} event */
  const select = ({ currentTarget }) => currentTarget.select();
  return html`
    <div class="copy-field">
      <label>${label}<input class="mono" readonly value=${text} onFocus=${select} /></label>
      <button type="button" class="button" aria-label=${`Copy ${label}`} onClick=${run}>
        ${done ? "Copied" : "Copy"}
      </button>
    </div>
    <${Problem} text=${error} />`;
}

/** @param {{text: string}} props */
export function Problem({ text }) {
  return text ? html`<p class="problem" role="alert">${text}</p>` : null;
}

/**
 * Wraps a form's or a button's action, so that its progress and failure can be shown beside it.
 * @param {() => Promise<unknown>} action
 * @param {string} [initialError]
 */
export function useAction(action, initialError = "") {
  const [state, setState] = useState({ busy: false, done: false, error: initialError });
  /** @param {Event} event */
  async function run(event) {
    event.preventDefault();
    // Drawing again puts back a checkbox that the second press has flipped.
    if (state.busy) return setState((now) => ({ ...now }));
    setState({ busy: true, done: false, error: "" });
    const error = await action().then(() => "", messageOf);
    setState({ busy: false, done: !error, error });
  }
  return { ...state, run };
}

import { commandsFor, runCommand } from "../workspace/commands.js";
import { shortcutOf } from "../workspace/shortcuts.js";
import { arrowsMoveAmong, html } from "./html.js";
import { Modal } from "./modal.js";

/** @import { DialogProps } from "./modal.js" */

const GROUPS = [
  ["paired", "split-right", "split-down", "beside", "unsplit"],
  ["find", "search", "commands", "start", "text", "download", "replay"],
  ["share", "connect", "port", "viewers"],
  ["seen", "rename", "restart", "close", "erase"],
  ["settings"],
];

/**
 * A session's commands, under the button that asked for them.
 * @param {DialogProps} props
 */
export function Menu({ workspace, session, close }) {
  const commands = commandsFor(workspace, session);
  const groups = GROUPS.map((ids) => commands.filter(({ id }) => ids.includes(id))).filter((group) => group.length);
  /** @param {(typeof commands)[number]} command */
  function item(command) {
    function choose() {
      close();
      runCommand(command);
    }
    return html`
      <button type="button" class="item" role="menuitem" onClick=${choose}>
        <span class="grow">${command.label}</span><kbd>${shortcutOf(command)}</kbd>
      </button>`;
  }
  return html`
    <${Modal} kind="menu" label="Session actions" anchor=${workspace.dialog?.anchor} close=${close}>
      <div role="menu" onKeyDown=${arrowsMoveAmong(".item")}>
        ${groups.map((group) => html`<div role="group">${group.map(item)}</div>`)}
      </div>
    <//>`;
}

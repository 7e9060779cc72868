import { useState } from "preact/hooks";
import { attempt } from "../model/notices.js";
import { nameOf } from "../model/sessions.js";
import { canOpenBeside, openBeside } from "../workspace/actions.js";
import { commandsFor, runCommand } from "../workspace/commands.js";
import { shortcutOf } from "../workspace/shortcuts.js";
import { useListKeys } from "./hooks.js";
import { html, withValue } from "./html.js";
import { Mark, StateDot } from "./marks.js";
import { Modal } from "./modal.js";
import { activityOf } from "./sidebar.js";

/** @import { SessionInfo } from "../net/types.js" */
/** @import { Workspace } from "../workspace/workspace.js" */
/** @import { DialogProps } from "./modal.js" */

/**
 * @typedef {object} Option
 * @property {string} label
 * @property {string} detail
 * @property {SessionInfo} [session]
 * @property {string} [keys]
 * @property {(aside: boolean) => void} choose
 */

/** A longer query reaches the rest. */
const MAX_ARCHIVED = 50;

/**
 * Finds a session or a command by typing.
 * @param {DialogProps} props
 */
export function Switcher({ workspace, close }) {
  const [query, setQuery] = useState("");
  const [wanted, setWanted] = useState(0);
  const options = [...matching(allOptions(workspace), query), ...(query ? archivedOptions(workspace, query) : [])];
  const active = Math.min(wanted, options.length - 1);

  /** @param {string} text */
  function search(text) {
    setQuery(text);
    setWanted(0);
  }
  /**
   * @param {Option} option
   * @param {{shiftKey: boolean}} event
   */
  function choose(option, { shiftKey }) {
    close();
    option.choose(shiftKey);
  }
  const { list, onKeyDown } = useListKeys({
    count: options.length,
    active,
    move: setWanted,
    choose: (index, event) => choose(options[index], event),
  });

  const hint = `Enter opens.${canOpenBeside(workspace) ? " Shift+Enter opens to the side." : ""}`;
  const rows = options.map(
    (option, index) => html`
      <div class="item" role="option" id="option-${index}" aria-selected=${index === active}
        onClick=${(/** @type {MouseEvent} */ event) => choose(option, event)}>
        ${option.session && html`<${StateDot} session=${option.session} />`}
        <span class="clip">${option.label}</span>
        ${option.session?.attention ? html`<${Mark} mark=${option.session.attention} />` : html`<span class="hint clip grow">${option.detail}</span>`}
        <kbd>${option.keys}</kbd>
      </div>`,
  );
  return html`
    <${Modal} kind="switcher" label="Go to session or command" close=${close}>
      <div>
        <input role="combobox" aria-label="Go to session or command"
          aria-expanded="true" aria-controls="options" aria-activedescendant="option-${active}"
          placeholder="Go to session or command" autocapitalize="off" spellcheck=${false}
          value=${query} onInput=${withValue(search)} onKeyDown=${onKeyDown} />
        <div id="options" role="listbox" aria-label="Sessions and commands" ref=${list}>${rows}</div>
        <p class="hint">${rows.length > 0 ? hint : "Nothing matches."}</p>
      </div>
    <//>`;
}

/**
 * Sessions come last used first, and the focused one last, so that Enter alone goes back.
 * @param {Workspace} workspace
 * @returns {Option[]}
 */
function allOptions(workspace) {
  const { open, focused } = workspace.views;
  const order = [...new Set([...open, ...workspace.sessions.all.map(({ id }) => id)])];
  const sessions = [...order.filter((id) => id !== focused), focused]
    .flatMap((id) => workspace.sessions.get(id) ?? [])
    .map((session) => ({
      session,
      label: [workspace.sessions.parentOf(session) ?? [], session].flat().map(nameOf).join(" › "),
      detail: `${activityOf(session)} · ${workspace.shorten(session.cwd)}`,
      choose: (/** @type {boolean} */ aside) =>
        attempt(() => (aside ? openBeside(workspace, session.id) : workspace.show(session.id))),
    }));
  const commands = commandsFor(workspace)
    .filter(({ id }) => id !== "switcher" && id !== "leave")
    .map((command) => ({
      label: command.label,
      detail: "",
      keys: shortcutOf(command),
      choose: () => runCommand(command),
    }));
  return [...sessions, ...commands];
}

/**
 * @param {Workspace} workspace
 * @param {string} query
 */
function archivedOptions(workspace, query) {
  const options = workspace.archive.all.map((session) => ({
    session,
    label: nameOf(session),
    detail: `archived · ${session.command} · ${workspace.shorten(session.cwd)}`,
    choose: () => workspace.showAny(session),
  }));
  return matching(options, query).slice(0, MAX_ARCHIVED);
}

/**
 * The options that hold every word of the query; first, those with the most of them in their label.
 * @param {Option[]} options
 * @param {string} query
 */
function matching(options, query) {
  const words = query.toLowerCase().split(/\s+/);
  const held = (/** @type {string} */ text) => words.filter((word) => text.toLowerCase().includes(word)).length;
  return options
    .filter(({ label, detail, session }) => held(`${label} ${detail} ${session?.id ?? ""}`) === words.length)
    .sort((a, b) => held(b.label) - held(a.label));
}

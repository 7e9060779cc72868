import { useState } from "preact/hooks";
import { formatDuration, formatMoment } from "../model/format.js";
import { attempt } from "../model/notices.js";
import { nameOf } from "../model/sessions.js";
import { NO_COMMANDS } from "../terminal/prompts.js";
import { Problem, Toggle } from "./controls.js";
import { useListKeys, useLoaded } from "./hooks.js";
import { html, keepFocus, withValue } from "./html.js";
import { Modal } from "./modal.js";
import { Outcome } from "./reader-bar.js";

/** @import { DialogProps } from "./modal.js" */

/** The filter reaches the rest. */
const MAX_ROWS = 500;

/**
 * What has been run in a session, the latest first.
 * @param {DialogProps} props
 */
export function CommandList({ workspace, session, close }) {
  const prompts = workspace.logPane?.prompts;
  const { value: all, error } = useLoaded(async () => prompts?.refresh() ?? [], []);
  const [{ query, onlyFailed, active }, setState] = useState({ query: "", onlyFailed: false, active: 0 });
  const shown = (all ?? [])
    .filter(
      ({ command, exit_code }) => (exit_code || !onlyFailed) && command.toLowerCase().includes(query.toLowerCase()),
    )
    .slice(-MAX_ROWS)
    .reverse();

  /**
   * @param {number} index
   * @param {{shiftKey: boolean}} event
   */
  function choose(index, { shiftKey }) {
    close();
    attempt(() => (shiftKey ? prompts?.copy(shown[index]) : prompts?.show(shown[index])));
  }
  const move = (/** @type {number} */ active) => setState({ query, onlyFailed, active });
  const { list, onKeyDown } = useListKeys({ count: shown.length, active, move, choose });

  const label = `Commands of ${nameOf(session)}`;
  const rows = shown.map(
    (command, index) => html`
      <div class="item" role="option" id="command-${index}" aria-selected=${index === active} title=${command.cwd}
        onClick=${(/** @type {MouseEvent} */ event) => choose(index, event)}>
        <${Outcome} command=${command} />
        <code class="clip grow">${command.command}</code>
        <span class="hint">${command.exit_code !== null && formatDuration(command.seconds)}</span>
        <span class="hint when">${formatMoment(command.started_at)}</span>
      </div>`,
  );
  const none = all?.length ? "Nothing matches." : NO_COMMANDS;
  const hint = rows.length > 0 ? "Enter goes to it. Shift+Enter copies its output." : none;
  return html`
    <${Modal} kind="switcher finder" label=${label} close=${close}>
      <div>
        <div class="query">
          <input role="combobox" aria-label=${label} placeholder=${label} aria-expanded="true" aria-controls="commands"
            aria-activedescendant=${rows.length > 0 ? `command-${active}` : undefined} autocapitalize="off"
            spellcheck=${false} value=${query} onKeyDown=${onKeyDown}
            onInput=${withValue((query) => setState({ query, onlyFailed, active: 0 }))} />
          <${Toggle} text="Failed" label="Failed only" on=${onlyFailed} onMouseDown=${keepFocus}
            onClick=${() => setState({ query, onlyFailed: !onlyFailed, active: 0 })} />
        </div>
        <div id="commands" role="listbox" aria-label="Commands" ref=${list}>${rows}</div>
        ${error ? html`<${Problem} text=${error} />` : html`<p class="hint">${all ? hint : "Loading…"}</p>`}
      </div>
    <//>`;
}

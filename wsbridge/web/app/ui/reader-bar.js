import { useEffect } from "preact/hooks";
import { formatDuration, formatMoment } from "../model/format.js";
import { attempt } from "../model/notices.js";
import { IconButton } from "./controls.js";
import { html, keepFocus, withValue } from "./html.js";

/** @import { SessionInfo, ShellCommand } from "../net/types.js" */
/** @import { LogPane } from "../workspace/workspace.js" */

/**
 * What floats at the foot of a reader: where in the log it is, and in which command.
 * @param {{pane: LogPane, session: SessionInfo}} props
 */
export function ReaderBar({ pane, session }) {
  const { reader, prompts } = pane;
  // The reader tells of a server that cannot be asked.
  useEffect(() => void prompts.catchUp().catch(() => {}), [session.status, session.foreground]);
  const { first } = reader.view;
  const command = prompts.current;
  const news = reader.problem || ((reader.travelling || reader.starved) && "Loading…");
  const where = html`<span class="hint grow">${first?.time && formatMoment(first.time)}</span>`;
  return html`
    ${news && html`<${ReaderNews} text=${news} failed=${Boolean(reader.problem)} />`}
    <div class="note reader-bar" role="group" aria-label="Place in the log">
      <${Position} pane=${pane} size=${session.offset} />
      <div class="line" onMouseDown=${keepFocus}>
        ${command && html`<${Outcome} command=${command} /><code class="clip">${command.command}</code>`}
        ${where}
        ${prompts.any && html`<${CommandButtons} pane=${pane} />`}
      </div>
    </div>`;
}

/** @param {{text: string, failed?: boolean}} props */
export function ReaderNews({ text, failed = false }) {
  return html`<div class="note size-hint reader-news" role="status" data-failed=${failed}>${text}</div>`;
}

/** @param {{pane: LogPane}} props */
function CommandButtons({ pane: { prompts } }) {
  return html`
    <${IconButton} icon="up" label="Previous command" data-repeats onClick=${() => prompts.step("up")} />
    <${IconButton} icon="down" label="Next command" data-repeats onClick=${() => prompts.step("down")} />
    <${IconButton} icon="copy" label="Copy this command’s output" disabled=${!prompts.current}
      onClick=${() => attempt(() => prompts.copy())} />`;
}

/**
 * The scroll bar spans only what has been fetched; this spans the whole log. It never keeps the keyboard.
 * @param {{pane: LogPane, size: number}} props
 */
function Position({ pane, size }) {
  const { reader } = pane;
  /** @param {HTMLInputElement | null} input it is left alone while it is held, or the reader has yet to follow it */
  function follow(input) {
    if (!input || reader.travelling || input.matches(":active")) return;
    const atEnd = reader.window?.atEnd && reader.view.room.below < 1;
    input.value = String(atEnd ? 1 : (reader.view.first?.offset ?? 0) / (size || 1));
  }
  const seek = (/** @type {string} */ part) => reader.goTo(part === "1" ? Infinity : Math.floor(Number(part) * size));
  return html`
    <input type="range" aria-label="Position in the log" max="1" step="any" tabindex="-1" ref=${follow}
      onInput=${withValue(seek)} onFocus=${() => pane.focus()} />`;
}

/** @param {{command: ShellCommand}} props */
export function Outcome({ command: { exit_code, seconds } }) {
  if (exit_code) return html`<span class="tag failed" title=${formatDuration(seconds)}>exit ${exit_code}</span>`;
  const [state, label] = exit_code === 0 ? ["running", "Succeeded"] : ["", "No exit status"];
  return html`<span class="dot" role="img" aria-label=${label} title=${label} data-state=${state} />`;
}

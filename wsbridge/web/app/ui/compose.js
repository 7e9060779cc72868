import { notify } from "../model/notices.js";
import { useElement } from "./hooks.js";
import { html, keepFocus } from "./html.js";

/** @import { Pane } from "../terminal/pane.js" */

/** Coding agents take an Enter that follows a paste more closely than this for part of it. */
const ENTER_DELAY = 150;

/**
 * An ordinary text box, where autocorrect, dictation and input methods can
 * change their minds. The terminal gets only the final text, as one paste.
 * @param {{pane: Pane}} props
 */
export function Compose({ pane }) {
  const box = useElement((/** @type {HTMLTextAreaElement} */ element) => element.focus());

  /** @param {boolean} enter */
  function send(enter) {
    if (!box.current) return;
    if (pane.attachment.state !== "live") return notify("Not sent: the terminal is disconnected.", "error");
    const text = box.current.value;
    box.current.value = "";
    if (text) pane.paste(text);
    if (enter) setTimeout(() => pane.press("\r"), text ? ENTER_DELAY : 0);
  }

  return html`
    <div class="compose">
      <textarea ref=${box} rows="1" aria-label="Text to send" placeholder="Text to send" autocapitalize="off" />
      <button type="button" class="button" onMouseDown=${keepFocus} onClick=${() => send(false)}>Insert</button>
      <button type="button" class="button primary" onMouseDown=${keepFocus} onClick=${() => send(true)}>Send</button>
    </div>`;
}

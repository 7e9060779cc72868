import { useLayoutEffect, useRef } from "preact/hooks";
import { draftFor, setDraft } from "../model/drafts.js";
import { notify } from "../model/notices.js";
import { redraw } from "../model/redraw.js";
import { html, keepFocus } from "./html.js";

/** @import { Pane } from "../terminal/pane.js" */

/** @typedef {Pick<Pane, "press" | "pressArrow" | "paste">} KeyTarget what the toolbar's keys act on */

/**
 * An ordinary text box, where autocorrect, dictation and input methods can change their minds.
 * The terminal gets only the final text.
 * @param {string} id the session whose draft it holds
 * @param {Pane} pane
 * @param {boolean} open
 * @returns {{box: unknown, target: KeyTarget}} the box if it is open, and what the toolbar should act on
 */
export function useCompose(id, pane, open) {
  const ref = useRef(/** @type {HTMLTextAreaElement | null} */ (null));
  useLayoutEffect(() => {
    pane.composing = open;
    if (open) ref.current?.focus();
    return () => {
      pane.composing = false;
    };
  }, [pane, open]);
  if (!open) return { box: null, target: pane };

  /** @param {string} text */
  function keep(text) {
    setDraft(id, text);
    redraw();
  }
  /** @param {boolean} enter */
  function send(enter) {
    if (pane.attachment.state !== "live") {
      notify("Not sent: the terminal is disconnected. The text stays in the box.", "error");
      return false;
    }
    pane.submit(draftFor(id), enter);
    keep("");
    return true;
  }
  /** @param {{currentTarget: HTMLTextAreaElement}} event */
  function onInput({ currentTarget: { value, selectionEnd } }) {
    // Not every keyboard's key can be cancelled, so the one that Ctrl applies to is taken out again.
    if (!pane.ctrl || value.length !== draftFor(id).length + 1) return keep(value);
    pane.press(value[selectionEnd - 1]);
    redraw();
  }

  /** @type {KeyTarget} */
  const target = {
    // Tab completes what has been written, so the program needs that first.
    press: (keys) => (keys !== "\t" || !draftFor(id) || send(false)) && pane.press(keys),
    pressArrow(arrow) {
      const step = { Left: -1, Right: 1, Up: 0, Down: 0 }[arrow];
      if (!ref.current?.value || !step) return pane.pressArrow(arrow);
      const caret = Math.max(ref.current.selectionEnd + step, 0);
      ref.current.setSelectionRange(caret, caret);
    },
    paste(text) {
      if (!ref.current) return;
      ref.current.setRangeText(text, ref.current.selectionStart, ref.current.selectionEnd, "end");
      keep(ref.current.value);
    },
  };
  const box = html`
    <div class="compose">
      <textarea key=${pane.serial} ref=${ref} rows="1" aria-label="Text to send" placeholder="Text to send"
        autocapitalize="off" value=${draftFor(id)} onInput=${onInput} />
      <button type="button" class="button" onMouseDown=${keepFocus} onClick=${() => send(false)}>Insert</button>
      <button type="button" class="button primary" onMouseDown=${keepFocus} onClick=${() => send(true)}>Send</button>
    </div>`;
  return { box, target };
}

// The keys that a touch screen's keyboard lacks.

import { useEffect, useRef, useState } from "preact/hooks";
import { draftFor } from "../model/drafts.js";
import { attempt } from "../model/notices.js";
import { redraw } from "../model/redraw.js";
import { readClipboard } from "../terminal/clipboard.js";
import { useCompose } from "./compose.js";
import { IconButton } from "./controls.js";
import { html, keepFocus } from "./html.js";

/** @import { Arrow } from "../terminal/keys.js" */
/** @import { Pane } from "../terminal/pane.js" */
/** @import { KeyTarget } from "./compose.js" */

const REPEAT_AFTER = 400;
const REPEAT_EVERY = 60;

/** When the viewport grows by this many pixels, the keyboard has gone. */
const SHORTEST_KEYBOARD = 120;

/** @param {{id: string, pane: Pane}} props */
export function KeyBar({ id, pane }) {
  const [composing, setComposing] = useState(() => draftFor(id) !== "");
  const { box, target } = useCompose(id, pane, composing);
  function toggleCtrl() {
    pane.ctrl = !pane.ctrl;
    redraw();
  }
  function toggleBox() {
    setComposing(!composing);
    if (composing) pane.focus();
  }
  const paste = () => attempt(async () => target.paste(await readClipboard()));
  /** @param {Arrow} arrow */
  const arrowKey = (arrow) => html`<${ArrowKey} key="${pane.serial} ${arrow}" target=${target} arrow=${arrow} />`;
  return html`
    <div class="key-area">
      ${box ?? html`<${KeyboardButton} pane=${pane} />`}
      <div class="key-bar" role="toolbar" aria-label="Keys" onMouseDown=${keepFocus}>
        <button type="button" data-repeats onClick=${() => target.press("\x1b")}>Esc</button>
        <button type="button" data-repeats onClick=${() => target.press("\t")}>Tab</button>
        <button type="button" aria-pressed=${pane.ctrl} onClick=${toggleCtrl}>Ctrl</button>
        <button type="button" data-repeats aria-label="^C, interrupt" onClick=${() => target.press("\x03")}>^C</button>
        ${arrowKey("Left")}${arrowKey("Down")}${arrowKey("Up")}${arrowKey("Right")}
        <${IconButton} icon="paste" label="Paste" onClick=${paste} />
        <${IconButton} icon="compose" label="Compose" aria-pressed=${composing} data-marked=${draftFor(id) !== ""}
          onClick=${toggleBox} />
      </div>
    </div>`;
}

/**
 * A key that repeats while it is held.
 * @param {{target: KeyTarget, arrow: Arrow}} props
 */
function ArrowKey({ target, arrow }) {
  const timer = useRef(0);
  const release = () => clearTimeout(timer.current);
  useEffect(() => release, []);
  /** @param {number} delay */
  function press(delay) {
    release();
    target.pressArrow(arrow);
    timer.current = setTimeout(() => press(REPEAT_EVERY), delay);
  }
  /** @param {MouseEvent} event a click with no pointer behind it comes from a keyboard or a screen reader */
  const onClick = ({ detail }) => detail === 0 && target.pressArrow(arrow);
  return html`
    <${IconButton} icon=${arrow.toLowerCase()} label=${arrow} data-repeats onClick=${onClick} onContextMenu=${keepFocus}
      onPointerDown=${() => press(REPEAT_AFTER)} onPointerUp=${release} onPointerLeave=${release} />`;
}

/** @param {{pane: Pane}} props */
function KeyboardButton({ pane }) {
  // The system can put the keyboard away, and tells the page only by giving it the room back.
  useEffect(() => {
    let height = visualViewport?.height ?? 0;
    function onResize() {
      const before = height;
      height = visualViewport?.height ?? 0;
      if (height - before > SHORTEST_KEYBOARD) pane.softKeyboard = false;
    }
    visualViewport?.addEventListener("resize", onResize);
    return () => visualViewport?.removeEventListener("resize", onResize);
  }, [pane]);

  const toggle = () => pane.setKeyboard(!pane.softKeyboard);
  return html`
    <${IconButton} class="keyboard-button" icon="keyboard" label="Keyboard" aria-pressed=${pane.softKeyboard}
      onMouseDown=${keepFocus} onClick=${toggle} />`;
}

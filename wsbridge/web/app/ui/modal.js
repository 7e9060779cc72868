import { useLayoutEffect } from "preact/hooks";
import { IconButton } from "./controls.js";
import { useElement } from "./hooks.js";
import { html } from "./html.js";

/** @import { ComponentChildren } from "preact" */
/** @import { SessionInfo } from "../net/types.js" */
/** @import { Workspace } from "../workspace/workspace.js" */

/** @typedef {{workspace: Workspace, session: SessionInfo, close: () => void}} DialogProps */

/**
 * A native modal dialog, which closes on Escape or on a press outside it.
 * @param {{kind: string, label: string, close: () => void, children: ComponentChildren, anchor?: DOMRect}} props
 */
export function Modal({ kind, label, close, children, anchor }) {
  const dialog = useElement((/** @type {HTMLDialogElement} */ element) => {
    element.showModal();
    if (anchor) placeUnder(anchor, element);
  });
  useLayoutEffect(() => {
    const place = () => anchor && dialog.current && placeUnder(anchor, dialog.current);
    addEventListener("resize", place);
    return () => removeEventListener("resize", place);
  }, [anchor]);
  /** @param {MouseEvent} event the content fills the dialog, so only its backdrop is hit directly */
  function onMouseDown(event) {
    if (event.target !== dialog.current) return;
    event.preventDefault();
    close();
  }
  return html`
    <dialog ref=${dialog} class=${kind} aria-label=${label} onCancel=${close} onMouseDown=${onMouseDown}>
      ${children}
    </dialog>`;
}

/**
 * A dialog with a title.
 * @param {{title: string, close: () => void, children: ComponentChildren, wide?: boolean}} props
 */
export function Sheet({ title, close, children, wide }) {
  // The close button comes last, so that the focus starts on the dialog's own first control.
  return html`
    <${Modal} kind=${wide ? "sheet wide" : "sheet"} label=${title} close=${close}>
      <div class="sheet-body">
        <h2 class="clip">${title}</h2>
        ${children}
        <${IconButton} class="icon-button dismiss" icon="close" label="Close dialog" onClick=${close} />
      </div>
    <//>`;
}

/**
 * @param {DOMRect} anchor
 * @param {HTMLElement} dialog
 */
function placeUnder(anchor, { style, offsetWidth, offsetHeight }) {
  const gap = 4;
  style.left = `${Math.max(Math.min(anchor.right, document.body.offsetWidth - gap) - offsetWidth, gap)}px`;
  style.top = `${Math.max(Math.min(anchor.bottom + gap, document.documentElement.clientHeight - offsetHeight - gap), gap)}px`;
}

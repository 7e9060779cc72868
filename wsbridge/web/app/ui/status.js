// What floats over the terminals. None of it takes up room, so none of it resizes a session.

import { attempt, dismiss, notices } from "../model/notices.js";
import { uploads } from "../model/uploads.js";
import { IconButton } from "./controls.js";
import { html, keepFocus } from "./html.js";

/** @import { Offer } from "../model/notices.js" */
/** @import { Connection } from "../net/connection.js" */

const ACCESS_REVOKED = 4003;

/** @param {{connection: Connection}} props */
export function Banner({ connection }) {
  const { state, cause } = connection;
  if (!cause) return null;
  const ending = cause.code === ACCESS_REVOKED ? "Your access has ended" : "Disconnected";
  return html`
    <div class="note banner" role="alert" data-state=${state}>
      <strong>${state === "stopped" ? ending : "Reconnecting…"}</strong>
      <span class="hint">${cause.code} ${cause.reason}</span>
      <button type="button" class="button" onClick=${() => connection.connect()}>Retry now</button>
    </div>`;
}

export function Toasts() {
  const transfers = [...uploads.underWay].map(
    ({ name, progress, cancel }) => html`
      <div class="note toast">
        <span class="clip">${name}</span>
        <progress aria-label=${`Uploading ${name}`} value=${progress} />
        <${IconButton} icon="close" label="Cancel upload" onClick=${cancel} />
      </div>`,
  );
  const messages = [...notices].map(
    ([text, { kind, offer }]) => html`
      <div key=${text} class="note toast" data-kind=${kind}>
        <span>${text}</span>
        ${offer && html`<${OfferButton} text=${text} offer=${offer} />`}
        ${kind === "error" && html`<${IconButton} icon="close" label="Dismiss" onClick=${() => dismiss(text)} />`}
      </div>`,
  );
  return html`<div class="toasts" role="status">${transfers}${messages}</div>`;
}

/** @param {{text: string, offer: Offer}} props */
function OfferButton({ text, offer }) {
  function accept() {
    dismiss(text);
    attempt(offer.run);
  }
  return html`<button type="button" class="button primary" onMouseDown=${keepFocus} onClick=${accept}>${offer.label}</button>`;
}

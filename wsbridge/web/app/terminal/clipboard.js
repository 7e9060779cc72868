import { attempt, notify } from "../model/notices.js";
import { droppedFiles } from "../model/picked.js";
import { decode } from "../net/bytes.js";

/** @import { Terminal } from "@xterm/xterm" */
/** @import { Picked } from "../model/picked.js" */

const INSECURE = "the browser keeps the clipboard from pages that are not on HTTPS or localhost";
const REFUSED = "the browser refused this page the clipboard";

/**
 * Throws if the browser refuses, as it may at any time but just after a click or a key.
 * @param {string} text
 */
export async function copyText(text) {
  const copied = await (navigator.clipboard?.writeText(text).then(
    () => true,
    () => false,
  ) ?? copyByCommand(text));
  if (!copied) throw new Error(`Not copied: ${REFUSED}.`);
}

/** @param {Terminal} terminal */
export async function copySelection(terminal) {
  if (terminal.hasSelection()) await copyAndTell(terminal.getSelection());
}

/** @param {string} text */
export const copyAndTell = (text) => copyOrOffer(text, "Copied", `Not copied: ${REFUSED}.`);

/**
 * Copies text, or if the browser wants a click for that, offers a button.
 * @param {string} text
 * @param {string} success
 * @param {string} failure
 */
function copyOrOffer(text, success, failure) {
  const run = () => copyText(text).then(() => notify("Copied"));
  return copyText(text).then(
    () => notify(success),
    () => notify(failure, "error", { label: "Copy", run }),
  );
}

/**
 * Uses the browser's own Copy command, which is all that a page on plain HTTP has.
 * @param {string} text
 */
function copyByCommand(text) {
  /** @param {ClipboardEvent} event */
  function fill(event) {
    event.preventDefault();
    event.stopPropagation();
    event.clipboardData?.setData("text/plain", text);
  }
  addEventListener("copy", fill, { capture: true });
  const copied = document.execCommand("copy");
  removeEventListener("copy", fill, { capture: true });
  return copied;
}

export async function readClipboard() {
  const advice = "Hold a finger in the text box, and paste there.";
  if (!navigator.clipboard) throw new Error(`Not pasted: ${INSECURE}. ${advice}`);
  return navigator.clipboard.readText().catch(() => {
    throw new Error(`Not pasted: ${REFUSED}. ${advice}`);
  });
}

/**
 * Copies the selection when the drag that made it ends, wherever the pointer is by then.
 * @param {HTMLElement} element
 * @param {Terminal} terminal
 */
export function copyOnRelease(element, terminal) {
  /** @param {MouseEvent} event */
  function onPress({ button, target }) {
    if (button !== 0 || !(target instanceof Element) || !target.closest(".xterm-screen")) return;
    addEventListener("mouseup", () => copySelection(terminal), { once: true });
  }
  element.addEventListener("mousedown", onPress, { capture: true });
}

/**
 * Lets programs set the clipboard with OSC 52. They can never read it.
 * @param {Terminal} terminal
 * @param {() => boolean} allowed
 */
export function acceptClipboardWrites(terminal, allowed) {
  terminal.parser.registerOscHandler(52, (payload) => {
    const [, base64] = payload.match(/^[a-z0-7]*;([A-Za-z0-9+/]+={0,2})$/) ?? [];
    if (base64 && allowed()) {
      attempt(() => {
        const text = decode(Uint8Array.from(atob(base64), (byte) => byte.charCodeAt(0)));
        return copyOrOffer(text, "Copied by the program", "The program has text for your clipboard.");
      });
    }
    return true;
  });
}

/**
 * Takes over pastes and drops.
 * @param {HTMLElement} element
 * @param {(text: string) => void} onText
 * @param {(files: Promise<Picked[]>) => void} onFiles
 */
export function acceptTransfers(element, onText, onFiles) {
  /**
   * @param {Event} event
   * @param {DataTransfer | null} transfer
   * @param {boolean} preferText a spreadsheet copies its cells both as text and as a picture
   */
  function receive(event, transfer, preferText) {
    event.preventDefault();
    event.stopPropagation();
    if (!transfer) return;
    const text = transfer.getData("text/plain") || transfer.getData("text/uri-list");
    if (transfer.files.length > 0 && !(preferText && text)) onFiles(droppedFiles(transfer));
    else if (text) onText(text);
  }
  element.addEventListener("paste", (event) => receive(event, event.clipboardData, true), { capture: true });
  element.addEventListener("drop", (event) => receive(event, event.dataTransfer, false));
  element.addEventListener("dragover", (event) => event.preventDefault());
}

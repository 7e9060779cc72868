import { attempt, notify } from "../model/notices.js";
import { decode } from "../net/bytes.js";

/** @import { Terminal } from "@xterm/xterm" */

const INSECURE = "the browser keeps the clipboard from pages that are not on HTTPS or localhost";
const REFUSED = "the browser refused this page the clipboard";

/**
 * @param {string} text
 * @param {string} [advice] what else the user can do, should it fail
 */
export async function copyText(text, advice = "") {
  if (!navigator.clipboard) throw new Error(`Not copied: ${INSECURE}. ${advice}`);
  await navigator.clipboard.writeText(text).catch(() => {
    throw new Error(`Not copied: ${REFUSED}. ${advice}`);
  });
}

export async function readClipboard() {
  const advice = "Paste into the compose box instead.";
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
  async function copy() {
    if (!terminal.hasSelection()) return;
    await copyText(terminal.getSelection(), "Press Ctrl+Shift+C to copy the selection.");
    notify("Copied");
  }
  /** @param {MouseEvent} event */
  function onPress({ button, target }) {
    if (button !== 0 || !(target instanceof Element) || !target.closest(".xterm-screen")) return;
    addEventListener("mouseup", () => attempt(copy), { once: true });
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
      attempt(async () => {
        await copyText(decode(Uint8Array.from(atob(base64), (byte) => byte.charCodeAt(0))));
        notify("Copied by the program");
      });
    }
    return true;
  });
}

/**
 * Takes over pastes and drops.
 * @param {HTMLElement} element
 * @param {(text: string) => void} onText
 * @param {(files: File[]) => void} onFiles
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
    if (transfer.files.length > 0 && !(preferText && text)) onFiles([...transfer.files]);
    else if (text) onText(text);
  }
  element.addEventListener("paste", (event) => receive(event, event.clipboardData, true), { capture: true });
  element.addEventListener("drop", (event) => receive(event, event.dataTransfer, false));
  element.addEventListener("dragover", (event) => event.preventDefault());
}

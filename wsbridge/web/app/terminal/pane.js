import { Log } from "../model/log.js";
import { messageOf, notify } from "../model/notices.js";
import { redraw } from "../model/redraw.js";
import { currentTheme, nearestFontSize, onSettings, setFontSize, touch } from "../model/settings.js";
import { encode } from "../net/bytes.js";
import { Attachment } from "./attachment.js";
import { Backfill } from "./backfill.js";
import { acceptClipboardWrites, acceptTransfers, copyAndTell, copyOnRelease, copySelection } from "./clipboard.js";
import { Echo } from "./echo.js";
import { Find } from "./find.js";
import { sameSize } from "./fit.js";
import { Gestures } from "./gestures.js";
import { arrowKey, describeKeys, isReport, safeToPaste, shiftEnter, withControl } from "./keys.js";
import { Prompts } from "./prompts.js";
import { Reader } from "./reader.js";
import { handleReaderInput, scrollByKey } from "./reader-input.js";
import { Screen } from "./screen.js";
import { Seam } from "./seam.js";
import { Search } from "./search.js";
import { themes } from "./themes.js";
import { handleWheel } from "./wheel.js";

/** @import { Picked } from "../model/picked.js" */
/** @import { Size } from "../net/types.js" */
/** @import { Connection } from "../net/connection.js" */
/** @import { Arrow } from "./keys.js" */

/** A drag or a keyboard's animation changes the size many times; the program hears only the last. */
const RESIZE_DELAY = 120;

/** A new pane that has not been drawn after this many milliseconds is out of sight. */
const DRAWN_WITHIN = 1000;

/** Coding agents take an Enter that follows text more closely than this for part of a paste. */
const ENTER_DELAY = 150;
/** How many bytes of unsent input are shown. */
const PREVIEW = 200;

const MODIFIERS = new Set(["Shift", "Control", "Alt", "AltGraph", "Meta", "CapsLock"]);

const FOCUS_REPORTS = 1004;
const MOUSE_MODES = new Set([9, 1000, 1002, 1003, 1005, 1006, 1015, 1016]);

let panesMade = 0;

/** One session in the page: its terminal, and the ways of typing into it. */
export class Pane {
  /** Unlike its session's id, this is known from the start. */
  serial = ++panesMade;
  screen = new Screen(() => this.#onLayout());
  attachment;
  backfill;
  reader;
  find;
  prompts;
  readOnly;
  /** Whether the user is reading the scrollback. */
  scrolledBack = false;
  /** Whether the toolbar's Ctrl applies to the next key. */
  ctrl = false;
  /** Whether another viewer's size is scaled to fit, rather than panned. */
  scaled = true;
  /** Whether the last key typed was Enter or Ctrl+D, so that the user is not part way through a line. */
  lineEnded = false;

  /** Whether the text box is open. It and its keyboard cover rows of the terminal, rather than take them away. */
  #composing = false;
  #search = new Search(this.screen.terminal);
  #echo = new Echo(this.screen.terminal);
  #seam;
  #gestures = new Gestures(this);
  /** @type {PromiseWithResolvers<Size>} */
  #laidOut = Promise.withResolvers();
  /** @type {Size | null} the size that we last asked for */
  #wish = null;
  #resizeTimer = 0;
  #stopFollowingSettings = onSettings(() => this.#onSettings());
  #stopFollowingLink;
  #muted = false;

  /**
   * @param {Connection} connection
   * @param {string} id empty for a session that is being started
   * @param {{readOnly: boolean, onFiles: (files: Promise<Picked[]>) => void}} options
   */
  constructor(connection, id, { readOnly, onFiles }) {
    const { terminal, element } = this.screen;
    this.readOnly = readOnly;
    this.attachment = new Attachment(connection, id, {
      write: (output, parsed) => terminal.write(output, parsed),
      resize: (size) => this.#resize(size),
      lacks: (bookmark) => this.backfill.start(this.attachment.id, bookmark),
      wishes: () => ({
        size: this.#wish ?? this.screen.capacity,
        cell: this.screen.cell,
        colors: colors(),
        passive: !this.#inSight,
        // The server may have restarted, and then a bookmark is no longer between the same two lines.
        afresh: this.backfill.pending,
      }),
      changed: () => this.#onAttachmentChange(),
    });
    this.backfill = new Backfill(connection, terminal, () => this.#onBackfill());
    // Nothing else attaches again to a program that has exited.
    this.#stopFollowingLink = connection.whenOpen(() => {
      if (this.attachment.state === "exited" && this.backfill.pending) this.attachment.start();
    });
    const log = new Log(connection, () => this.attachment.id);
    this.reader = new Reader(log, { metrics: () => this.screen.metrics, leave: () => this.backToLive() });
    const shownOffset = () => this.attachment.shownOffset;
    this.#seam = new Seam(this.screen, this.reader, shownOffset);
    this.find = new Find(this.reader, () => this.focus(), { search: this.#search, seam: this.#seam, shownOffset });
    this.prompts = new Prompts(this.reader, (signal) => this.#seam.top(signal));
    terminal.options.disableStdin = readOnly;
    terminal.onData((input) => this.#onInput(input));
    terminal.onBinary((report) => this.#report(Uint8Array.from(report, (byte) => byte.charCodeAt(0))));
    terminal.onRender(() => this.#onRender());
    terminal.attachCustomKeyEventHandler((event) => this.#filterKey(event));
    terminal.parser.registerCsiHandler({ prefix: "?", final: "h" }, (modes) => this.#filterModes(modes.flat()));
    element.addEventListener("focusout", releaseKeys);
    element.addEventListener("scroll", () => this.#onRender());
    handleWheel(
      this.screen,
      (fontSize) => this.zoom(fontSize),
      (pixels) => this.scrollLog(pixels),
    );
    copyOnRelease(element, terminal);
    acceptClipboardWrites(terminal, () => !this.readOnly && !this.attachment.catchingUp && this.#hasFocus);
    const page = this.reader.view.element;
    for (const target of [element, page]) acceptTransfers(target, (text) => this.paste(text), onFiles);
    handleReaderInput(this.reader, () => this.focus());
    page.addEventListener("keydown", (event) => this.#passKey(event));
    page.addEventListener("pointerdown", () => this.#gestures.stop());
  }

  /** Whether the session's size is not the one that would fill this pane. */
  get borrowsSize() {
    return !this.attachment.hasSize && this.#wish !== null && !sameSize(this.#wish, this.screen.terminal);
  }

  /** Whether any input would take the size from another viewer. */
  get onlyLooking() {
    return this.borrowsSize && !this.attachment.sizePinned;
  }

  get showsFullScreenProgram() {
    return this.screen.terminal.buffer.active.type === "alternate" && !this.reader.open;
  }

  /** Whether keys come here while the page is in front. */
  get hasKeyboard() {
    return [this.screen, this.reader.view].some(({ element }) => element.contains(document.activeElement));
  }

  /** The size that fills the pane, once it is on screen. One that was left before it was drawn has the default. */
  firstSize() {
    setTimeout(() => this.#laidOut.resolve(this.screen.terminal), DRAWN_WITHIN);
    return this.#laidOut.promise;
  }

  /** The start of what was typed and has not been sent, fit to show. */
  get unsent() {
    const keys = describeKeys(this.attachment.outbox.unsent(PREVIEW));
    const buffer = this.screen.terminal.buffer.active;
    const prompt = keys && buffer.getLine(buffer.baseY + buffer.cursorY)?.translateToString();
    return /pass(word|phrase)/i.test(prompt ?? "") ? keys.replace(/./gu, "•") : keys;
  }

  /** @param {boolean} open */
  set composing(open) {
    this.#composing = open;
    if (this.#wish) this.#onLayout();
  }

  get #inSight() {
    return this.screen.visible && !document.hidden;
  }

  get #hasFocus() {
    return document.hasFocus() && this.hasKeyboard;
  }

  /**
   * Call each time the pane comes into view.
   * @param {HTMLElement} parent
   */
  show(parent) {
    this.screen.show(parent);
    if (!this.reader.view.element.isConnected) parent.append(this.reader.view.element);
    if (touch.matches) this.softKeyboard = false;
  }

  focus() {
    this.screen.terminal.focus();
  }

  /** Whether focusing the terminal raises a touch screen's keyboard. */
  get softKeyboard() {
    return this.screen.terminal.textarea?.inputMode === "text";
  }

  set softKeyboard(raised) {
    const { textarea } = this.screen.terminal;
    if (textarea) textarea.inputMode = raised ? "text" : "none";
    redraw();
  }

  /**
   * Takes the focus, with a touch screen's keyboard or without. Safari raises it only for a change of focus inside a tap.
   * @param {boolean} raised
   */
  setKeyboard(raised) {
    this.screen.terminal.blur();
    this.softKeyboard = raised;
    this.focus();
  }

  /** @param {string} keys */
  press(keys) {
    this.backToLive();
    this.screen.terminal.input(keys);
  }

  /** @param {Arrow} arrow */
  pressArrow(arrow) {
    this.press(arrowKey(arrow, this.screen.terminal.modes, this.ctrl));
  }

  /** @param {string} text */
  paste(text) {
    this.ctrl = false;
    this.backToLive();
    this.screen.terminal.paste(safeToPaste(text));
  }

  /**
   * Sends text from the text box: one line as keys, which every program reads, and more as one paste.
   * @param {string} text
   * @param {boolean} enter whether Enter follows
   */
  submit(text, enter) {
    this.ctrl = false;
    if (/\p{Cc}/u.test(text)) this.paste(text);
    else if (text) this.press(text);
    if (enter) setTimeout(() => this.press("\r"), text ? ENTER_DELAY : 0);
  }

  /** Sends the keys that were handed back. */
  resend() {
    this.backToLive();
    this.#echo.reset(); // they may end the line
    this.attachment.type(this.attachment.outbox.withdraw());
  }

  copySelection() {
    const { selection, match } = this.reader.view;
    if (selection || match) return copyAndTell(selection || match);
    return this.screen.terminal.hasSelection() ? copySelection(this.screen.terminal) : notify("Nothing is selected");
  }

  /**
   * Changes the user's text size, or where the session's size is not this pane's to change, only the view.
   * @param {number} fontSize
   */
  zoom(fontSize) {
    const { hasSize, sizePinned } = this.attachment;
    if (hasSize && !sizePinned) return setFontSize(fontSize);
    this.scaled = false;
    this.screen.zoom(nearestFontSize(fontSize));
    redraw();
  }

  /**
   * Takes scrolling that leads past the scrollback, and reports whether it has.
   * @param {number} pixels
   */
  scrollLog(pixels) {
    return this.#seam.scroll(pixels);
  }

  backToLive() {
    this.#gestures.stop();
    this.#leaveLog();
    this.screen.terminal.scrollToBottom();
    this.screen.follower.resume();
  }

  toggleScaled() {
    this.scaled = !this.scaled;
    this.#resize(this.screen.terminal);
  }

  dispose() {
    clearTimeout(this.#resizeTimer);
    this.#stopFollowingSettings();
    this.#stopFollowingLink();
    this.#gestures.stop();
    if (this.unsent) notify(`Not sent, since its session has gone: ${this.unsent}`, "error");
    this.attachment.dispose();
    this.backfill.stop();
    this.#search.dispose();
    this.#echo.dispose();
    this.#seam.release();
    this.reader.dispose();
    this.screen.dispose();
  }

  #leaveLog() {
    const { view } = this.reader;
    if (view.element.contains(document.activeElement)) this.focus();
    this.#seam.release();
    this.reader.close();
    if (this.find.requests === 0) view.highlight(null);
  }

  /** @param {Size} size */
  #resize(size) {
    const borrowed = this.scaled ? "scale" : "pan";
    this.screen.resize(size, this.attachment.hasSize ? "clip" : borrowed);
    redraw();
  }

  #onAttachmentChange() {
    if (this.attachment.state === "live") {
      // A host may come back with another role for its hub.
      this.screen.terminal.options.disableStdin = this.readOnly = this.attachment.readOnly;
      this.backfill.resume();
    }
    if (this.attachment.state !== "live") this.#echo.reset();
    // A last screen is there to be read, so it is neither shrunk nor clipped.
    if (this.attachment.state === "exited") this.screen.resize(this.screen.terminal, "pan");
    redraw();
  }

  #onBackfill() {
    this.#search.refresh();
    redraw();
  }

  #onSettings() {
    this.attachment.reportColors(colors());
    this.#search.refresh(); // its highlights have the old theme's colours
  }

  /** Only a pane that is on screen is laid out, so a hidden one never asks for a size. */
  #onLayout() {
    if (!this.#wish) {
      this.#wish = this.screen.capacity;
      this.attachment.start();
      this.#resize(this.#wish); // most likely the session's, and better taken while that is on its way
      this.#laidOut.resolve(this.#wish);
      return;
    }
    clearTimeout(this.#resizeTimer);
    this.#resizeTimer = setTimeout(() => this.#updateWish(), RESIZE_DELAY);
  }

  #updateWish() {
    const { visible, capacity } = this.screen;
    if (!visible || (this.#wish && sameSize(this.#wish, capacity))) return;
    if (this.#composing && capacity.cols === this.#wish?.cols && capacity.rows < this.#wish.rows) return;
    this.#wish = capacity;
    this.attachment.wish(capacity);
    redraw();
  }

  #onRender() {
    const { viewportY, baseY } = this.screen.terminal.buffer.active;
    const scrolledBack = viewportY < baseY || !this.screen.follower.following;
    if (this.scrolledBack === scrolledBack) return;
    this.scrolledBack = scrolledBack;
    redraw();
  }

  /** @param {string} input */
  #onInput(input) {
    if (isReport(input)) return this.#report(encode(input));
    const keys = this.ctrl ? withControl(input) : input;
    if (this.ctrl) redraw();
    this.ctrl = false;
    this.lineEnded = keys.endsWith("\r") || keys.endsWith("\x04");
    this.#leaveLog();
    this.screen.follower.resume();
    try {
      this.attachment.type(encode(keys));
      if (this.attachment.state === "live") this.#echo.type(keys);
    } catch (error) {
      notify(messageOf(error), "error");
    }
  }

  /** @param {Uint8Array} report */
  #report(report) {
    if (!this.#muted) this.attachment.report(report);
  }

  /**
   * @param {KeyboardEvent} event
   * @returns {boolean} whether xterm.js should handle it
   */
  #filterKey(event) {
    this.#gestures.stop();
    if (this.reader.open && scrollByKey(this.reader, event, this.readOnly)) return false;
    const onlyShift = event.shiftKey && !event.ctrlKey && !event.altKey && !event.metaKey;
    const pagesUp = event.key === "PageUp" && onlyShift && event.type === "keydown";
    if (pagesUp && this.scrollLog((1 - this.screen.terminal.rows) * this.screen.cell.height)) {
      event.preventDefault();
      return false;
    }
    if (event.key !== "Enter" || !onlyShift || event.isComposing) return true;
    event.preventDefault();
    if (event.type === "keydown") this.press(shiftEnter(this.screen.terminal.modes));
    return false;
  }

  /**
   * The reader has the keyboard only while it has a selection. What is typed is still for the program.
   * @param {KeyboardEvent} event
   */
  #passKey(event) {
    if (scrollByKey(this.reader, event, this.readOnly) || MODIFIERS.has(event.key)) return;
    const copies = event.key === "c" && (event.metaKey || (event.ctrlKey && this.readOnly));
    if (copies) return;
    this.focus();
    // xterm.js takes some keys as they go down, and the rest from the events that follow the focus.
    const { textarea } = this.screen.terminal;
    if (textarea?.dispatchEvent(new KeyboardEvent(event.type, event)) === false) event.preventDefault();
  }

  /**
   * @param {number[]} modes that the program is setting
   * @returns {boolean} whether to keep them from xterm.js
   */
  #filterModes(modes) {
    // xterm.js answers this mode with a report at once, and attaching must type nothing.
    if (modes.includes(FOCUS_REPORTS) && this.attachment.catchingUp) {
      this.#muted = true;
      queueMicrotask(() => {
        this.#muted = false;
      });
    }
    // The program will never hear a read-only viewer's mouse, so keep it for selecting and scrolling.
    return this.readOnly && modes.every((mode) => MOUSE_MODES.has(mode));
  }
}

/** The colours that the server reports to programs that ask. */
function colors() {
  const { foreground, background } = themes[currentTheme()];
  return `${foreground},${background}`;
}

/**
 * xterm.js ignores dictated and picked text while it thinks that a key is down,
 * as it goes on thinking when a shortcut has moved the focus away.
 * @param {Event} event
 */
function releaseKeys({ target }) {
  target?.dispatchEvent(new KeyboardEvent("keyup", { key: "Shift", keyCode: 16 }));
}

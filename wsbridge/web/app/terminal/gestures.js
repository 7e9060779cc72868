import { attempt } from "../model/notices.js";
import { copySelection } from "./clipboard.js";
import { byPosition, select, wordAt } from "./lines.js";

/** @import { Cell } from "./lines.js" */
/** @import { Screen } from "./screen.js" */

/**
 * @typedef {object} Target what gestures need of a pane
 * @property {Screen} screen
 * @property {(fontSize: number) => void} zoom
 * @property {(pixels: number) => boolean} scrollLog takes a movement that leads past the scrollback
 * @property {boolean} onlyLooking whether input would take the session's size from someone else
 */

/** A finger that moves less than this many pixels is tapping. */
const TAP_SLOP = 8;
/** One that stays this many milliseconds is selecting. */
const LONG_PRESS = 500;
/** A flick's speed falls to 1/e in this many milliseconds. */
const COAST_TIME = 325;
/** In pixels per millisecond. */
const SLOWEST_COAST = 0.05;
/** A finger that rests this many milliseconds before it lifts has not flicked. */
const REST = 80;

/** Scrolling, panning, zooming and selecting by touch. A gesture does one of them from start to end. */
export class Gestures {
  #target;
  #screen;
  /** @type {Map<number, PointerEvent>} each finger's last event */
  #fingers = new Map();
  /** @type {"tap" | "sideways" | "view" | "program" | "pinch" | "select"} */
  #doing = "tap";
  #pinch = { spread: 0, fontSize: 0 };
  /** @type {Cell[]} the ends of the word that a long press began on */
  #word = [];
  #pressTimer = 0;
  #velocity = 0;
  #coasting = 0;
  /** Movement too small to scroll a line yet. A slow drag adds up. */
  #unscrolled = 0;

  /** @param {Target} target */
  constructor(target) {
    this.#target = target;
    this.#screen = target.screen;
    const { element } = target.screen;
    element.addEventListener("pointerdown", (event) => this.#press(event));
    element.addEventListener("pointermove", (event) => this.#move(event));
    element.addEventListener("pointerup", (event) => this.#lift(event));
    element.addEventListener("pointercancel", () => this.#cancel());
    element.addEventListener("contextmenu", (event) => this.#refuseMenu(event), { capture: true });
    // A touch's events go to the node where it began, even once its row has been replaced.
    const follow = (/** @type {Event} */ { target }) => {
      for (const type of ["touchmove", "touchend"]) target?.addEventListener(type, this.#claim);
    };
    element.addEventListener("touchstart", follow, { passive: false });
  }

  /** Ends a flick's momentum. */
  stop() {
    cancelAnimationFrame(this.#coasting);
    clearTimeout(this.#pressTimer);
    this.#velocity = 0;
  }

  /**
   * Otherwise Chromium starts an unseen fling of its own, and spends the next tap on stopping it.
   * @param {Event} event
   */
  #claim = (event) => {
    if (this.#doing !== "tap" && event.cancelable) event.preventDefault();
  };

  /** @param {Event} event Android's answer to a long press */
  #refuseMenu(event) {
    if (this.#fingers.size === 0) return;
    event.preventDefault();
    event.stopPropagation();
  }

  #cancel() {
    this.stop();
    this.#fingers.clear();
  }

  /** @param {PointerEvent} event */
  #press(event) {
    if (event.pointerType !== "touch") return;
    this.stop();
    if (event.isPrimary) this.#fingers.clear();
    this.#fingers.set(event.pointerId, event);
    this.#doing = this.#fingers.size > 1 ? "pinch" : "tap";
    this.#pinch = { spread: this.#spread(), fontSize: this.#screen.fontSize };
    if (this.#doing === "tap") this.#pressTimer = setTimeout(() => this.#beginSelecting(event), LONG_PRESS);
  }

  /** @param {PointerEvent} event */
  #move(event) {
    const last = this.#fingers.get(event.pointerId);
    if (!last) return;
    const dx = last.clientX - event.clientX;
    const dy = last.clientY - event.clientY;
    if (this.#doing === "tap") {
      if (Math.hypot(dx, dy) < TAP_SLOP) return;
      clearTimeout(this.#pressTimer);
      this.#doing = Math.abs(dx) > Math.abs(dy) ? "sideways" : this.#whatScrolls();
    }
    const { element } = this.#screen;
    element.setPointerCapture(event.pointerId); // the row under the finger is about to be replaced
    this.#fingers.set(event.pointerId, event);
    switch (this.#doing) {
      case "select":
        return this.#selectTo(event);
      case "sideways":
        return element.scrollBy(dx, 0);
      case "pinch":
        if (this.#fingers.size > 1) this.#target.zoom((this.#pinch.fontSize * this.#spread()) / this.#pinch.spread);
        return element.scrollBy(dx / 2, dy / 2);
      default:
        this.#velocity = (this.#velocity + dy / Math.max(event.timeStamp - last.timeStamp, 1)) / 2;
        this.#scroll(dy, event);
    }
  }

  /** @param {PointerEvent} event */
  #lift(event) {
    const last = this.#fingers.get(event.pointerId);
    if (!last) return;
    this.#fingers.delete(event.pointerId);
    clearTimeout(this.#pressTimer);
    if (this.#doing === "select") attempt(() => copySelection(this.#screen.terminal));
    else if (event.timeStamp - last.timeStamp < REST) this.#coast(event, performance.now());
  }

  /** A full-screen program does its own scrolling, but hears nothing of a finger that is only moving the view. */
  #whatScrolls() {
    const { element, terminal, cell } = this.#screen;
    const wantsWheel = terminal.buffer.active.type === "alternate" || terminal.modes.mouseTrackingMode !== "none";
    const pans = element.scrollHeight - element.clientHeight >= cell.height;
    return wantsWheel && !pans && !this.#target.onlyLooking ? "program" : "view";
  }

  /** @param {PointerEvent} at */
  #beginSelecting(at) {
    this.#doing = "select";
    this.#screen.element.setPointerCapture(at.pointerId);
    this.#word = wordAt(this.#screen.terminal.buffer.active, this.#screen.cellAt(at));
    this.#selectTo(at);
  }

  /** @param {PointerEvent} at */
  #selectTo(at) {
    const { terminal } = this.#screen;
    const ends = [...this.#word, ...wordAt(terminal.buffer.active, this.#screen.cellAt(at))].sort(byPosition);
    select(terminal, ends[0], ends[3]);
  }

  /**
   * @param {PointerEvent} from
   * @param {number} since
   */
  #coast(from, since) {
    if (Math.abs(this.#velocity) < SLOWEST_COAST) return;
    this.#coasting = requestAnimationFrame(() => {
      const now = performance.now();
      const decay = Math.exp((since - now) / COAST_TIME);
      const distance = this.#velocity * COAST_TIME * (1 - decay);
      this.#velocity *= decay;
      this.#scroll(distance, from);
      this.#coast(from, now);
    });
  }

  /**
   * Pans as far as the pane allows, and scrolls by the rest.
   * @param {number} pixels
   * @param {PointerEvent} at
   */
  #scroll(pixels, { clientX, clientY }) {
    const { element, terminal, cell } = this.#screen;
    if (this.#doing === "view" && this.#target.scrollLog(pixels)) return;
    const before = element.scrollTop;
    if (this.#doing === "view") element.scrollTop += pixels;
    this.#unscrolled += pixels - (element.scrollTop - before);
    const lines = Math.trunc(this.#unscrolled / cell.height);
    this.#unscrolled -= lines * cell.height;
    if (this.#doing === "view") return terminal.scrollLines(lines);
    const notch = { deltaY: Math.sign(lines), deltaMode: WheelEvent.DOM_DELTA_LINE, clientX, clientY };
    for (let i = 0; i < Math.abs(lines); i++) terminal.element?.dispatchEvent(new WheelEvent("wheel", notch));
  }

  /** The distance between the first two fingers. */
  #spread() {
    const [a, b = a] = this.#fingers.values();
    return Math.max(Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY), 1);
  }
}

import { setFontSize, settings } from "../model/settings.js";

/** @import { Screen } from "./screen.js" */

/** A finger that moves less than this many pixels is tapping. */
const TAP_SLOP = 8;
/** A flick's speed falls to 1/e in this many milliseconds. */
const COAST_TIME = 325;
/** In pixels per millisecond. */
const SLOWEST_COAST = 0.05;
/** A finger that rests this many milliseconds before it lifts has not flicked. */
const REST = 80;
const WHEEL_PIXELS_PER_POINT = 50;

/** Scrolling, panning and zooming by touch, and zooming with Ctrl and the wheel. xterm.js has none of them. */
export class Gestures {
  #screen;
  /** @type {Map<number, PointerEvent>} each finger's last event */
  #fingers = new Map();
  #dragging = false;
  #pinch = { spread: 0, fontSize: 0 };
  #velocity = 0;
  #coasting = 0;
  /** Movement too small to scroll a line yet. A slow drag adds up. */
  #unscrolled = 0;
  #unzoomed = 0;

  /** @param {Screen} screen */
  constructor(screen) {
    this.#screen = screen;
    const { element } = screen;
    element.addEventListener("pointerdown", (event) => this.#press(event));
    element.addEventListener("pointermove", (event) => this.#move(event));
    element.addEventListener("pointerup", (event) => this.#lift(event));
    element.addEventListener("pointercancel", (event) => this.#fingers.delete(event.pointerId));
    // A touch's events go to the node where it began, even once its row has been replaced.
    element.addEventListener("touchstart", ({ target }) => target?.addEventListener("touchmove", this.#claimDrag), {
      passive: false,
    });
    element.addEventListener("wheel", (event) => this.#zoomByWheel(event), { capture: true, passive: false });
  }

  /** Ends a flick's momentum. */
  stop() {
    cancelAnimationFrame(this.#coasting);
    this.#velocity = 0;
  }

  /**
   * Otherwise Chromium starts an unseen fling of its own, and spends the next tap on stopping it.
   * @param {Event} event
   */
  #claimDrag = (event) => {
    if (this.#dragging) event.preventDefault();
  };

  /** @param {PointerEvent} event */
  #press(event) {
    if (event.pointerType !== "touch") return;
    this.stop();
    if (event.isPrimary) this.#fingers.clear();
    this.#fingers.set(event.pointerId, event);
    this.#dragging = false;
    this.#pinch = { spread: this.#spread(), fontSize: settings.fontSize };
  }

  /** @param {PointerEvent} event */
  #move(event) {
    const last = this.#fingers.get(event.pointerId);
    if (!last) return;
    const dx = last.clientX - event.clientX;
    const dy = last.clientY - event.clientY;
    if (!this.#dragging && Math.hypot(dx, dy) < TAP_SLOP) return;
    this.#dragging = true;
    this.#screen.element.setPointerCapture(event.pointerId); // the row under the finger is about to be replaced
    this.#fingers.set(event.pointerId, event);
    if (this.#fingers.size > 1) setFontSize((this.#pinch.fontSize * this.#spread()) / this.#pinch.spread);
    else this.#velocity = (this.#velocity + dy / Math.max(event.timeStamp - last.timeStamp, 1)) / 2;
    this.#screen.element.scrollLeft += dx / this.#fingers.size;
    this.#scroll(dy / this.#fingers.size, event);
  }

  /** @param {PointerEvent} event */
  #lift(event) {
    const last = this.#fingers.get(event.pointerId);
    this.#fingers.delete(event.pointerId);
    if (last && event.timeStamp - last.timeStamp < REST) this.#coast(event, performance.now());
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
    const before = element.scrollTop;
    if (element.dataset.overflow !== "clip") element.scrollTop += pixels;
    this.#unscrolled += pixels - (element.scrollTop - before);
    const lines = Math.trunc(this.#unscrolled / cell.height);
    this.#unscrolled -= lines * cell.height;
    if (terminal.buffer.active.type === "normal" && terminal.modes.mouseTrackingMode === "none") {
      return terminal.scrollLines(lines);
    }
    // A full-screen program does its own scrolling; xterm.js turns the wheel into what it asked for.
    const notch = { deltaY: Math.sign(lines), deltaMode: WheelEvent.DOM_DELTA_LINE, clientX, clientY };
    for (let i = 0; i < Math.abs(lines); i++) terminal.element?.dispatchEvent(new WheelEvent("wheel", notch));
  }

  /** The distance between the first two fingers. */
  #spread() {
    const [a, b = a] = this.#fingers.values();
    return Math.max(Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY), 1);
  }

  /** @param {WheelEvent} event */
  #zoomByWheel(event) {
    if (!event.ctrlKey) return;
    event.preventDefault();
    event.stopPropagation();
    this.#unzoomed -= event.deltaY;
    if (Math.abs(this.#unzoomed) < WHEEL_PIXELS_PER_POINT) return;
    setFontSize(settings.fontSize + Math.sign(this.#unzoomed));
    this.#unzoomed = 0;
  }
}

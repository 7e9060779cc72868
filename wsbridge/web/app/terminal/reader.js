import { LogWindow } from "../model/log-window.js";
import { messageOf, notify } from "../model/notices.js";
import { redraw, redrawSoon } from "../model/redraw.js";
import { onSettings } from "../model/settings.js";
import { RetryLadder } from "../net/ladder.js";
import { LogView } from "./log-view.js";

/** @import { Log } from "../model/log.js" */
/** @import { Metrics } from "./log-view.js" */

/**
 * @typedef {object} Host what a reader needs of its pane
 * @property {() => Metrics} metrics
 * @property {() => void} [leave] goes back to the live screen; an archived session has none
 */

/** The next piece is fetched once the view is within this many rows of the last. */
const LOOK_AHEAD = 150;

/** Shows any part of a session's log, in front of its terminal, and fetches more as the user scrolls. */
export class Reader {
  view = new LogView();
  /** @type {LogWindow | null} null while it is closed */
  window = null;
  /** Why the next piece has not come. */
  problem = "";
  /** Whether a drag is selecting, so that its start must not be trimmed away. */
  selecting = false;
  /** Called when the entries have changed. */
  onDraw = () => {};
  log;

  #host;
  /** @type {AbortController | null} the jump or search that is under way */
  #journey = null;
  /** @type {AbortController | null} the fetch of a neighbouring piece */
  #filling = null;
  /** Whether the user last scrolled towards the start. */
  #rising = true;
  #scrollTop = 0;
  #ladder = new RetryLadder();
  #observer = new ResizeObserver(() => this.#layOut());
  #stops;

  /**
   * @param {Log} log
   * @param {Host} host
   */
  constructor(log, host) {
    this.log = log;
    this.#host = host;
    const { element } = this.view;
    element.hidden = true;
    element.addEventListener("scroll", () => this.#onScroll());
    this.#observer.observe(element);
    this.#stops = [onSettings(() => this.#layOut()), log.whenReachable(() => this.#fill())];
  }

  get open() {
    return this.window !== null;
  }

  /** Whether the user is waiting to be taken somewhere. */
  get travelling() {
    return this.#journey !== null;
  }

  /** Whether the user has scrolled as far as what has come, and is waiting for more. */
  get starved() {
    const { above, below } = this.view.room;
    return this.#filling !== null && Math.min(above, below) < 1;
  }

  /**
   * Runs something that ends by moving the reader. The next such thing, or closing, abandons it.
   * @param {(signal: AbortSignal) => Promise<unknown>} journey
   */
  async travel(journey) {
    this.stay();
    const controller = new AbortController();
    this.#journey = controller;
    redraw();
    try {
      await journey(controller.signal);
    } catch (error) {
      if (!controller.signal.aborted) notify(messageOf(error), "error");
    }
    if (this.#journey === controller) this.stay();
  }

  /** Abandons the journey, if there is one. */
  stay() {
    if (!this.#journey) return;
    this.#journey.abort();
    this.#journey = null;
    redraw();
  }

  /**
   * Opens at the entry that holds an offset, and returns that entry for the caller to scroll to.
   * @param {number} offset Infinity for the end
   * @param {AbortSignal} signal
   */
  async reach(offset, signal) {
    const { entries = [] } = this.window ?? {};
    const held = entries.length > 0 && entries[0].offset < offset && offset < entries[entries.length - 1].offset;
    if (!held) this.show(await LogWindow.around(this.log, offset, signal));
    return this.window?.at(offset);
  }

  /** @param {LogWindow} window */
  show(window) {
    this.#stopFilling();
    this.window = window;
    this.view.element.hidden = false;
    this.view.draw([]);
    this.view.layOut(this.#host.metrics());
    this.#draw();
    requestAnimationFrame(() => this.#fill()); // by then the caller has scrolled
  }

  /** @param {number} offset what to have at the top of the view; Infinity for the end */
  goTo(offset) {
    return this.travel(async (signal) => {
      const entry = await this.reach(offset, signal);
      if (offset === Infinity) this.view.scrollBy(this.view.room.below);
      else if (entry) this.view.put({ entry, y: 0 });
    });
  }

  /** Goes to the live screen, or where there is none, to the last line. */
  goToEnd() {
    return this.#host.leave ? this.#host.leave() : this.goTo(Infinity);
  }

  /** @param {number} pixels */
  scrollBy(pixels) {
    if (pixels > 0) this.pushDown();
    this.view.scrollBy(pixels);
  }

  /** For when the user tries to scroll down. At the end that leads to what has come since, or to the live screen. */
  pushDown() {
    const { window, view } = this;
    if (!window?.atEnd || view.room.below >= 1 || this.#filling || this.selecting || !this.#host.leave) return;
    this.#fetch(async (signal) => {
      const added = await window.newer(signal);
      if (added * view.rowHeight < view.height && view.room.below < 1) this.#host.leave?.();
      else window.trim("start", view.first);
    });
  }

  close() {
    this.stay();
    if (!this.open) return;
    this.#stopFilling();
    this.window = null;
    this.#draw();
    this.view.element.hidden = true;
  }

  dispose() {
    this.close();
    this.#observer.disconnect();
    for (const stop of this.#stops) stop();
  }

  #draw() {
    this.view.draw(this.window?.entries ?? []);
    this.#scrollTop = this.view.room.above;
    this.onDraw();
    redraw();
  }

  #layOut() {
    if (!this.open || this.view.height === 0) return;
    this.view.layOut(this.#host.metrics());
    this.#fill();
  }

  #onScroll() {
    const { above } = this.view.room;
    if (above !== this.#scrollTop) this.#rising = above < this.#scrollTop;
    this.#scrollTop = above;
    if (!this.problem) this.#fill();
    redrawSoon();
  }

  /** Fetches the piece that the user is nearing. A full window grows only the way that they are going. */
  #fill() {
    if (!this.window || this.#filling || this.view.height === 0) return;
    const { window, view } = this;
    const { above, below } = view.room;
    const near = LOOK_AHEAD * view.rowHeight;
    const may = (/** @type {boolean} */ up) => !window.full || (up === this.#rising && !this.selecting);
    if (above < near && !window.atStart && may(true)) {
      this.#fetch((signal) => window.older(signal).then(() => this.selecting || window.trim("end", view.last)));
    } else if (below < near && !window.atEnd && may(false)) {
      this.#fetch((signal) => window.newer(signal).then(() => this.selecting || window.trim("start", view.first)));
    } else if (this.problem) {
      this.problem = "";
      redraw();
    }
  }

  /** @param {(signal: AbortSignal) => Promise<unknown>} grow */
  async #fetch(grow) {
    this.#filling = new AbortController();
    const { signal } = this.#filling;
    const problem = await grow(signal).then(() => "", messageOf);
    if (signal.aborted) return;
    [this.#filling, this.problem] = [null, problem];
    this.#draw();
    if (problem) return this.#ladder.schedule(() => this.#fill());
    this.#ladder.reset();
    this.#fill();
  }

  #stopFilling() {
    this.#filling?.abort();
    [this.#filling, this.problem] = [null, ""];
    this.#ladder.reset();
  }
}

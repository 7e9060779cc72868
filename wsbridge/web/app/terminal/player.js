import { Screen } from "./screen.js";

/** @import { Cast } from "../model/asciicast.js" */

/** A seek feeds the terminal this many characters at a time, so that the page stays responsive. */
const BATCH = 256 * 1024;

/** Plays a recording. */
export class Player {
  screen = new Screen();
  /** In seconds. */
  time = 0;
  speed = 1;
  playing = false;
  cast;

  #onChange;
  /** How many of the recording's events the terminal has been given. */
  #drawn = 0;
  /** When `time` was last brought up to date, by the clock. */
  #ticked = 0;
  #running = false;
  #disposed = false;

  /**
   * @param {Cast} cast
   * @param {() => void} onChange
   */
  constructor(cast, onChange) {
    this.cast = cast;
    this.#onChange = onChange;
    this.screen.terminal.options.disableStdin = true;
    // Leave Tab and Escape to the page around the player.
    this.screen.terminal.attachCustomKeyEventHandler(() => false);
    this.screen.resize(cast.size, "scale");
  }

  toggle() {
    this.playing = !this.playing;
    this.seek(this.playing && this.time >= this.cast.duration ? 0 : this.time);
  }

  /** @param {number} time */
  seek(time) {
    this.time = time;
    this.#ticked = performance.now();
    this.#onChange();
    if (!this.#running) this.#run();
  }

  dispose() {
    this.#disposed = true;
    this.screen.dispose();
  }

  async #run() {
    const { events, duration } = this.cast;
    this.#running = true;
    while (!this.#disposed) {
      if (events[this.#drawn - 1]?.time > this.time) this.#rewind();
      if (events[this.#drawn]?.time <= this.time) await this.#drawBatch();
      else if (this.playing && this.time < duration) await this.#tick();
      else break;
    }
    this.#running = false;
    this.playing = false;
    this.#onChange();
  }

  async #tick() {
    await new Promise(requestAnimationFrame);
    if (!this.playing) return;
    // Drawing takes time too, so this counts from the last tick.
    const now = performance.now();
    this.time = Math.min(this.time + ((now - this.#ticked) / 1000) * this.speed, this.cast.duration);
    this.#ticked = now;
    this.#onChange();
  }

  #rewind() {
    this.#drawn = 0;
    this.screen.terminal.reset();
    this.screen.resize(this.cast.size, "scale");
  }

  /** Draws output that is due, up to the next change of size. */
  async #drawBatch() {
    const { events } = this.cast;
    let output = "";
    let size = null;
    while (!size && output.length < BATCH && events[this.#drawn]?.time <= this.time) {
      const event = events[this.#drawn++];
      if ("size" in event) size = event.size;
      else output += event.output;
    }
    await new Promise((parsed) => this.screen.terminal.write(output, () => parsed(undefined)));
    if (size && !this.#disposed) this.screen.resize(size, "scale");
  }
}

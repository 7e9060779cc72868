/** @import { Reader } from "./reader.js" */

/** A held key gets no further ahead of the server than this many steps. */
const MAX_WAITING = 10;

/** Steps through a log that each may wait for the server. Three quick presses make three steps. */
export class Steps {
  #reader;
  #take;
  /** Negative for steps towards the start. */
  #waiting = 0;
  /** @type {AbortSignal | null} */
  #journey = null;

  /**
   * @param {Reader} reader
   * @param {(up: boolean, signal: AbortSignal) => Promise<boolean>} take reports whether there was anywhere to go
   */
  constructor(reader, take) {
    this.#reader = reader;
    this.#take = take;
  }

  /** @param {"up" | "down"} direction */
  add(direction) {
    const step = direction === "up" ? -1 : 1;
    if (this.#journey && !this.#journey.aborted) {
      if (Math.abs(this.#waiting + step) <= MAX_WAITING) this.#waiting += step;
      return;
    }
    this.begin(async () => true);
    this.#waiting = step;
  }

  /**
   * Abandons the steps that wait. Those that are added from now on follow `first`.
   * @param {(signal: AbortSignal) => Promise<boolean>} first
   */
  begin(first) {
    this.#waiting = 0;
    return this.#reader.travel(async (signal) => {
      this.#journey = signal;
      let going = await first(signal);
      while (going && this.#waiting !== 0 && !signal.aborted) {
        const step = Math.sign(this.#waiting);
        this.#waiting -= step;
        going = await this.#take(step < 0, signal);
      }
    });
  }
}

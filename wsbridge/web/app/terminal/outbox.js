import { ByteQueue, decode } from "../net/bytes.js";

/** @import { Call } from "../net/call.js" */

/** Keys that have waited more milliseconds than this may meet a different prompt, so the user decides. */
const MAX_WAIT = 7000;
const MAX_BYTES = 64 * 1024 * 1024;

/** One session's input, kept until the server has it. Each key is sent once, or handed back to the user. */
export class Outbox {
  /** Whether some of what was handed back had been sent, and so may have arrived. */
  doubtful = false;

  #onChange;
  /** @type {Call | null} */
  #call = null;
  #sending = false;
  #confirming = false;
  #waitingSince = 0;
  // In the order in which they were typed:
  #returned = new ByteQueue();
  #unconfirmed = new ByteQueue();
  #waiting = new ByteQueue();

  /** @param {() => void} onChange called when `unsent` changes */
  constructor(onChange) {
    this.#onChange = onChange;
  }

  /** Whether the user has to say what becomes of `unsent`. */
  get handedBack() {
    return this.#returned.length > 0;
  }

  /**
   * The start of what has been handed back, or else of what waits for a link.
   * @param {number} limit in bytes
   */
  unsent(limit) {
    if (this.handedBack) return decode(this.#returned.peek(limit));
    return this.#call ? "" : decode(this.#waiting.peek(limit));
  }

  /** @param {Uint8Array} bytes */
  add(bytes) {
    if (this.#returned.length + this.#unconfirmed.length + this.#waiting.length + bytes.length > MAX_BYTES) {
      throw new Error("Not sent: at most 64 MiB of input may wait for the program.");
    }
    if (this.#waiting.length === 0) this.#waitingSince = Date.now();
    // The end of a line must not run without its start.
    (this.handedBack && !this.#call ? this.#returned : this.#waiting).push(bytes);
    if (this.#call) this.#send(this.#call);
    else this.#onChange();
  }

  /**
   * Sends what is not worth handing back, in its turn.
   * @param {Uint8Array} bytes
   */
  addExpendable(bytes) {
    if (this.#sending) this.add(bytes);
    else this.#call?.type(bytes);
  }

  /**
   * @param {Call} call one that has attached
   * @param {boolean} readOnly whether it would drop what has waited
   */
  open(call, readOnly) {
    if (readOnly || Date.now() - this.#waitingSince > MAX_WAIT) this.#returned.push(this.#waiting.take());
    this.#call = call;
    this.#send(call);
  }

  /** For when the call has ended. */
  close() {
    if (!this.#call) return;
    this.#call = null;
    this.#sending = this.#confirming = false;
    this.doubtful ||= this.#unconfirmed.length > 0;
    this.#returned.push(this.#unconfirmed.take());
    this.#returned.push(this.#waiting.take());
  }

  /** Empties `unsent`, and returns all of it. */
  withdraw() {
    const bytes = (this.handedBack || this.#call ? this.#returned : this.#waiting).take();
    this.doubtful = false;
    this.#onChange();
    return bytes;
  }

  /** @param {Call} call */
  async #send(call) {
    if (this.#sending) return;
    this.#sending = true;
    while (this.#waiting.length > 0) {
      const bytes = this.#waiting.take();
      this.#unconfirmed.push(bytes);
      await call.type(bytes);
      if (call !== this.#call) return;
    }
    this.#sending = false;
    this.#confirm(call);
  }

  /** @param {Call} call */
  async #confirm(call) {
    if (this.#confirming) return;
    this.#confirming = true;
    while (this.#unconfirmed.length > 0 && !this.#sending) {
      const { length } = this.#unconfirmed;
      await call.received();
      if (call !== this.#call) return;
      this.#unconfirmed.take(length);
    }
    this.#confirming = false;
  }
}

import { hostOf } from "../model/hosts.js";
import { ByteQueue, decode } from "../net/bytes.js";
import { Frame } from "../net/call.js";
import { isFinal, RetryLadder } from "../net/ladder.js";
import { Outbox } from "./outbox.js";

/** @import { Size } from "../net/types.js" */
/** @import { Call, Exit } from "../net/call.js" */
/** @import { Connection } from "../net/connection.js" */

/**
 * @typedef {object} Wishes
 * @property {Size} size
 * @property {{width: number, height: number}} cell in pixels
 * @property {string} colors
 * @property {boolean} passive a passive viewer does not take the size
 * @property {boolean} afresh whether to be painted anew, rather than resume
 */

/**
 * @typedef {object} Display what an attachment needs of its pane
 * @property {(output: Uint8Array | string, parsed?: () => void) => void} write
 * @property {(size: Size) => void} resize
 * @property {(bookmark: string) => void} lacks the first output, just parsed, has left out the history before that
 * @property {() => Wishes} wishes
 * @property {() => void} changed
 */

const PTY_DEAD = 4001;
const FULL_RESET = "\x1bc";
/** Abandons any half-received sequence, then turns off mouse reports and the cursor. */
const FREEZE = "\x18\x1b[?1000l\x1b[?25l";

/** Keeps a terminal in step with one session, across any number of lost connections. */
export class Attachment {
  /** @type {"waiting" | "live" | "exited" | "stopped"} */
  state = "waiting";
  /** @type {Exit | null} how the last attempt ended, until the next succeeds */
  exit = null;
  /** Our id in the session's list of viewers. */
  viewer = "";
  /** Whether the session has the size that we wish for, because we were the last to type. */
  hasSize = true;
  sizePinned = false;
  /** Whether the server has said that it takes no keys from us. */
  readOnly = false;
  /** Whether the output now being parsed is from before we attached. */
  catchingUp = true;
  /** Whether the terminal has yet to parse the screen that we attached to, and so lacks its text and modes. */
  loading = true;
  /** The offset that the terminal has parsed up to. */
  shownOffset = 0;
  outbox = new Outbox(() => this.#display.changed());

  #connection;
  #id;
  #display;
  #ladder = new RetryLadder();
  #stopFollowing = () => {};
  /** @type {Call | null} */
  #call = null;
  /** @type {{offset: number, position: string} | null} where the terminal has got to */
  #resume = null;
  /** Whether the first output of this attempt takes the place of all that the terminal has. */
  #replaces = false;
  /** Output is held until the offset after it comes, so that the terminal is always at a point it can resume from. */
  #batch = new ByteQueue();
  /** How much the session had printed when we attached. */
  #liveFrom = 0;
  /** What `catchingUp` will be once the terminal has parsed all that it has been given. */
  #wasOld = true;
  /** The time until which the user counts as looking. */
  #lookingUntil = 0;
  #hostAway = false;
  /** Whether a try has been put off for that. */
  #held = false;
  #disposed = false;

  /**
   * @param {Connection} connection
   * @param {string} id empty until `assign`, for a session that is being started
   * @param {Display} display
   */
  constructor(connection, id, display) {
    this.#connection = connection;
    this.#id = id;
    this.#display = display;
  }

  get id() {
    return this.#id;
  }

  get offset() {
    return this.#resume?.offset ?? 0;
  }

  /** @param {boolean} away while the session's host is, there is no use in trying; its return ends the wait */
  set hostAway(away) {
    const back = this.#hostAway && !away;
    this.#hostAway = away;
    if (back && this.#held) this.#attach();
  }

  /** Attaches afresh, now and whenever the link comes back. */
  start() {
    this.stop();
    this.state = "waiting";
    this.exit = null;
    if (this.#resume) this.#display.write(FULL_RESET);
    this.#resume = null;
    this.#stopFollowing = this.#connection.whenOpen(() => this.#attach());
    this.#display.changed();
  }

  /** @param {string} id */
  assign(id) {
    this.#id = id;
    this.start();
  }

  stop() {
    this.#stopFollowing();
    this.#ladder.reset();
    this.#held = false;
    this.#call?.cancel();
    this.#call = null;
    this.outbox.close();
  }

  /** Stops for good. xterm.js goes on parsing what it was given after it has been disposed of, and calls back. */
  dispose() {
    this.#disposed = true;
    this.stop();
  }

  /**
   * Sends keys, now or when the link returns. Throws if there is nothing to wait for.
   * @param {Uint8Array} bytes
   */
  type(bytes) {
    if (this.state === "exited") throw new Error("Not sent: the program has exited.");
    if (this.state === "stopped") throw new Error("Not sent: the terminal is detached.");
    const first = !this.outbox.unsent(1);
    this.outbox.add(bytes);
    if (this.#connection.state === "open") this.#connection.expectAnswer();
    else if (first) this.#connection.wake();
  }

  /**
   * Unlike keys, reports of the mouse and the focus are not missed if they cannot be sent.
   * @param {Uint8Array} bytes
   */
  report(bytes) {
    if (this.state !== "live") return;
    this.outbox.addExpendable(bytes);
    this.#connection.expectAnswer();
  }

  /** @param {Size} size */
  wish(size) {
    this.#call?.sendJSON(Frame.RESIZE, size);
  }

  /** @param {string} colors */
  reportColors(colors) {
    this.#call?.sendJSON(Frame.EVENT, { type: "colors", colors });
  }

  /** @param {number} until when the look lapses, so that attaching again after that claims none; 0 turns away */
  look(until) {
    this.#lookingUntil = until;
    this.#call?.sendJSON(Frame.EVENT, { type: "looking", looking: Date.now() < until });
  }

  async #attach() {
    this.#ladder.cancel();
    this.#held = this.#hostAway;
    if (!this.#id || this.#held || this.#connection.state !== "open") return;
    const { size, cell, colors, passive, afresh } = this.#display.wishes();
    const args = ["attach", this.#id, "--follow-size", "--keep", "--prefix=none", `--colors=${colors}`];
    args.push(`--sixel=${Math.ceil(cell.width)}x${Math.ceil(cell.height)}`);
    // Keys that only the hub has would be lost with it, so they stay here until the host has them.
    const receipts = hostOf(this.#id) !== "";
    if (receipts) args.push("--no-wait");
    if (passive) args.push("--passive");
    if (Date.now() >= this.#lookingUntil) args.push("--background");
    this.#replaces = afresh;
    if (this.#resume && !afresh) args.push(`--since=${this.#resume.offset}`, `--position=${this.#resume.position}`);
    else args.push("--screen-first");
    const call = this.#connection.call(args, { ...size, receipts });
    this.#call = call;
    const exit = await call.run((type, payload) => this.#onFrame(call, type, payload)).catch(() => null);
    this.#batch.take(); // half a batch, or the server's farewell to a terminal that goes back to a shell
    if (this.#call !== call) return;
    this.#call = null;
    this.#onEnd(exit);
    this.#display.changed();
  }

  /** @param {Exit | null} exit null if the stream broke */
  #onEnd(exit) {
    const { handedBack } = this.outbox;
    this.exit = exit;
    this.outbox.close();
    if (!exit || (exit.code && !isFinal(exit.code))) {
      this.state = "waiting";
      this.#ladder.schedule(() => this.#attach());
      return;
    }
    this.stop();
    this.state = exit.code === PTY_DEAD ? "exited" : "stopped";
    if (this.state === "exited" && !handedBack) this.outbox.withdraw(); // the last key is often what ended it
    this.#display.write(FREEZE);
    this.#afterOutput(() => this.#display.changed());
  }

  /**
   * @param {Call} call
   * @param {number} type
   * @param {Uint8Array} payload
   */
  #onFrame(call, type, payload) {
    if (type === Frame.DATA) this.#batch.push(payload);
    if (type === Frame.MARK) this.#afterOutput(() => call.send(Frame.MARK, payload));
    if (type === Frame.EVENT) this.#onEvent(call, JSON.parse(decode(payload)));
  }

  /**
   * @param {Call} call
   * @param {any} event
   */
  #onEvent(call, event) {
    switch (event.type) {
      case "attached":
        this.viewer = event.viewer;
        this.readOnly = event.read_only;
        this.#liveFrom = event.end;
        break;
      case "receipt":
        call.takeReceipt(event.bytes);
        break;
      case "size":
        this.#afterOutput(() => {
          this.hasSize = event.yours;
          this.sizePinned = event.pinned;
          this.#display.resize({ cols: event.cols, rows: event.rows });
        });
        break;
      case "offset":
        this.#drawBatch(event.offset, event.earlier);
        this.#resume = { offset: event.offset, position: event.position };
        if (this.state !== "live") this.#onLive();
    }
  }

  /**
   * @param {number} end
   * @param {string} [earlier]
   */
  #drawBatch(end, earlier) {
    const old = this.state !== "live" || this.offset < this.#liveFrom;
    // xterm.js parses only the first write after a key at once, and that has to be the echo.
    if (old !== this.#wasOld) {
      this.#wasOld = old;
      this.#afterOutput(() => {
        this.catchingUp = old;
      });
    }
    if (this.#replaces) this.#display.write(FULL_RESET);
    this.#replaces = false;
    this.#display.write(this.#batch.take(), () => {
      this.shownOffset = end;
      if (earlier && !this.#disposed) this.#display.lacks(earlier);
    });
  }

  #onLive() {
    this.state = "live";
    this.exit = null;
    this.#ladder.reset();
    if (this.#call) this.outbox.open(this.#call, this.readOnly);
    this.loading = true;
    this.#display.changed();
    this.#afterOutput(() => {
      this.loading = false;
      this.#display.changed();
    });
  }

  /**
   * Runs `action` once the terminal has parsed all that it has been given.
   * @param {() => void} action
   */
  #afterOutput(action) {
    this.#display.write("", () => this.#disposed || action());
  }
}

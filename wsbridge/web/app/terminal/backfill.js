import { Graft } from "./graft.js";

/** @import { Terminal } from "@xterm/xterm" */
/** @import { Connection } from "../net/connection.js" */

/** @typedef {{id: string, before: string, graft: Graft, busy: boolean}} Job `before` is the bookmark of the next piece */

/**
 * Fetches the history that a terminal was attached without, newest first. One piece is on its way at a time,
 * so that live output never waits behind more.
 */
export class Backfill {
  #connection;
  #terminal;
  #onChange;
  /** @type {Job | null} */
  #job = null;

  /**
   * @param {Connection} connection
   * @param {Terminal} terminal
   * @param {() => void} onChange called when the scrollback has grown, and when it is whole
   */
  constructor(connection, terminal, onChange) {
    this.#connection = connection;
    this.#terminal = terminal;
    this.#onChange = onChange;
    terminal.buffer.onBufferChange(() => this.resume());
  }

  /** Whether there is more to come. */
  get pending() {
    return this.#job !== null;
  }

  /**
   * Call when the terminal has parsed its first output, and no more.
   * @param {string} id
   * @param {string} before
   */
  start(id, before) {
    this.stop();
    const job = { id, before, graft: new Graft(this.#terminal), busy: true };
    this.#job = job;
    this.#onChange();
    // The screen is drawn first. A hidden tab has no frames, and no need of history yet.
    requestAnimationFrame(() => setTimeout(() => this.#run(job)));
  }

  /** Goes on after a request that failed, or a full-screen program. */
  resume() {
    if (this.#job && !this.#job.busy) this.#run(this.#job);
  }

  stop() {
    this.#job?.graft.close();
    this.#job = null;
  }

  /** @param {Job} job */
  async #run(job) {
    job.busy = true;
    while (job.before && job.graft.room > 0 && (await this.#addPiece(job)));
    job.busy = false;
    if (this.#job !== job || (job.before && job.graft.room > 0)) return;
    this.stop();
    this.#onChange();
  }

  /**
   * Reports whether to go on now.
   * @param {Job} job
   */
  async #addPiece(job) {
    const { cols, buffer } = this.#terminal;
    if (buffer.active.type !== "normal") return false;
    // The attachment tells of a link or a host that has gone. Meanwhile the log has these lines.
    const reply = await this.#connection
      .text("capture", job.id, `--before=${job.before}`, `--cols=${cols}`)
      .catch(() => "");
    const lineEnd = reply.indexOf("\n");
    if (lineEnd < 0) return false;
    if (await job.graft.add(reply.slice(lineEnd + 1), cols)) {
      job.before = reply.slice(0, lineEnd);
      this.#onChange();
    }
    return true;
  }
}

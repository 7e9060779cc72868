import { Call } from "./call.js";
import { isFinal, RetryLadder } from "./ladder.js";
import { Session } from "./yamux.js";

/** @import { Terminal } from "./call.js" */

const PING_AFTER = 15_000;
const ANSWER_WITHIN = 10_000;
/** The wait for an answer when the tab or the network has just come back. */
const WAKE_ANSWER_WITHIN = 3000;

const ABNORMAL_CLOSURE = 1006;
const PROTOCOL_ERROR = 1002;

/** The page's one WebSocket, redialled whenever it breaks or falls silent. */
export class Connection {
  /** @type {"connecting" | "open" | "retrying" | "stopped"} */
  state = "connecting";
  /** @type {{code: number, reason: string} | null} why the link is down */
  cause = null;

  /** Called when the link comes up, goes down, or fails to come up. */
  onChange = () => {};

  #dial;
  #ladder = new RetryLadder();
  /** @type {{socket: WebSocket, session: Session, listening: AbortController} | null} */
  #link = null;
  /** @type {Set<() => void>} */
  #users = new Set();
  #watchdog = 0;
  #probing = false;

  /** @param {() => WebSocket} dial */
  constructor(dial) {
    this.#dial = dial;
  }

  /** Dials now, whatever the ladder says, and abandons any link there is. */
  connect() {
    this.#ladder.reset();
    this.#open();
  }

  stop() {
    this.#ladder.cancel();
    this.#hangUp();
    this.state = "stopped";
  }

  /** For when the tab or the network returns: redials if down, and tests the link if it seems up. */
  wake() {
    if (this.state === "open") this.#probe(WAKE_ANSWER_WITHIN);
    else if (this.state === "retrying") this.connect();
  }

  /** For when the user has sent something: silence from here on means that the link is dead. */
  expectAnswer() {
    if (this.state === "open" && !this.#probing) this.#probe(ANSWER_WITHIN);
  }

  /**
   * Calls `use` now if the link is up, and each time it comes up.
   * @param {() => void} use
   * @returns {() => void} stops the calls
   */
  whenOpen(use) {
    this.#users.add(use);
    if (this.state === "open") use();
    return () => this.#users.delete(use);
  }

  /**
   * @param {string[]} args
   * @param {Terminal} [terminal]
   */
  call(args, terminal) {
    if (this.state !== "open" || !this.#link) throw new Error("Not connected to the server.");
    return new Call(this.#link.session, args, terminal);
  }

  /**
   * Runs a verb to its end, and returns what it printed.
   * @param {string[]} args
   */
  async text(...args) {
    this.expectAnswer();
    return this.call(args).output();
  }

  /**
   * Runs a verb that reports, and returns the report.
   * @param {string[]} args
   */
  async json(...args) {
    return JSON.parse(await this.text(...args, "--json"));
  }

  #open() {
    this.#hangUp();
    const socket = this.#dial();
    socket.binaryType = "arraybuffer";
    const session = new Session((bytes) => socket.send(bytes));
    const listening = new AbortController();
    const { signal } = listening;
    socket.addEventListener("open", () => this.#greet(session), { signal });
    socket.addEventListener("message", ({ data }) => this.#receive(session, new Uint8Array(data)), { signal });
    socket.addEventListener("close", ({ code, reason }) => this.#lose(code, reason), { signal });
    this.#link = { socket, session, listening };
    this.#awaitAnswer(ANSWER_WITHIN);
  }

  /**
   * @param {Session} session
   * @param {Uint8Array} bytes
   */
  #receive(session, bytes) {
    try {
      session.receive(bytes);
    } catch (error) {
      return this.#lose(PROTOCOL_ERROR, /** @type {Error} */ (error).message);
    }
    this.#probing = false;
    clearTimeout(this.#watchdog);
    this.#watchdog = setTimeout(() => this.#probe(ANSWER_WITHIN), PING_AFTER);
    // Only a message resets the ladder: a proxy may accept sockets for a server that is not there.
    this.#ladder.reset();
    if (this.state !== "open") this.#announce();
  }

  /** @param {Session} session */
  #greet(session) {
    session.ping();
    // With no failure so far, the first calls need not wait a round trip for the answer.
    if (!this.cause) this.#announce();
  }

  #announce() {
    this.state = "open";
    this.cause = null;
    for (const use of [...this.#users]) use();
    this.onChange();
  }

  /** @param {number} patience */
  #probe(patience) {
    this.#link?.session.ping();
    this.#awaitAnswer(patience);
  }

  /** @param {number} patience */
  #awaitAnswer(patience) {
    this.#probing = true;
    clearTimeout(this.#watchdog);
    this.#watchdog = setTimeout(() => this.#lose(ABNORMAL_CLOSURE, "no answer from the server"), patience);
  }

  /**
   * @param {number} code
   * @param {string} reason
   */
  #lose(code, reason) {
    this.#hangUp();
    // A failed redial says nothing new; keep what the server said as it left.
    if (!this.cause || code !== ABNORMAL_CLOSURE) this.cause = { code, reason: reason || "connection lost" };
    this.state = isFinal(code) ? "stopped" : "retrying";
    if (this.state === "retrying") this.#ladder.schedule(() => this.#open());
    this.onChange();
  }

  #hangUp() {
    clearTimeout(this.#watchdog);
    if (!this.#link) return;
    const { socket, session, listening } = this.#link;
    this.#link = null;
    if (this.state === "open") this.state = "connecting";
    listening.abort(); // a half-open socket may report its end long after it has been replaced
    socket.close();
    session.close(new Error("The connection to the server was lost."));
  }
}

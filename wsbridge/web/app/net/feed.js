import { Frame } from "./call.js";
import { LineSplitter } from "./json-lines.js";
import { RetryLadder } from "./ladder.js";

/** @import { Call } from "./call.js" */
/** @import { Connection } from "./connection.js" */

/** A verb that prints the present state as a line of JSON, and then a line for each change. */
export class Feed {
  #connection;
  #args;
  #onLine;
  #ladder = new RetryLadder();
  /** @type {Call | null} */
  #call = null;

  /**
   * @param {Connection} connection
   * @param {string[]} args
   * @param {(line: any) => void} onLine
   */
  constructor(connection, args, onLine) {
    this.#connection = connection;
    this.#args = args;
    this.#onLine = onLine;
  }

  /**
   * Follows it for as long as the link stays up. No line from before this call is delivered.
   * @param {Promise<unknown>} [first] lines wait for this, and are dropped if it fails
   */
  async start(first) {
    this.#ladder.cancel();
    this.#call?.cancel();
    this.#call = null;
    if (this.#connection.state !== "open") return;
    const call = this.#connection.call(this.#args);
    this.#call = call;
    const splitter = new LineSplitter();
    const wanted =
      !first ||
      (await first.then(
        () => true,
        () => false,
      ));
    if (!wanted) return call.cancel();
    await call
      .run((type, payload) => {
        if (type !== Frame.DATA || this.#call !== call) return;
        this.#ladder.reset();
        for (const line of splitter.push(payload)) this.#onLine(JSON.parse(line));
      })
      .catch((error) => this.#call === call && this.#connection.state === "open" && reportError(error));
    if (this.#call !== call) return;
    this.#call = null;
    // The server drops a subscriber that falls behind; starting again makes up for it.
    this.#ladder.schedule(() => this.start());
  }
}

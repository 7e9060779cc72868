import { Frame } from "./call.js";

/** @import { Connection } from "./connection.js" */

/** A line of a log has up to 1 MiB, and JSON may write a character as six. */
const MAX_LINE = 8 * 1024 * 1024;

/** Cuts UTF-8 that arrives in pieces into lines. */
export class LineSplitter {
  #decoder = new TextDecoder();
  #partial = "";

  /**
   * @param {Uint8Array} bytes
   * @returns {string[]} the lines that they complete
   */
  push(bytes) {
    const lines = this.#decoder.decode(bytes, { stream: true }).split("\n");
    lines[0] = this.#partial + lines[0];
    this.#partial = lines.pop() ?? "";
    return lines;
  }

  /** The length of the line that is not yet complete. */
  get held() {
    return this.#partial.length;
  }
}

/**
 * Runs a verb that prints a line of JSON for each thing that it finds. Throws its complaint if it has one.
 * @param {Connection} connection
 * @param {string[]} args
 * @param {AbortSignal} signal
 * @param {(value: any, size: number) => boolean} take returns whether it wants more
 * @returns {Promise<string>} what it has warned of, if it was read to its end
 */
export async function readJSONLines(connection, args, signal, take) {
  signal.throwIfAborted();
  connection.expectAnswer();
  const call = connection.call(args);
  const cancel = () => call.cancel();
  const splitter = new LineSplitter();
  let satisfied = false;
  let warning = "";
  signal.addEventListener("abort", cancel);
  try {
    const { status, message, reason } = await call.run((type, payload) => {
      if (type !== Frame.DATA || satisfied || signal.aborted) return;
      satisfied = !splitter.push(payload).every((line) => take(JSON.parse(line), line.length));
      if (satisfied) cancel();
      else if (splitter.held > MAX_LINE) throw new Error("The server sent a line that is too long for the page.");
    });
    // As for grep, status 1 is for having found nothing.
    if (status > 1 || reason) throw new Error(message || `The server answered with status ${status}.`);
    warning = message;
  } catch (error) {
    if (!satisfied && !signal.aborted) throw error;
  } finally {
    signal.removeEventListener("abort", cancel);
  }
  signal.throwIfAborted();
  return warning;
}

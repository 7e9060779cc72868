// One verb on one stream. A frame is a type byte, a big-endian 32-bit length and the payload.

import { ByteQueue, decode, encode } from "./bytes.js";
import { Receipts } from "./receipts.js";

/** @import { Size } from "./types.js" */
/** @import { Session, Stream } from "./yamux.js" */

export const Frame = { OPEN: 1, DATA: 2, STDERR: 3, RESIZE: 4, MARK: 5, EVENT: 6, EXIT: 7 };

const HEADER_SIZE = 5;
const MAX_PAYLOAD = 1024 * 1024;
const INPUT_CHUNK = 32 * 1024;
const MAX_REPLY = 256 * 1024 * 1024;

/**
 * @typedef {object} Exit
 * @property {number} status
 * @property {number} [code] a close code
 * @property {string} [reason] the code's name
 * @property {string} message what the verb wrote to standard error
 */

/** @typedef {Size & {receipts?: boolean}} Terminal with `receipts`, the server says how much input has reached the session */

export class Call {
  #session;
  #stream;
  #receipts;

  /**
   * @param {Session} session
   * @param {string[]} args
   * @param {Terminal} [terminal] gives the verb one
   */
  constructor(session, args, terminal) {
    this.#session = session;
    this.#stream = session.open();
    this.#receipts = terminal?.receipts ? new Receipts() : null;
    this.sendJSON(Frame.OPEN, { args, ...terminal });
  }

  /**
   * Hands each frame to `onFrame` until the verb exits. Throws if the stream ends first.
   * @param {(type: number, payload: Uint8Array) => void} onFrame
   * @returns {Promise<Exit>}
   */
  async run(onFrame) {
    const stderr = new ByteQueue();
    try {
      for await (const { type, payload } of readFrames(this.#stream)) {
        if (type === Frame.STDERR) stderr.push(payload);
        else if (type !== Frame.EXIT) onFrame(type, payload);
        else {
          this.#stream.closeWrite();
          return { ...JSON.parse(decode(payload)), message: sentence(decode(stderr.take())) };
        }
      }
      throw new Error("The server ended the stream without an exit status.");
    } catch (error) {
      this.cancel();
      throw error;
    }
  }

  /** All that the verb prints. Throws its complaint if it fails. */
  async output() {
    const output = new ByteQueue();
    const exit = await this.run((type, payload) => {
      if (type === Frame.DATA) output.push(payload);
      if (output.length > MAX_REPLY) throw new Error("The reply is larger than the page's limit of 256 MiB.");
    });
    if (exit.status !== 0) throw new Error(exit.message || `The server answered with status ${exit.status}.`);
    return decode(output.take());
  }

  /**
   * Sends input. Other frames overtake it, so a long paste does not hold up acknowledgements.
   * @param {Uint8Array} bytes
   */
  async type(bytes) {
    for (let sent = 0; sent < bytes.length; sent += INPUT_CHUNK) {
      const chunk = bytes.subarray(sent, sent + INPUT_CHUNK);
      this.#receipts?.count(chunk.length);
      await this.send(Frame.DATA, chunk);
    }
  }

  /** Resolves once the server has all the input so far, or with receipts once the session has, if it ever does. */
  received() {
    return this.#receipts?.all() ?? this.#session.ping();
  }

  /** @param {number} bytes of a `receipt` event */
  takeReceipt(bytes) {
    this.#receipts?.take(bytes);
  }

  /**
   * @param {number} type
   * @param {Uint8Array} payload
   */
  send(type, payload) {
    const frame = new Uint8Array(HEADER_SIZE + payload.length);
    frame[0] = type;
    new DataView(frame.buffer).setUint32(1, payload.length);
    frame.set(payload, HEADER_SIZE);
    return this.#stream.write(frame);
  }

  /**
   * @param {number} type
   * @param {object} value
   */
  sendJSON(type, value) {
    this.send(type, encode(JSON.stringify(value)));
  }

  cancel() {
    this.#stream.reset();
  }
}

/** @param {Stream} stream */
async function* readFrames(stream) {
  const pending = new ByteQueue();
  /** @param {number} count */
  async function fill(count) {
    while (pending.length < count) {
      const bytes = await stream.read();
      if (!bytes) return false;
      pending.push(bytes);
    }
    return true;
  }
  while (await fill(HEADER_SIZE)) {
    const header = pending.take(HEADER_SIZE);
    const length = new DataView(header.buffer).getUint32(1);
    if (length > MAX_PAYLOAD) throw new Error(`The server sent a frame of ${length} bytes.`);
    if (!(await fill(length))) return;
    yield { type: header[0], payload: pending.take(length) };
  }
}

/**
 * Turns a command line's complaint into one for a page.
 * @param {string} stderr
 */
function sentence(stderr) {
  return stderr
    .trim()
    .replace(/^panemux: /, "")
    .replace(/^[a-z]/, (first) => first.toUpperCase());
}

// The client's half of yamux: https://github.com/hashicorp/yamux/blob/master/spec.md

import { ByteQueue } from "./bytes.js";

const HEADER_SIZE = 12;
const Type = { DATA: 0, WINDOW_UPDATE: 1, PING: 2, GO_AWAY: 3 };
const Flag = { SYN: 1, ACK: 2, FIN: 4, RST: 8 };

/** What either side may send on a stream before the other has read any of it. */
const WINDOW = 256 * 1024;

/** Frames are kept short so that one stream's bulk does not delay another's keystroke. */
const MAX_BODY = 32 * 1024;

/** @typedef {{type: number, flags: number, id: number, length: number}} Header */
/** @typedef {(type: number, flags: number, length: number, body?: Uint8Array) => void} SendFrame */

/** Many streams over one ordered byte transport. */
export class Session {
  #transmit;
  #incoming = new ByteQueue();
  /** @type {Header | null} set while a frame's body is awaited */
  #header = null;
  /** @type {Map<number, Stream>} */
  #streams = new Map();
  #nextID = 1;
  /** @type {Map<number, () => void>} who waits for the answer to each ping */
  #pings = new Map();
  #nextPing = 0;
  /** @type {Error | null} why no more streams can be opened */
  #refusal = null;

  /** @param {(bytes: Uint8Array<ArrayBuffer>) => void} transmit */
  constructor(transmit) {
    this.#transmit = transmit;
  }

  open() {
    if (this.#refusal) throw this.#refusal;
    const id = this.#nextID;
    this.#nextID += 2;
    const stream = new Stream(
      (type, flags, length, body) => this.#send({ type, flags, id, length }, body),
      () => this.#streams.delete(id),
    );
    this.#streams.set(id, stream);
    this.#send({ type: Type.WINDOW_UPDATE, flags: Flag.SYN, id, length: 0 });
    return stream;
  }

  /**
   * Resolves when the server answers, which shows that it has all that was sent before. It may never answer.
   * @returns {Promise<void>}
   */
  ping() {
    const length = this.#nextPing++;
    this.#send({ type: Type.PING, flags: Flag.SYN, id: 0, length });
    return new Promise((answered) => this.#pings.set(length, answered));
  }

  /**
   * Takes the transport's next bytes, split anywhere. Throws if they break the protocol.
   * @param {Uint8Array} bytes
   */
  receive(bytes) {
    this.#incoming.push(bytes);
    while (this.#header || this.#incoming.length >= HEADER_SIZE) {
      this.#header ??= parseHeader(this.#incoming.take(HEADER_SIZE));
      const header = this.#header;
      const bodySize = header.type === Type.DATA ? header.length : 0;
      if (this.#incoming.length < bodySize) return;
      this.#header = null;
      this.#dispatch(header, this.#incoming.take(bodySize));
    }
  }

  /**
   * Fails every stream, because the transport has gone.
   * @param {Error} cause
   */
  close(cause) {
    this.#refusal = cause;
    for (const stream of this.#streams.values()) stream.fail(cause);
  }

  /**
   * @param {Header} header
   * @param {Uint8Array} body
   */
  #dispatch(header, body) {
    const opening = header.flags & Flag.SYN;
    if (header.type === Type.PING) {
      if (opening) return this.#send({ ...header, flags: Flag.ACK });
      this.#pings.get(header.length)?.();
      this.#pings.delete(header.length);
    } else if (header.type === Type.GO_AWAY) {
      this.#refusal = new Error("The server is closing the connection.");
    } else if (opening) {
      this.#send({ type: Type.WINDOW_UPDATE, flags: Flag.RST, id: header.id, length: 0 });
    } else {
      // Frames already on their way to a stream that we have reset are dropped.
      this.#streams.get(header.id)?.accept(header, body);
    }
  }

  /**
   * @param {Header} header
   * @param {Uint8Array} [body]
   */
  #send({ type, flags, id, length }, body) {
    const frame = new Uint8Array(HEADER_SIZE + (body?.length ?? 0));
    const view = new DataView(frame.buffer);
    view.setUint8(1, type);
    view.setUint16(2, flags);
    view.setUint32(4, id);
    view.setUint32(8, length);
    if (body) frame.set(body, HEADER_SIZE);
    this.#transmit(frame);
  }
}

/**
 * @param {Uint8Array} bytes
 * @returns {Header}
 */
function parseHeader(bytes) {
  const view = new DataView(bytes.buffer);
  const header = { type: bytes[1], flags: view.getUint16(2), id: view.getUint32(4), length: view.getUint32(8) };
  if (bytes[0] !== 0) throw new Error(`unknown yamux version ${bytes[0]}`);
  if (header.type > Type.GO_AWAY) throw new Error(`unknown yamux frame type ${header.type}`);
  if (header.type === Type.DATA && header.length > WINDOW) throw new Error("yamux window exceeded");
  return header;
}

/** One two-way byte stream. It has one reader; writes go out in the order they are made. */
export class Stream {
  #send;
  #forget;
  /** @type {Error | null} */
  #failure = null;

  #received = new ByteQueue();
  #receiveWindow = WINDOW;
  #peerFinished = false;
  #wakeReader = () => {};

  /** @type {{bytes: Uint8Array, done: () => void}[]} */
  #unsent = [];
  #sendWindow = WINDOW;
  /** @type {"open" | "finishing" | "finished"} */
  #writing = "open";

  /**
   * @param {SendFrame} send
   * @param {() => void} forget
   */
  constructor(send, forget) {
    this.#send = send;
    this.#forget = forget;
  }

  /**
   * The next bytes, or null once the peer has finished. Only reading lets the
   * peer send more. What arrived before a failure is returned before it is thrown.
   */
  async read() {
    while (this.#received.length === 0) {
      if (this.#peerFinished) return null;
      if (this.#failure) throw this.#failure;
      await new Promise((resolve) => {
        this.#wakeReader = () => resolve(undefined);
      });
    }
    const bytes = this.#received.take();
    const credit = WINDOW - this.#receiveWindow;
    if (credit >= WINDOW / 2 && !this.#failure) {
      this.#receiveWindow = WINDOW;
      this.#send(Type.WINDOW_UPDATE, 0, credit);
    }
    return bytes;
  }

  /**
   * Resolves when the bytes have gone to the transport, or never will: `read` reports failures.
   * @param {Uint8Array} bytes
   * @returns {Promise<void>}
   */
  write(bytes) {
    return new Promise((done) => {
      if (this.#failure || this.#writing !== "open") return done();
      this.#unsent.push({ bytes, done });
      this.#flush();
    });
  }

  /** Ends our direction, after all that has been written. Reading goes on. */
  closeWrite() {
    if (this.#failure || this.#writing !== "open") return;
    this.#writing = "finishing";
    this.#flush();
  }

  /** Abandons both directions at once. */
  reset() {
    if (this.#failure) return;
    this.#send(Type.WINDOW_UPDATE, Flag.RST, 0);
    this.#received.take();
    this.fail(new Error("The stream was closed."));
  }

  /**
   * For the session: a frame addressed to this stream.
   * @param {Header} header
   * @param {Uint8Array} body
   */
  accept({ type, flags, length }, body) {
    if (body.length > this.#receiveWindow) throw new Error("yamux window exceeded");
    this.#receiveWindow -= body.length;
    this.#received.push(body);
    if (type === Type.WINDOW_UPDATE) this.#sendWindow += length;
    if (flags & Flag.FIN) this.#peerFinished = true;
    if (flags & Flag.RST) return this.fail(new Error("The server reset the stream."));
    this.#flush();
    this.#wakeReader();
  }

  /** @param {Error} cause */
  fail(cause) {
    this.#failure = cause;
    for (const { done } of this.#unsent.splice(0)) done();
    this.#forget();
    this.#wakeReader();
  }

  #flush() {
    while (this.#unsent.length > 0 && this.#sendWindow > 0) {
      const next = this.#unsent[0];
      const body = next.bytes.subarray(0, Math.min(this.#sendWindow, MAX_BODY));
      this.#sendWindow -= body.length;
      this.#send(Type.DATA, 0, body.length, body);
      next.bytes = next.bytes.subarray(body.length);
      if (next.bytes.length === 0) this.#unsent.shift()?.done();
    }
    if (this.#writing === "finishing" && this.#unsent.length === 0) {
      this.#writing = "finished";
      this.#send(Type.WINDOW_UPDATE, Flag.FIN, 0);
    }
    if (this.#writing === "finished" && this.#peerFinished) this.#forget();
  }
}

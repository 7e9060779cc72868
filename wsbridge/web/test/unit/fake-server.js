// A scripted server end for a Connection, for cases that a real one cannot be made to produce on cue.

import { setImmediate } from "node:timers/promises";
import { encode } from "../../app/net/bytes.js";
import { Frame } from "../../app/net/call.js";
import { Connection } from "../../app/net/connection.js";

class FakeSocket extends EventTarget {
  /** The mux frames that the client has sent. */
  frames = [];
  pings = 0;
  closed = false;
  #lastPing = "00000000";

  send(bytes) {
    const yamux = Buffer.from(bytes);
    if (yamux[1] === 2) {
      this.pings++;
      this.#lastPing = yamux.toString("hex", 8, 12);
    }
    if (yamux[1] === 0)
      this.frames.push({ stream: yamux.readUInt32BE(4), type: yamux[12], payload: yamux.subarray(17) });
  }

  close() {
    this.closed = true;
  }

  emit(type, fields) {
    this.dispatchEvent(Object.assign(new Event(type), fields));
  }

  /** Answers the last ping. */
  pong() {
    this.emit("message", { data: Buffer.from(`0002000200000000${this.#lastPing}`, "hex") });
  }

  payloads(type) {
    return this.frames.filter((frame) => frame.type === type).map(({ payload }) => String(payload));
  }

  /** Sends a mux frame on the newest stream, and lets the client act on it. */
  async reply(type, value) {
    const payload = encode(typeof value === "string" ? value : JSON.stringify(value));
    const data = Buffer.concat([Buffer.alloc(17), payload]);
    data.writeUInt32BE(this.frames.findLast((frame) => frame.type === Frame.OPEN).stream, 4);
    data.writeUInt32BE(5 + payload.length, 8);
    data[12] = type;
    data.writeUInt32BE(payload.length, 13);
    this.emit("message", { data });
    await setImmediate();
  }
}

/** A connection that has begun to dial, with time under the test's control. */
export function fakeConnection(t) {
  t.mock.timers.enable({ apis: ["setTimeout"] });
  const sockets = [];
  const dial = () => sockets[sockets.push(new FakeSocket()) - 1];
  const connection = new Connection(dial);
  connection.connect();
  return { connection, sockets, tick: (ms) => t.mock.timers.tick(ms) };
}

/** Bytes that arrive in pieces of one size and are taken in pieces of another. */
export class ByteQueue {
  /** @type {Uint8Array[]} */
  #chunks = [];
  length = 0;

  /** @param {Uint8Array} chunk */
  push(chunk) {
    if (chunk.length === 0) return;
    this.#chunks.push(chunk);
    this.length += chunk.length;
  }

  /**
   * The oldest bytes, which stay.
   * @param {number} limit
   */
  peek(limit) {
    const copy = new ByteQueue();
    for (const chunk of this.#chunks.slice(0, limit)) copy.push(chunk);
    return copy.take(Math.min(limit, copy.length));
  }

  /**
   * Removes and returns the oldest bytes.
   * @param {number} [count] at most `length`; all of them by default
   */
  take(count = this.length) {
    const taken = new Uint8Array(count);
    let emptied = 0;
    for (let filled = 0; filled < count; ) {
      const chunk = this.#chunks[emptied];
      const part = chunk.subarray(0, count - filled);
      taken.set(part, filled);
      filled += part.length;
      if (part.length === chunk.length) emptied++;
      else this.#chunks[emptied] = chunk.subarray(part.length);
    }
    this.#chunks.splice(0, emptied);
    this.length -= count;
    return taken;
  }
}

const encoder = new TextEncoder();
const decoder = new TextDecoder();

/** @param {string} text */
export const encode = (text) => encoder.encode(text);

/** @param {Uint8Array} bytes */
export const decode = (bytes) => decoder.decode(bytes);

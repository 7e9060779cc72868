/** How much of a call's input has reached its session, as the server says in `receipt` events. */
export class Receipts {
  #sent = 0;
  #arrived = 0;
  /** @type {{bytes: number, resolve: () => void}[]} in order */
  #awaited = [];

  /** @param {number} bytes more have been sent */
  count(bytes) {
    this.#sent += bytes;
  }

  /** @returns {Promise<void>} resolves once all that has been sent so far has arrived */
  all() {
    return new Promise((resolve) => {
      this.#awaited.push({ bytes: this.#sent, resolve });
      this.take(this.#arrived);
    });
  }

  /** @param {number} bytes have arrived in all */
  take(bytes) {
    this.#arrived = bytes;
    while (this.#awaited[0]?.bytes <= bytes) this.#awaited.shift()?.resolve();
  }
}

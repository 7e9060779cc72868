const DELAYS = [200, 400, 800, 1500, 3000, 6000, 10_000];

/** Spaces out retries: quickly at first, then every ten seconds. */
export class RetryLadder {
  #failures = 0;
  #timer = 0;

  /** @param {() => void} retry */
  schedule(retry) {
    this.cancel();
    this.#timer = setTimeout(retry, DELAYS[Math.min(this.#failures++, DELAYS.length - 1)]);
  }

  cancel() {
    clearTimeout(this.#timer);
  }

  reset() {
    this.cancel();
    this.#failures = 0;
  }
}

/**
 * Whether a close code says that trying again cannot help.
 * @param {number} code
 */
export const isFinal = (code) => code >= 4000;

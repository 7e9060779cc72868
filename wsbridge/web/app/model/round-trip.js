// In milliseconds. Between these two a link stays what it was, so that guesses do not come and go.
const SLOW_FROM = 60;
const FAST_BELOW = 40;
/** What a program and a frame may add to a round trip. */
const SLACK = 50;
const SAMPLES = 6;

/** How long a key takes to come back from its session, through any hubs on the way. */
export class RoundTrip {
  slow = false;

  /** @type {number[]} */
  #recent = [];

  /** How long an echo may take before it is given up on. */
  get patience() {
    return Math.min(Math.max(...this.#recent, 0), 1.5 * this.#least) + SLACK;
  }

  /** A program that is busy now and then does not make its link slow. */
  get #least() {
    return Math.min(...this.#recent);
  }

  /** @param {number} time from a key to its echo */
  add(time) {
    if (this.#recent.push(time) > SAMPLES) this.#recent.shift();
    this.slow = this.#least >= (this.slow ? FAST_BELOW : SLOW_FROM);
  }
}

/** The server forgets a look after this many milliseconds. One that it has forgotten is not claimed again unasked. */
const LAPSE = 120_000;
const RENEW_AFTER = 10_000;

const SIGNS = ["keydown", "pointerdown", "pointermove", "wheel", "input"];

/** @typedef {{look: (until: number) => void}} Sight an attachment; a time that has passed turns away */

/** Tells the server which session the user has before their eyes. Only what the user does keeps that in force. */
export class Gaze {
  #sight;
  /** @type {Sight | undefined} */
  #at;
  /** Opening the page is a sign. */
  #lastSign = Date.now();
  #renewed = 0;

  /** @param {() => Sight | undefined} sight what the page has in front, whether or not anyone is there */
  constructor(sight) {
    this.#sight = sight;
  }

  /** @param {() => void} onChange called when the user comes or goes */
  follow(onChange) {
    /** @param {boolean} sign */
    const hear = (sign) => {
      const was = this.present && this.#at;
      if (sign) this.#lastSign = Date.now();
      this.update();
      if (was !== (this.present && this.#at)) onChange();
    };
    for (const type of SIGNS)
      addEventListener(type, (event) => isSign(event) && hear(true), { capture: true, passive: true });
    addEventListener("focus", () => hear(true));
    addEventListener("blur", () => hear(false));
    document.addEventListener("visibilitychange", () => hear(!document.hidden));
  }

  /** Whether someone is at the page. */
  get present() {
    return !document.hidden && document.hasFocus() && Date.now() - this.#lastSign < LAPSE;
  }

  /** Call whenever another session may have come to the front. */
  update() {
    const at = !document.hidden && document.hasFocus() ? this.#sight() : undefined;
    if (at === this.#at && this.#lastSign - this.#renewed < RENEW_AFTER) return;
    if (at !== this.#at) this.#at?.look(0);
    this.#at = at;
    this.#renewed = this.#lastSign;
    at?.look(this.#lastSign + LAPSE);
  }
}

/** @param {Event} event browsers also report a move when the page changes under a pointer that is at rest */
function isSign(event) {
  const still = event instanceof PointerEvent && event.type === "pointermove" && !event.movementX && !event.movementY;
  return event.isTrusted && !still;
}

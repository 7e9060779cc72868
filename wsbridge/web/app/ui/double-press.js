// A double click or a double tap on a button is one press, whatever has come to be under its second half.

/** Taps closer than this, in milliseconds and in pixels, are a pair. Not every browser counts them. */
const PAIR_TIME = 400;
const PAIR_DISTANCE = 20;

const BUTTONS = "button, a, [role=option], dialog";
/** Keys, steppers and switches, where a second press is meant. */
const REPEATING = "[data-repeats] *, [data-repeats], [aria-pressed]";

export function ignoreSecondPresses() {
  /** @type {PointerEvent | null} the last tap, unless something has been typed since */
  let tap = null;
  let secondTap = false;
  /** Whether the first of the present run of clicks was on a button. */
  let onButton = false;

  /** @param {PointerEvent} event */
  function onPointerDown(event) {
    secondTap =
      tap !== null &&
      event.timeStamp - tap.timeStamp < PAIR_TIME &&
      Math.hypot(event.clientX - tap.clientX, event.clientY - tap.clientY) < PAIR_DISTANCE;
    tap = event.pointerType === "touch" && acts(event.target) ? event : null;
  }
  /** @param {MouseEvent} event one that the keyboard makes has a count of 0 */
  function onPress(event) {
    if (event.type === "mousedown" && event.detail === 1) onButton = acts(event.target);
    const second = secondTap ? event.detail > 0 : !tap && event.detail > 1 && (onButton || acts(event.target));
    if (!second) return;
    event.preventDefault();
    event.stopPropagation();
  }
  function onInput() {
    tap = null;
  }
  addEventListener("pointerdown", onPointerDown, { capture: true });
  addEventListener("mousedown", onPress, { capture: true });
  addEventListener("click", onPress, { capture: true });
  addEventListener("input", onInput, { capture: true });
}

/** @param {EventTarget | null} target */
function acts(target) {
  if (!(target instanceof Element)) return false;
  const button = target.closest(BUTTONS);
  // A dialog is hit directly only on its backdrop.
  return button !== null && (button === target || button.tagName !== "DIALOG") && !button.matches(REPEATING);
}

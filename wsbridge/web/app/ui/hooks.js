import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { messageOf } from "../model/notices.js";

/**
 * Loads something, and again whenever `inputs` change. The last value stays while the next loads.
 * @template T
 * @param {() => Promise<T>} load
 * @param {unknown[]} inputs
 */
export function useLoaded(load, inputs) {
  const [state, setState] = useState({ value: /** @type {T | null} */ (null), error: "" });
  useEffect(() => {
    let wanted = true;
    load().then(
      (value) => wanted && setState({ value, error: "" }),
      (error) => wanted && setState({ value: null, error: messageOf(error) }),
    );
    return () => {
      wanted = false;
    };
  }, inputs);
  return state;
}

/**
 * A ref whose element is given to `use` once it is in the page, and again whenever `inputs` change.
 * @template {HTMLElement} E
 * @param {(element: E) => unknown} use
 * @param {unknown[]} [inputs]
 */
export function useElement(use, inputs = []) {
  const ref = useRef(/** @type {E | null} */ (null));
  useLayoutEffect(() => {
    if (ref.current) use(ref.current);
  }, inputs);
  return ref;
}

/**
 * Calls `action` now, and again and again for as long as the component is shown.
 * @param {() => unknown} action
 * @param {number} interval in milliseconds
 */
export function useRepeated(action, interval) {
  useEffect(() => {
    action();
    const timer = setInterval(action, interval);
    return () => clearInterval(timer);
  }, []);
}

/** A function that draws the calling component again. */
export function useRefresh() {
  const [, setCount] = useState(0);
  return () => setCount((count) => count + 1);
}

/**
 * The keys of a text box that steers a list: the arrows move along its options, and Enter chooses one.
 * @param {object} options
 * @param {number} options.count
 * @param {number} options.active
 * @param {(index: number) => void} options.move
 * @param {(index: number, event: KeyboardEvent) => unknown} options.choose
 */
export function useListKeys({ count, active, move, choose }) {
  const reveal = (/** @type {HTMLElement} */ list) =>
    list.querySelector("[aria-selected=true]")?.scrollIntoView({ block: "nearest" });
  // A list has no height until its dialog has opened.
  const list = useElement((element) => queueMicrotask(() => reveal(element)), [active]);
  /** @param {KeyboardEvent} event */
  function onKeyDown(event) {
    const step = { ArrowDown: 1, ArrowUp: count - 1, Enter: 0 }[event.key];
    if (step === undefined || count === 0 || event.isComposing) return;
    event.preventDefault();
    if (event.key === "Enter") choose(active, event);
    else move((active + step) % count);
  }
  return { list, onKeyDown };
}

import { arrowKey } from "./keys.js";

/** @import { Screen } from "./screen.js" */

const PIXELS_PER_POINT = 50;
/** A notch is about 120 pixels, and moves a terminal three lines. */
const PIXELS_PER_LINE = 40;

/**
 * Makes the wheel zoom while Ctrl is held, and scroll a pager at a terminal's pace.
 * @param {Screen} screen
 * @param {(fontSize: number) => void} zoom
 */
export function handleWheel(screen, zoom) {
  const { element, terminal } = screen;
  // Movement too small to count yet. A touchpad's adds up.
  let unzoomed = 0;
  let unscrolled = 0;

  /** @param {WheelEvent} event */
  function zoomBy({ deltaY }) {
    unzoomed -= deltaY;
    if (Math.abs(unzoomed) < PIXELS_PER_POINT) return;
    zoom(screen.fontSize + Math.sign(unzoomed));
    unzoomed = 0;
  }

  /** @param {WheelEvent} event xterm.js would send one arrow for each, however far it goes */
  function pressArrows({ deltaY, deltaMode }) {
    unscrolled += deltaY * [1 / PIXELS_PER_LINE, 1, terminal.rows][deltaMode];
    const lines = Math.trunc(unscrolled);
    unscrolled -= lines;
    if (lines) terminal.input(arrowKey(lines < 0 ? "Up" : "Down", terminal.modes, false).repeat(Math.abs(lines)));
  }

  /** @param {WheelEvent} event */
  function onWheel(event) {
    const pager = terminal.buffer.active.type === "alternate" && terminal.modes.mouseTrackingMode === "none";
    if (!event.ctrlKey && !pager) return;
    event.stopPropagation();
    const pans = element.dataset.overflow !== "clip" && element.scrollHeight > element.clientHeight;
    const sideways = event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY);
    if (!event.ctrlKey && (pans || sideways)) return;
    event.preventDefault();
    if (event.ctrlKey) zoomBy(event);
    else pressArrows(event);
  }
  element.addEventListener("wheel", onWheel, { capture: true, passive: false });
}

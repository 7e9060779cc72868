import { arrowKey } from "./keys.js";

/** @import { Screen } from "./screen.js" */

const PIXELS_PER_POINT = 50;
/** A notch is about 120 pixels, and moves a terminal three lines. */
const PIXELS_PER_LINE = 40;

/**
 * A handler that turns the wheel into steps of a point. A touchpad's small movements add up.
 * @param {(step: number) => void} zoom
 */
export function wheelZoom(zoom) {
  let unzoomed = 0;
  return (/** @type {WheelEvent} */ { deltaY }) => {
    unzoomed -= deltaY;
    if (Math.abs(unzoomed) < PIXELS_PER_POINT) return;
    zoom(Math.sign(unzoomed));
    unzoomed = 0;
  };
}

/**
 * Makes the wheel zoom while Ctrl is held, scroll a pager at a terminal's pace, and go on past the scrollback.
 * @param {Screen} screen
 * @param {(fontSize: number) => void} zoom
 * @param {(pixels: number) => boolean} scrollLog reports whether it has taken the movement
 */
export function handleWheel(screen, zoom, scrollLog) {
  const { element, terminal } = screen;
  const zoomBy = wheelZoom((step) => zoom(screen.fontSize + step));
  // Movement too small to count yet. A touchpad's adds up.
  let unscrolled = 0;

  /** @param {WheelEvent} event */
  const pixelsOf = ({ deltaY, deltaMode }) => deltaY * [1, screen.cell.height, element.clientHeight][deltaMode];

  /** @param {WheelEvent} event xterm.js would send one arrow for each, however far it goes */
  function pressArrows({ deltaY, deltaMode }) {
    unscrolled += deltaY * [1 / PIXELS_PER_LINE, 1, terminal.rows][deltaMode];
    const lines = Math.trunc(unscrolled);
    unscrolled -= lines;
    if (lines) terminal.input(arrowKey(lines < 0 ? "Up" : "Down", terminal.modes, false).repeat(Math.abs(lines)));
  }

  /** @param {WheelEvent} event */
  function onWheel(event) {
    const unclaimed = terminal.modes.mouseTrackingMode === "none";
    if (unclaimed && !event.ctrlKey && scrollLog(pixelsOf(event))) {
      event.preventDefault();
      return event.stopPropagation();
    }
    const pager = terminal.buffer.active.type === "alternate" && unclaimed;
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

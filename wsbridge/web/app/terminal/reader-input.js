// The wheel, the mouse, fingers and keys on a reader. The browser does the scrolling and selecting.

import { setFontSize, settings } from "../model/settings.js";
import { copyAndTell } from "./clipboard.js";
import { wheelZoom } from "./wheel.js";

/** @import { Reader } from "./reader.js" */

/** A finger that drags this many pixels past the end means to go on. */
const PULL = 40;

/**
 * @param {Reader} reader
 * @param {() => void} onClick called after a click that has selected nothing
 */
export function handleReaderInput(reader, onClick) {
  const { view } = reader;
  const { element } = view;
  const zoomBy = wheelZoom((step) => setFontSize(settings.fontSize + step));
  let began = { y: 0, spread: 0, fontSize: 0 };

  /** @param {WheelEvent} event */
  function onWheel(event) {
    if (!event.ctrlKey) return void (event.deltaY > 0 && reader.pushDown());
    event.preventDefault();
    zoomBy(event);
  }
  /** @param {MouseEvent} event */
  function onPress({ button, target, offsetX }) {
    if (button !== 0) return;
    const onScrollBar = target === element && offsetX >= element.clientWidth;
    reader.selecting = !onScrollBar;
    addEventListener("mouseup", () => onRelease(!onScrollBar), { once: true });
  }
  /** @param {boolean} selected */
  function onRelease(selected) {
    reader.selecting = false;
    if (!view.selection) onClick();
    else if (selected) copyAndTell(view.selection);
  }
  /** @param {MouseEvent} event a drag across a link selects it */
  function onLink(event) {
    if (view.selection) event.preventDefault();
  }
  /** @param {TouchEvent} event */
  function onTouchStart({ touches }) {
    began = { y: touches[0].clientY, spread: spreadOf(touches), fontSize: settings.fontSize };
  }
  /** @param {TouchEvent} event */
  function onTouchMove({ touches }) {
    if (touches.length > 1) setFontSize((began.fontSize * spreadOf(touches)) / began.spread);
    else if (view.room.below >= 1) began.y = touches[0].clientY;
    else if (began.y - touches[0].clientY > PULL) reader.pushDown();
  }
  element.addEventListener("wheel", onWheel, { passive: false });
  element.addEventListener("mousedown", onPress);
  element.addEventListener("click", onLink);
  element.addEventListener("touchstart", onTouchStart, { passive: true });
  element.addEventListener("touchmove", onTouchMove, { passive: true });
}

/**
 * Scrolls by a key, and reports whether it was one that does.
 * @param {Reader} reader
 * @param {KeyboardEvent} event
 * @param {boolean} plainKeys whether those without Shift count, since no program is there to take them
 */
export function scrollByKey(reader, event, plainKeys) {
  const { key, shiftKey, ctrlKey, altKey, metaKey } = event;
  if (ctrlKey || altKey || metaKey || !(shiftKey ? key.startsWith("Page") : plainKeys)) return false;
  const { height, rowHeight } = reader.view;
  const page = Math.max(Math.floor(height / rowHeight) - 1, 1);
  const rows = { PageUp: -page, PageDown: page, " ": page, ArrowUp: -1, ArrowDown: 1 }[key];
  if (!rows && key !== "Home" && key !== "End") return false;
  event.preventDefault();
  if (event.type !== "keydown") return true;
  if (rows) reader.scrollBy(rows * rowHeight);
  else if (key === "Home") reader.goTo(0);
  else reader.goToEnd();
  return true;
}

/** @param {TouchList} touches */
function spreadOf({ 0: a, 1: b = a }) {
  return Math.max(Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY), 1);
}

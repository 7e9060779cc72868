// Real touch points, by Chromium's own protocol. Their times are given, so a busy machine changes no gesture.

/** A function that sends one touch event, `seconds` into a gesture, with a finger at each `[x, y]`. */
export async function fingers(page) {
  const browser = await page.context().newCDPSession(page);
  const began = Date.now() / 1000 - 0.2;
  return (type, seconds, points = []) =>
    browser.send("Input.dispatchTouchEvent", {
      type,
      touchPoints: points.map(([x, y], id) => ({ id, x, y })),
      timestamp: began + seconds,
    });
}

/** Flicks from each point of `from` to that of `to`. */
export async function swipe(page, from, to) {
  const touch = await fingers(page);
  const at = (part) => from.map(([x, y], i) => [x + (to[i][0] - x) * part, y + (to[i][1] - y) * part]);
  // A pause between these two would make a long press.
  await Promise.all([touch("touchStart", 0, at(0)), touch("touchMove", 0.016, at(0.25))]);
  for (const part of [0.5, 0.75, 1]) await touch("touchMove", part * 0.064, at(part));
  await touch("touchEnd", 0.07);
}

/** Moves two fingers apart, until their distance has grown by `factor`. */
export function pinch(page, factor) {
  const spread = (half) => [-half, half].map((offset) => [200 + offset, 300]);
  return swipe(page, spread(50), spread(50 * factor));
}

export async function doubleTap(locator) {
  const { x, y, width, height } = await locator.boundingBox();
  const touch = await fingers(locator.page());
  for (const seconds of [0, 0.12]) {
    await touch("touchStart", seconds, [[x + width / 2, y + height / 2]]);
    await touch("touchEnd", seconds + 0.04);
  }
}

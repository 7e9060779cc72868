import { chromium } from "@playwright/test";
import { chromiumOptions } from "../e2e/browsers.js";
import { expect, phone, test } from "../e2e/fixtures.js";
import { WorkspacePage } from "../e2e/workspace.js";

/** Runs in the page: the box round a picture's red pixels. */
async function redBox(png) {
  const picture = await createImageBitmap(new Blob([Uint8Array.from(atob(png), (byte) => byte.charCodeAt(0))]));
  const { width, height } = picture;
  const canvas = new OffscreenCanvas(width, height).getContext("2d");
  canvas.drawImage(picture, 0, 0);
  const pixels = new Uint32Array(canvas.getImageData(0, 0, width, height).data.buffer);
  const isRed = (pixel) => (pixel & 0xc0c0c0) === 0xc0; // even under a button's shadow
  const [first, last] = [pixels.findIndex(isRed), pixels.findLastIndex(isRed)];
  return {
    width: (last % width) - (first % width) + 1,
    height: Math.floor(last / width) - Math.floor(first / width) + 1,
  };
}

for (const ratio of [2.625, 3]) {
  test(`WebGL draws every cell inside the pane at a pixel ratio of ${ratio}`, async ({ server }) => {
    // An emulated ratio does not reach a canvas's own pixels.
    const browser = await chromium.launch(chromiumOptions(`--force-device-scale-factor=${ratio}`));
    try {
      const app = new WorkspacePage(await browser.newPage({ ...phone, deviceScaleFactor: ratio }), server);
      await app.open(await server.session("one"));
      await expect(app.screen).toHaveCount(0);
      // One red cell in the first corner, and one in the last.
      await app.run("clear; printf '\\e[?25l\\e[48;2;255;0;0m \\e[999;999H \\e[m'; read");
      const canvas = app.pane.locator(".xterm-screen > canvas:not([class])");
      await expect(async () => {
        const [pane, terminal] = await Promise.all([app.pane.boundingBox(), canvas.boundingBox()]);
        const red = await app.page.evaluate(redBox, (await app.page.screenshot()).toString("base64"));
        expect(Math.abs(red.width / ratio - terminal.width)).toBeLessThan(1.5);
        expect(Math.abs(red.height / ratio - terminal.height)).toBeLessThan(1.5);
        expect(pane.width - terminal.width).toBeLessThan(28);
        expect(pane.height - terminal.height).toBeLessThan(22);
        expect(Math.abs((await canvas.evaluate(({ width }) => width)) - terminal.width * ratio)).toBeLessThan(3);
      }).toPass({ timeout: 30_000 });
    } finally {
      await browser.close();
    }
  });
}

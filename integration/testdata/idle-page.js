// Opens the workspace at the address given, leaves it idle until standard input
// ends, and fails unless its first WebSocket still carries a terminal.

import { text } from "node:stream/consumers";
import { chromium, expect } from "@playwright/test";
import { chromiumOptions } from "../../wsbridge/web/test/e2e/browsers.js";

const patience = { timeout: 60_000 };
const browser = await chromium.launch(chromiumOptions("--disable-3d-apis"));
try {
  const page = await browser.newPage({ ignoreHTTPSErrors: true });
  const sockets = [];
  page.on("websocket", (socket) => sockets.push(socket));
  await page.goto(process.argv[2]);
  const screen = page.locator(".pane .xterm-rows");
  await expect(screen).toContainText("$", patience);
  console.log("ready");

  await text(process.stdin);
  await page.keyboard.type("echo $((6*7))\n");
  await expect(screen).toContainText("42", patience);
  expect(sockets.map((socket) => socket.isClosed())).toEqual([false]);
} finally {
  await browser.close();
}

// Chromium for integration/bench. Each line of input is an order, and each line of output its report.
// panemux's page and ttyd's get the same treatment: both are xterm.js on WebGL, and both are judged by their pixels.

import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { chromium } from "@playwright/test";
import { chromiumOptions } from "../test/e2e/browsers.js";
import { probe } from "./bench-probe.js";

/** Lets a page finish what loading began, before it is measured. */
const SETTLE = 500;
const PATIENCE = 30_000;

const browser = await chromium.launch(chromiumOptions());
/** By kind of stack: the window in which its terminal has the size that is ordered. */
const viewports = new Map();

/** Runs `use` on a blank page, with an empty cache and no cookie. */
async function inNewProfile(viewport, use) {
  const context = await browser.newContext({ viewport });
  const limit = setTimeout(() => context.close(), PATIENCE);
  try {
    await context.addInitScript(probe);
    return await use(await context.newPage());
  } finally {
    clearTimeout(limit);
    await context.close();
  }
}

/** Returns the time from the start of the navigation until the prompt is drawn. */
async function visit(page, address) {
  await page.goto(address, { waitUntil: "commit" });
  return page.evaluate(() => window.probe.prompt);
}

async function viewportFor({ kind, ruler, cols, rows }) {
  let viewport = { width: 1200, height: 700 };
  for (let tries = 0; !viewports.has(kind); tries++) {
    if (tries === 5) throw new Error(`No window gives ${kind} a terminal of ${cols}x${rows}.`);
    const size = await inNewProfile(viewport, async (page) => {
      await visit(page, ruler);
      await sleep(SETTLE);
      return page.evaluate(() => window.probe.size());
    });
    if (size.cols === cols && size.rows === rows) viewports.set(kind, viewport);
    viewport = {
      width: Math.round(viewport.width + ((cols - size.cols) * size.width) / size.cols),
      height: Math.round(viewport.height + ((rows - size.rows) * size.height) / size.rows),
    };
  }
  return viewports.get(kind);
}

/** Returns the time from a key until its character is on show, guessed or echoed. */
async function press(page, column) {
  await page.evaluate((column) => window.probe.expectKey(column), column);
  await page.keyboard.press(".");
  return page.evaluate(() => window.probe.key);
}

async function load(page, address) {
  const time = await visit(page, address);
  await press(page, 1); // it is usable
  return time;
}

async function medianKey(page, address, count) {
  await visit(page, address);
  await sleep(SETTLE);
  const times = [];
  for (let column = 1; column <= count; column++) {
    await sleep(20 + Math.random() * 17); // at any moment of a frame
    times.push(await press(page, column));
  }
  return times.sort((a, b) => a - b)[count >> 1];
}

const measures = {
  cold: load,
  async cached(page, address) {
    await visit(page, address);
    await page.goto("about:blank");
    await sleep(SETTLE);
    return load(page, address.split("#")[0]); // the cookie serves
  },
  key: (page, address) => medianKey(page, address, 61),
  distantKey: (page, address) => medianKey(page, address, 11),
  async flood(page, address) {
    await visit(page, address);
    await sleep(SETTLE);
    await page.evaluate(() => window.probe.expectEnd("THE-END"));
    await page.keyboard.press("Enter");
    return page.evaluate(() => window.probe.key);
  },
};

for await (const line of createInterface({ input: process.stdin })) {
  const order = JSON.parse(line);
  const report = await viewportFor(order)
    .then((viewport) => inNewProfile(viewport, (page) => measures[order.measure](page, order.address)))
    .then(
      (milliseconds) => ({ milliseconds }),
      (error) => ({ error: error.stack }),
    );
  console.log(JSON.stringify(report));
}
await browser.close();

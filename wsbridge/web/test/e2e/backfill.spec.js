// The screen comes first, and history is added above it afterwards.

import { expect, test } from "./fixtures.js";

const LINES = 3000;
/** Every tenth line wraps, and the first is a link. */
const SCRIPT = `printf '\\e]8;;https://example.com/first\\e\\\\linked\\e]8;;\\e\\\\\\n'
  for i in $(seq ${LINES}); do printf 'line %d \\e[3%dm%0*d\\e[m\\n' $i $((i % 8)) $((i % 10 ? 30 : 300)) 0; done
  stty -echo; echo ready; while read -r command; do eval "$command"; done`;

/** Runs in the page: requests for history wait until the test lets them go. */
function holdHistory() {
  const { send } = WebSocket.prototype;
  window.held = [];
  WebSocket.prototype.send = function (bytes) {
    if (window.held && new TextDecoder().decode(bytes).includes("--before="))
      window.held.push(() => send.call(this, bytes));
    else send.call(this, bytes);
  };
}

async function openHeld(app, owner, { base, host = "" } = {}) {
  const id = await owner.session("one", "--", "bash", "-c", SCRIPT);
  await expect.poll(() => owner.cli("capture", id)).toContain("ready");
  if (host) await expect.poll(() => app.server.info(`${host}/${id}`)).toBeTruthy();
  await app.page.addInitScript(holdHistory);
  await app.open(host ? `${host}/${id}` : id, base);
  await expect(app.screen).toContainText("ready");
  await app.page.waitForFunction(() => window.held.length > 0);
}

async function release(app) {
  await app.page.evaluate(() => {
    for (const send of window.held) send();
    window.held = null;
  });
  await expect(app.pane.locator("[data-history=whole]")).toBeAttached();
}

async function textOf(app) {
  await app.command("view as text");
  const text = await app.dialog.locator("pre").textContent();
  await app.page.keyboard.press("Escape");
  return text;
}

const numbered = (count) =>
  Array.from({ length: count }, (_, i) => `line ${i + 1} ${"0".repeat((i + 1) % 10 ? 30 : 300)}\n`).join("");

test("history is whole after output, a resize and a lost link, and nothing moves", async ({
  app,
  page,
  relay,
  server,
  context,
}) => {
  await context.grantPermissions(["clipboard-read", "clipboard-write"]);
  await openHeld(app, server, { base: relay.url });
  await app.run("seq 70");
  await expect(app.screen).toContainText("6970");
  const { cols } = await server.info("one");
  await app.shortcut("Period");
  await expect.poll(async () => (await server.info("one")).cols).not.toBe(cols);
  await page.evaluate(() => window.held.splice(0));
  relay.cut();
  await page.waitForFunction(() => window.held.length > 0);
  await app.run("echo again");
  await expect(app.screen).toContainText("again");

  await page.keyboard.press("Shift+PageUp");
  await expect(app.screen).not.toContainText("again");
  const [view, word] = [await app.screen.textContent(), await app.lines.nth(20).textContent()];
  const { x, y } = await app.lines.nth(20).boundingBox();
  await page.mouse.dblclick(x + 3, y + 5);
  await expect.poll(() => app.clipboard()).toBe(word);
  await page.evaluate(() => navigator.clipboard.writeText(""));
  await release(app);
  await app.shortcut("C");
  await expect.poll(() => app.clipboard()).toBe(word);
  await expect(app.screen).toHaveText(view);
  const counted = Array.from({ length: 70 }, (_, i) => `${i + 1}\n`).join("");
  expect(await textOf(app)).toBe(`linked\n${numbered(LINES)}ready\n${counted}again`);
});

for (const signal of ["SIGTERM", "SIGKILL"]) {
  test(`history is whole after the server has restarted from ${signal}`, async ({ app, page, server }) => {
    await openHeld(app, server);
    await server.kill(signal);
    await expect(app.pane).toHaveAttribute("data-state", "waiting");
    await page.evaluate(() => window.held.splice(0));
    await server.start();
    await app.live();
    await release(app);
    expect(await textOf(app)).toBe(`linked\n${numbered(LINES)}ready`);
  });
}

test("the history of a program that has exited comes after a lost link", async ({ app, page, relay, server }) => {
  await openHeld(app, server, { base: relay.url });
  await app.run("exit 3");
  await expect(app.pane).toHaveAttribute("data-state", "exited");
  await page.evaluate(() => window.held.splice(0));
  relay.cut();
  await page.waitForFunction(() => window.held.length > 0);
  await release(app);
  await expect(app.pane).toHaveAttribute("data-state", "exited");
  expect(await textOf(app)).toBe(`linked\n${numbered(LINES)}ready`);
});

test("a host's history comes through its hub, and its links work", async ({ app, page, fleet }) => {
  await openHeld(app, await fleet.add("gpu1"), { host: "gpu1" });
  await release(app);
  expect(await textOf(app)).toBe(`linked\n${numbered(LINES)}ready`);
  await app.shortcut("F");
  await page.keyboard.insertText("linked");
  await expect(app.lines.first()).toHaveText("linked");
  await page.keyboard.press("Escape");
  const asked = [];
  page.on("dialog", (dialog) => asked.push(dialog.message()) && dialog.dismiss());
  const { x, y } = await app.lines.first().boundingBox();
  await expect(async () => {
    await page.mouse.click(x + 12, y + 5);
    expect(asked.join()).toContain("https://example.com/first");
  }).toPass();
});

test("history that the program has erased meanwhile does not come back", async ({ app, server }) => {
  await openHeld(app, server);
  await app.run("clear; echo clean");
  await expect(app.screen).toHaveText("clean");
  await release(app);
  expect(await textOf(app)).toBe("clean");
});

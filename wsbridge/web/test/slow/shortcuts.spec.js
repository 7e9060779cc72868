// Keys sent through a browser's automation skip its own shortcuts. These go to a real window, through X.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { KEYS } from "../../app/workspace/shortcuts.js";
import { expect, test } from "../e2e/fixtures.js";
import { run } from "../e2e/server.js";
import { WorkspacePage } from "../e2e/workspace.js";

const KEYSYMS = { Enter: "Return", Backquote: "grave" };
const keysym = (code) => KEYSYMS[code] ?? code.replace("Key", "").toLowerCase();

async function startDisplay() {
  const xvfb = spawn("Xvfb", ["-displayfd", "1", "-nolisten", "tcp", "-screen", "0", "1280x900x24"]);
  const [number] = await once(xvfb.stdout, "data");
  const env = { ...process.env, DISPLAY: `:${String(number).trim()}` };
  const manager = spawn("openbox", ["--startup", "echo ready"], { env });
  await once(manager.stdout, "data");
  return { env, stop: () => [manager, xvfb].map((program) => program.kill()) };
}

test("every command has a key that the browser leaves to the page @firefox", async ({
  playwright,
  browserName,
  launchOptions,
  server,
}) => {
  test.slow();
  const { env, stop } = await startDisplay();
  const xdotool = async (...args) => (await run("xdotool", args, { env })).stdout;
  const browser = await playwright[browserName].launch({ ...launchOptions, headless: false, env });
  try {
    const context = await browser.newContext({ viewport: null });
    const id = await server.session("one");
    const taken = [];
    for (const code of Object.values(KEYS).flat()) {
      const app = new WorkspacePage(await context.newPage(), server);
      await app.page.addInitScript(() => {
        window.heard = [];
        addEventListener("keydown", ({ code }) => window.heard.push(code), { capture: true });
      });
      await app.open(id);
      const state = async () => ({
        window: await xdotool("getactivewindow"),
        ...(await app.page.evaluate(() => ({ focus: document.hasFocus(), size: [innerWidth, innerHeight] }))),
      });
      await xdotool("mousemove", "600", "500", "click", "1");
      const before = await state();
      await xdotool("key", `ctrl+shift+${keysym(code)}`, "sleep", "3", "key", "F9");
      const heard = await app.page.evaluate(() => window.heard);
      const after = await state();
      if (!heard.includes(code) || !heard.includes("F9") || JSON.stringify(before) !== JSON.stringify(after))
        taken.push(code);
      await app.page.close();
    }
    expect(taken).toEqual([]);
  } finally {
    await browser.close();
    stop();
  }
});

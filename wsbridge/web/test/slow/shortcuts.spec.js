// Keys sent through a browser's automation skip its own shortcuts. These go to a real window, through X.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { isDeepStrictEqual } from "node:util";
import { KEYS } from "../../app/workspace/shortcuts.js";
import { expect, test } from "../e2e/fixtures.js";
import { run } from "../e2e/server.js";
import { WorkspacePage } from "../e2e/workspace.js";

const KEYSYMS = { Enter: "Return", Backquote: "grave", ArrowUp: "Up", ArrowDown: "Down", Home: "Home", End: "End" };
const keysym = (code) => KEYSYMS[code] ?? code.replace("Key", "").toLowerCase();

/** Both browsers act on this one, which shows that the test can tell. */
const CONSOLE = "KeyJ";

async function startDisplay() {
  const xvfb = spawn("Xvfb", ["-displayfd", "1", "-nolisten", "tcp", "-screen", "0", "1280x900x24"]);
  const [number] = await once(xvfb.stdout, "data");
  const env = { ...process.env, DISPLAY: `:${String(number).trim()}` };
  const manager = spawn("openbox", ["--startup", "echo ready"], { env });
  await once(manager.stdout, "data");
  return { env, stop: () => [manager, xvfb].map((program) => program.kill()) };
}

test("the browser leaves every shortcut to the page @firefox", async ({
  playwright,
  browserName,
  launchOptions,
  server,
}) => {
  test.setTimeout(600_000);
  const { env, stop } = await startDisplay();
  const xdotool = async (...args) => (await run("xdotool", args, { env })).stdout;
  const browser = await playwright[browserName].launch({ ...launchOptions, headless: false, env });
  try {
    const context = await browser.newContext({ viewport: null });
    const id = await server.session("one");
    const taken = [];
    for (const code of [...Object.values(KEYS).flat(), CONSOLE]) {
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
      // The second press meets any dialog that the first has opened. Nothing tells when a browser has declined to act.
      for (let press = 0; press < 2 && !taken.includes(code); press++) {
        await xdotool("key", `ctrl+shift+${keysym(code)}`, "sleep", code === CONSOLE ? "10" : "2");
        const heard = await app.page.evaluate(() => window.heard.splice(0));
        if (!heard.includes(code) || !isDeepStrictEqual(await state(), before)) taken.push(code);
      }
      await app.page.close();
    }
    expect(taken).toEqual([CONSOLE]);
  } finally {
    await browser.close();
    stop();
  }
});

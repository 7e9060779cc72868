import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { repository } from "../../tools/libraries.js";
import { expect, test } from "./fixtures.js";

// AIO Sandbox's own page on its terminal protocol.
const guide = join(process.env.AIO_DOCS ?? "", "aio-shell-terminal.txt");
const site = "http://127.0.0.1:3000"; // answered by the test's routes, with no server

test.skip(!existsSync(guide), "AIO Sandbox's samples are not in $AIO_DOCS");
test.use({ flags: ["--no-auth", `--allow-origin=${site}`] });

/** The text of the guide between two of its headings. */
function sample(from, to) {
  const text = readFileSync(guide, "utf8");
  const start = text.indexOf(from) + from.length;
  return text.slice(start, text.indexOf(to, start));
}

/** Opens html at the allowed origin. Its sockets to the samples' fixed port lead to the test's server. */
async function visit(page, server, html) {
  const installed = (file) => ({ path: fileURLToPath(new URL(`node_modules/@xterm/xterm/${file}`, repository)) });
  const files = {
    "": { contentType: "text/html", body: html },
    "xterm.css": installed("css/xterm.css"),
    "xterm.js": installed("lib/xterm.js"),
    "xterm-addon-fit.js": { body: "FitAddon = { FitAddon: class { activate() {} fit() {} } }" },
  };
  await page.route("**", (route) => route.fulfill(files[route.request().url().split("/").pop()] ?? { status: 404 }));
  await page.context().grantPermissions(["local-network-access"]); // a page with no server has no address space
  await page.addInitScript((port) => {
    window.WebSocket = class extends WebSocket {
      constructor(url) {
        super(url.replace("localhost:8080", `127.0.0.1:${port}`));
      }
    };
  }, server.httpPort);
  await page.goto(site);
}

test("the xterm.js sample is a working terminal", async ({ page, server }) => {
  await visit(page, server, sample("Complete terminal experience with xterm.js:", "Features"));
  const screen = page.locator(".xterm-rows");
  await expect(screen).toContainText("$");
  await page.locator(".xterm").click();
  await page.keyboard.type("echo é$((6*7))\n");
  await expect(screen).toContainText("é42");
});

test("the samples for messages, creation and reconnection work together", async ({ page, server }) => {
  const run = (content) => page.addScriptTag({ content });
  const terminal = "const terminal = { write: (text) => document.body.append(text) };";
  server.write("a-file", "");
  await visit(page, server, `<script>${terminal}</script><body>`);

  await run(sample("Sessions are created automatically:", "Session Reconnection"));
  await page.waitForFunction(() => localStorage.getItem("sessionId"));
  await run(sample("Receive terminal responses:", "Terminal Integration"));
  await run(sample("Send commands to the terminal:", "Output Messages"));
  await expect(page.locator("body")).toContainText("a-file");
  await expect.poll(() => server.json("list")).toMatchObject([{ cols: 80, rows: 24 }]);

  await page.reload();
  await run(sample("Reconnect to preserve command history:", "Command Execution"));
  await expect(page.locator("body")).toContainText("a-file");
  expect(await server.json("list")).toHaveLength(1);
});

// Takes the manual's picture of the console: what ssh prints, drawn by a bare xterm.js.

import { fileURLToPath } from "node:url";
import { chromium, expect } from "@playwright/test";
import { chromiumOptions } from "../test/e2e/browsers.js";
import { Server } from "../test/e2e/server.js";
import { repository } from "./libraries.js";

const inRepository = (path) => fileURLToPath(new URL(path, repository));

async function startSessions(server) {
  await server.session("editor", `--cwd=${inRepository("internal/layout")}`, "--", "vim", "--clean", "-Rn", "tree.go");
  await server.session("shell", "--beside=editor");
  await server.session("tests", "--below=shell", "--", "sh", "-c", "echo 'FAIL: 1 of 40 tests'; exit 1");
  await server.session("notes");
  await server.cli("run", "shell", "--", "wc -l *.go");
}

const server = await Server.create();
const browser = await chromium.launch(chromiumOptions());
try {
  await server.start();
  await startSessions(server);
  const ssh = server.ssh("attach", "shell");
  await expect.poll(() => ssh.output).toContain("for help");
  await server.cli("await", "editor", "--idle=1s");
  const page = await browser.newPage();
  await page.addStyleTag({ path: inRepository("node_modules/@xterm/xterm/css/xterm.css") });
  await page.addScriptTag({ path: inRepository("node_modules/@xterm/xterm/lib/xterm.js") });
  await page.evaluate((output) => {
    const terminal = new globalThis.Terminal({ fontFamily: "DejaVu Sans Mono", fontSize: 15 });
    terminal.open(document.body);
    return new Promise((resolve) => terminal.write(output, resolve));
  }, ssh.output);
  await page.locator(".xterm-screen").screenshot({ path: inRepository("docs/console.png") });
} finally {
  await browser.close();
  await server.dispose();
}

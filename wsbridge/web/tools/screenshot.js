// Takes the manual's picture of the page, of bin/panemux with real programs running in it.

import { cpSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { chromium, expect } from "@playwright/test";
import { chromiumOptions } from "../test/e2e/browsers.js";
import { Server } from "../test/e2e/server.js";
import { WorkspacePage } from "../test/e2e/workspace.js";
import { repository } from "./libraries.js";

const PROFILE = String.raw`PS1='\[\e[34m\]\w\[\e[m\] $ '; PROMPT_COMMAND=; alias ls='ls --color'`;
const VIMRC = "syntax on\nset number background=dark tabstop=4 nowrap laststatus=2 title titlestring=vim\\ %t\n";
const HTOPRC = "fields=0 39 2 46 47 1\nshow_program_path=0\nhide_userland_threads=1\nhighlight_base_name=1\n";

async function startSessions(server) {
  const project = join(server.home, "panemux");
  cpSync(new URL("sessions", repository), join(project, "sessions"), { recursive: true });
  server.write(".bash_profile", PROFILE);
  server.write(".vimrc", VIMRC);
  server.write(".config/htop/htoprc", HTOPRC);
  await server.session("editor", `--cwd=${project}/sessions`, "--", "vim", "sizing.go");
  await server.session("deploy", `--cwd=${project}`);
  await server.session("backup", "--", "true");
}

async function arrange(app, server) {
  await app.open("editor");
  await app.shortcut("Backquote");
  await expect(app.panes).toHaveCount(2);
  await app.shortcut("S");
  await expect(app.panes).toHaveCount(3);
  await expect.poll(() => server.json("list")).toHaveLength(5); // A pane is shown before its session has started.
  const sessions = await server.json("list");
  const [paired, below] = sessions.slice(-2);
  await server.cli("modify", paired.id, "--name=shell");
  await server.cli("modify", below.id, "--name=monitor");
  await server.cli("run", "shell", "--", "ls");
  await server.cli("run", "deploy", "--", "printf '\\a'");
  await server.send("monitor", `htop -p ${sessions.map(({ pid }) => pid).join(",")}`);
  await server.cli("await", "monitor", "--for=F1");
  server.ssh("attach", "editor", "--read-only");
  await app.row("editor").click();
  await expect(app.button("Who is watching: 1")).toHaveCount(3);
  await app.page.mouse.move(600, 600);
}

const server = await Server.create();
const browser = await chromium.launch(chromiumOptions());
try {
  await server.start();
  await startSessions(server);
  const page = await browser.newPage({ viewport: { width: 1360, height: 720 }, colorScheme: "dark" });
  await arrange(new WorkspacePage(page, server), server);
  await page.screenshot({ path: fileURLToPath(new URL("docs/screenshot.png", repository)) });
} finally {
  await browser.close();
  await server.dispose();
}

// Takes the README's picture of a hub, with real hosts that have joined it.

import { cpSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { chromium, expect } from "@playwright/test";
import { chromiumOptions } from "../test/e2e/browsers.js";
import { Fleet } from "../test/e2e/fleet.js";
import { Server } from "../test/e2e/server.js";
import { WorkspacePage } from "../test/e2e/workspace.js";
import { repository } from "./libraries.js";

const VIMRC = "syntax on\nset number background=dark tabstop=4 nowrap laststatus=2 title titlestring=vim\\ %t\n";

const profile = (name) => String.raw`PS1='\[\e[32m\]${name} \[\e[34m\]\w\[\e[m\] $ '; alias ls='ls --color'`;

async function addHost(fleet, name) {
  const host = await fleet.add(name);
  host.write(".bash_profile", profile(name));
  host.write(".vimrc", VIMRC);
  cpSync(new URL("internal/hub", repository), join(host.home, "panemux/hub"), { recursive: true });
  return host;
}

/** Returns the host that is to go offline. */
async function startSessions(hub, fleet) {
  const [build, gpu, laptop] = await Promise.all(["build", "gpu1", "laptop"].map((name) => addHost(fleet, name)));
  await hub.session("proxy-log", "--", "tail", "-f", "/dev/null");
  await build.session("editor", "--cwd=panemux/hub", "--", "vim", "postbag.go");
  await build.session("release", "--cwd=panemux");
  await gpu.session("train", "--cwd=panemux");
  await gpu.session("monitor", "--", "top");
  await laptop.session("notes", "--", "vim", "notes.md");
  await build.send("release", "read -p 'Publish v0.2? [y/N] '");
  await hub.cli("layout", "gpu1/train", "--beside=build/editor");
  await hub.cli("await", "laptop/notes", "--for=notes.md");
  return laptop;
}

const hub = await Server.create();
const fleet = new Fleet(hub);
const browser = await chromium.launch(chromiumOptions());
try {
  await hub.start();
  const laptop = await startSessions(hub, fleet);
  const page = await browser.newPage({ viewport: { width: 1360, height: 600 }, colorScheme: "dark" });
  const app = new WorkspacePage(page, hub);
  await app.open("gpu1/train");
  await expect(app.group("laptop").locator(".path")).toHaveText("~", { timeout: 30_000 });
  laptop.goAway();
  await app.run("ls hub; wc -l hub/*/*.go");
  await hub.cli("await", "gpu1/train", "--for=total");
  await expect(app.group("laptop")).toContainText("offline since", { timeout: 30_000 });
  await expect(app.group("build")).toContainText("Publish", { timeout: 30_000 });
  await page.screenshot({ path: fileURLToPath(new URL("docs/hosts.png", repository)) });
} finally {
  await browser.close();
  await fleet.dispose();
  await hub.dispose();
}

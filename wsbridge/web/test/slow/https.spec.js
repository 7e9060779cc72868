import { readFileSync } from "node:fs";
import { expect, test } from "../e2e/fixtures.js";
import { freePort } from "../e2e/ports.js";
import { startNginx } from "./nginx.js";

test.use({ ignoreHTTPSErrors: true });

test("the main flows work behind nginx with HTTPS @firefox", async ({ app, newTab, page, context, server }) => {
  const port = await freePort();
  const site = `https://127.0.0.1:${port}/terminals/`;
  const flags = ["--base-path=/terminals", `--public-url=${site}`, "--trusted-proxy=127.0.0.1"];
  await server.kill("SIGTERM");
  await server.start(...flags);
  const stopNginx = await startNginx(server, port);
  try {
    await app.open(await server.session("one"), site);
    expect(await context.cookies()).toMatchObject([{ secure: true, httpOnly: true, path: "/terminals" }]);
    await app.shortcut("D");
    await app.run("kept=yes; echo split-$?");
    await expect(app.screen).toContainText("split-0");

    await server.kill("SIGKILL");
    await expect(app.banner).toBeVisible();
    await server.start(...flags);
    await app.live();
    await page.reload();
    await app.live();
    await app.run("echo kept-$kept");
    await expect(app.screen).toContainText("kept-yes");

    const content = "0123456789".repeat(300_000); // over nginx's default limit
    await app.transfer("drop", { files: { large: content } });
    await expect(app.screen).toContainText("large'");
    expect(server.read("large") === content).toBe(true);
    await app.button("Files").click();
    const [download] = await Promise.all([
      page.waitForEvent("download"),
      page.getByRole("link", { name: "large" }).click(),
    ]);
    expect(readFileSync(await download.path(), "utf8") === content).toBe(true);

    const [guest, second] = [await newTab(), await newTab()];
    await guest.page.goto((await server.json("share", "one")).url);
    await expect(guest.pane).toContainText("read-only");
    await second.page.goto(site);
    await second.live();
    await second.command("log out");
    await expect(page.getByLabel("Access token")).toBeVisible();
    await server.send("one", "echo still-$?");
    await expect(guest.screen).toContainText("still-0");
  } finally {
    await stopNginx();
  }
});

import { join } from "node:path";
import { PLAIN_HOST } from "../e2e/browsers.js";
import { expect, test } from "../e2e/fixtures.js";

/** Pastes with the browser's own key, which needs no permission. */
async function expectToPaste(app, text) {
  await app.shortcut("V");
  await expect(app.screen).toContainText(`$ ${text}`);
  await app.page.keyboard.press("Control+U");
}

test("copying works on plain HTTP @firefox", async ({ app, page, server }) => {
  const site = `http://${PLAIN_HOST}:${server.httpPort}/`;
  await server.kill("SIGTERM");
  await server.start(`--public-url=${site}`);
  const id = await server.session("one");
  await app.open(id, site);
  expect(await page.evaluate(() => [isSecureContext, "clipboard" in navigator])).toEqual([false, false]);
  await app.run("clear; echo chosen");
  await expect(app.lines.first()).toHaveText("chosen");
  const { x, y } = await app.lines.first().boundingBox();
  await page.mouse.move(x + 1, y + 4);
  await page.mouse.down();
  await page.mouse.move(x + 200, y + 4, { steps: 3 });
  await page.mouse.up();
  await expect(app.toasts).toHaveText("Copied");
  await expectToPaste(app, "chosen");

  await app.command("ssh command");
  await app.button("Copy Link").click();
  await expect(app.button("Copy Link")).toHaveText("Copied");
  await page.keyboard.press("Escape");
  await expectToPaste(app, `${site}s/${id}`);
});

test("a program's copy long after the last key arrives, or is offered @firefox", async ({
  app,
  page,
  context,
  server,
  browserName,
}) => {
  if (browserName === "chromium") await context.grantPermissions(["clipboard-read", "clipboard-write"]);
  await app.start("one");
  // Asking the page anything counts as a key, so the wait is on the server's side.
  await server.cli("run", "one", "--", `sleep 7; printf '\\e]52;c;${btoa("yanked")}\\a'; sleep 1`);
  if (browserName === "firefox") await app.button("Copy", app.toasts).click();
  await page.keyboard.press("Control+L");
  await expectToPaste(app, "yanked");
});

test("a file and a folder are dropped from the disk", async ({ app, page, server }) => {
  const sources = { "from/note.txt": "note", "from/tree/deep/leaf": "leaf" };
  for (let i = 0; i < 120; i++) sources[`from/tree/many${i}`] = `${i}`; // a folder is read 100 entries at a time
  for (const [path, content] of Object.entries(sources)) server.write(path, content);
  await app.start("one");
  const browser = await page.context().newCDPSession(page);
  const files = ["note.txt", "tree"].map((name) => join(server.home, "from", name));
  for (const type of ["dragEnter", "dragOver", "drop"]) {
    await browser.send("Input.dispatchDragEvent", {
      type,
      x: 600,
      y: 300,
      data: { items: [], files, dragOperationsMask: 1 },
    });
  }
  await expect(app.screen).toContainText(`'${server.home}/note.txt' '${server.home}/tree'`);
  for (const [path, content] of Object.entries(sources)) expect(server.read(path.replace("from/", ""))).toBe(content);
});

// The main flows in one pass, for browsers that the quick tests leave out.

import { expect, test } from "../e2e/fixtures.js";

test("logging in, vim, history, Find, splits and a restart @firefox", async ({ app, page, server }) => {
  await page.goto(server.url);
  await page.getByLabel("Access token").click();
  await page.keyboard.type(`${server.token}\n`);
  await app.prompt();
  await app.run("vim -u NONE note");
  await expect(app.screen).toContainText('"note"');
  await page.keyboard.type("iwritten");
  await page.keyboard.press("Escape");
  await page.keyboard.type(":wq\n");
  await app.prompt();
  expect(server.read("note")).toBe("written\n");

  await app.run("clear; echo need''le; seq 300");
  await expect(app.screen).toContainText("300$");
  await app.shortcut("F");
  await page.keyboard.type("needle");
  await expect(page.getByRole("search").getByRole("status")).toHaveText("1 of 1");
  await expect(app.screen).toContainText("needle");
  await page.keyboard.press("Escape");
  await app.button("Back to live").click();

  await app.shortcut("S");
  await app.run("seq 500 | LESS= less; exit 3");
  await expect(app.lines.first()).toHaveText("1");
  await app.fits();
  await app.pane.hover();
  await page.mouse.wheel(0, 120);
  await expect(app.lines.first()).toHaveText("4");
  await page.keyboard.type("q");
  await app.button("Restart").click();
  await app.run("echo again-$?");
  await expect(app.screen).toContainText("again-0");

  await app.command("share");
  await app.button("Create link").click();
  await expect(app.dialog.getByRole("listitem")).toContainText("Can watch until");
});

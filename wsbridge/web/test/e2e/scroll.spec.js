import { expect, test } from "./fixtures.js";

/** Drags from the start of one line of the screen to a point, and waits for `until` before letting go. */
async function drag(app, line, to, until = () => {}) {
  const { x, y, height } = await app.lines.nth(line).boundingBox();
  await app.page.mouse.move(x + 1, y + height / 2);
  await app.page.mouse.down();
  await app.page.mouse.move(x + to.x, y + height / 2 + to.y, { steps: 3 });
  await until();
  await app.page.mouse.up();
}

test("scrolling up holds this viewer's place, and not the program", async ({ app, page, server }) => {
  await app.start("one");
  await app.run("seq 300");
  await expect(app.screen).toContainText("299");
  await app.pane.hover();
  await page.mouse.wheel(0, -500);
  await expect(app.button("Back to live")).toBeVisible();
  const top = await app.lines.first().textContent();

  await server.cli("run", "one", "--", "seq 1000 1500; printf '\\e]2;finished\\a'");
  await expect(app.pane.locator("header")).toContainText("finished");
  await app.command("view as text");
  await expect(app.dialog).toContainText("1499");
  await page.keyboard.press("Escape");
  await expect(app.lines.first()).toHaveText(top);

  await app.button("Back to live").click();
  await expect(app.screen).toContainText("1499");
  await expect(app.button("Back to live")).toBeHidden();
});

test("a drag past the top edge scrolls, and copies on release", async ({ app, context }) => {
  await context.grantPermissions(["clipboard-read", "clipboard-write"]);
  await app.start("one");
  await app.run("clear; seq 100");
  await expect(app.screen).toContainText("99100$");
  const last = Number(await app.lines.nth(1).textContent()) - 1;
  await drag(app, 1, { x: 0, y: -55 }, () => expect(app.lines.first()).toHaveText("1"));
  await expect(app.toasts).toHaveText("Copied");
  expect((await app.clipboard()).trim().split("\n")).toEqual(Array.from({ length: last }, (_, i) => `${i + 1}`));
});

test("without the Clipboard API the selection stays, and the page says why", async ({ app, page }) => {
  await page.addInitScript(() => delete Navigator.prototype.clipboard);
  await app.start("one");
  await app.run("clear; echo chosen");
  await expect(app.lines.first()).toHaveText("chosen");
  await drag(app, 0, { x: 200, y: 0 });
  await expect(app.toasts).toContainText(/Not copied: .* HTTPS or localhost/);

  await app.shortcut("C");
  await app.shortcut("V");
  await expect(app.lines.nth(1)).toHaveText("$ chosen");
});

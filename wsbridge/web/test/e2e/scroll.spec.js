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

  await server.cli("run", "one", "--", "seq 1000 1500");
  // Nothing in view says when the terminal has that, and the text is as of its opening.
  await expect(async () => {
    await app.command("view as text");
    const text = await app.dialog.locator("pre").textContent();
    await page.keyboard.press("Escape");
    expect(text).toContain("1499");
  }).toPass();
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

test("without the Clipboard API a drag still copies", async ({ app, page }) => {
  await page.addInitScript(() => delete Navigator.prototype.clipboard);
  await app.start("one");
  await app.run("clear; echo chosen");
  await expect(app.screen).toHaveText("chosen$");
  await drag(app, 0, { x: 200, y: 0 });
  await expect(app.toasts).toHaveText("Copied");
  await app.shortcut("V");
  await expect(app.lines.nth(1)).toHaveText("$ chosen");
});

test("a program's copy that the browser refuses is offered as a button", async ({ app, page, context }) => {
  await context.grantPermissions(["clipboard-read", "clipboard-write"]);
  await app.start("one");
  await page.evaluate(() => {
    navigator.clipboard.writeText = () => {
      delete navigator.clipboard.writeText;
      return Promise.reject(new DOMException("", "NotAllowedError"));
    };
  });
  await app.run(`printf '\\e]52;c;${btoa("yanked")}\\a'`);
  await app.button("Copy", app.toasts).click();
  await expect.poll(() => app.clipboard()).toBe("yanked");
});

test("Find keeps up with output, and leaves the selection alone", async ({ app, page, context, server }) => {
  await context.grantPermissions(["clipboard-read", "clipboard-write"]);
  await app.start("one");
  await app.run(
    "clear; echo top-line; while sleep 0.05; do [ -s say ] && mv say said && cat said; printf '.\\b'; done",
  );
  await app.shortcut("F");
  await page.keyboard.type("needle");
  const tally = page.getByRole("search").getByRole("status");
  await expect(tally).toHaveText("No results");
  server.write("say", "a needle\n");
  await expect(tally).toHaveText("1 of 1");
  await drag(app, 0, { x: 200, y: 0 }, async () => {
    server.write("say", "another needle\n");
    await expect(tally).toHaveText("1 of 2");
  });
  await expect.poll(() => app.clipboard()).toBe("top-line");
});

test("the reader's place outlasts a split and a new text size @slow", async ({ app, page, server }) => {
  await app.start("one");
  await app.run(`clear; seq -f 'line%g ${"x".repeat(70)}' 400`);
  await expect(app.screen).toContainText("line400");
  for (let i = 0; i < 4; i++) await page.keyboard.press("Shift+PageUp");
  await expect(app.screen).not.toContainText("line290");
  const top = app.paneOf("one").locator(".xterm-rows > div").first();
  const [place] = (await top.textContent()).match(/^line\d+ /);
  for (const key of ["Period", "Comma", "D", "Period"]) {
    const { cols } = await server.info("one");
    await app.shortcut(key);
    await expect.poll(async () => (await server.info("one")).cols).not.toBe(cols);
    await server.cli("run", "one", "--", `printf '\\e]2;${key}${cols}\\a'`);
    await expect(app.paneOf("one").locator("header")).toContainText(`${key}${cols}`);
    await expect(top).toContainText(place);
  }
});

test("a pane has a least width, and narrowing it drops no history", async ({ app, page, server }) => {
  await app.start("one");
  await app.run(`clear; seq -f 'line%g ${"x".repeat(70)}' 4000`);
  await expect(app.screen).toContainText("line4000");
  await app.shortcut("D");
  await app.live();
  const { x, y } = await page.getByRole("separator").boundingBox();
  await page.mouse.move(x, y + 100);
  await page.mouse.down();
  await page.mouse.move(0, y + 100);
  await page.mouse.up();
  await expect.poll(async () => (await server.info("one")).cols).toBe(20);
  await app.paneOf("one").click();
  await app.fits();
  await app.command("view as text");
  expect((await app.dialog.locator("pre").textContent()).match(/^line\d+ x{70}$/gm)).toHaveLength(4000);
});

test("a notch of the wheel moves a pager three lines", async ({ app, page }) => {
  await app.start("one");
  await app.run("seq 500 | LESS= less");
  await expect(app.lines.first()).toHaveText("1");
  await app.pane.hover();
  await page.mouse.wheel(0, 120);
  await expect(app.lines.first()).toHaveText("4");
});

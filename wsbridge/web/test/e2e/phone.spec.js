import { expect, phone, test } from "./fixtures.js";

test.use(phone);

/** Moves real touch points from each `[x, y]` of `from` to that of `to`. */
async function swipe(page, from, to) {
  const browser = await page.context().newCDPSession(page);
  const at = (part) => from.map(([x, y], id) => ({ id, x: x + (to[id][0] - x) * part, y: y + (to[id][1] - y) * part }));
  // The times are given, so that it is a flick however busy the machine is.
  const began = Date.now() / 1000 - 0.1;
  const touch = (type, part, touchPoints = at(part)) =>
    browser.send("Input.dispatchTouchEvent", { type, touchPoints, timestamp: began + part * 0.064 });
  await touch("touchStart", 0);
  for (const part of [0.25, 0.5, 0.75, 1]) await touch("touchMove", part);
  await touch("touchEnd", 1.1, []);
}

test("the terminal owns the viewport, and the keyboard comes only when asked", async ({ app, page, server }) => {
  await app.start("one");
  const box = await app.pane.boundingBox();
  expect([box.width, box.height > 600]).toEqual([390, true]);
  await app.fits();
  const input = app.pane.locator("textarea");
  await expect(input).toHaveAttribute("inputmode", "none");
  await app.button("Keyboard").tap();
  await expect(input).toHaveAttribute("inputmode", "text");
  await app.button("Tab").tap();
  await expect(input).toBeFocused();

  const { rows } = await server.info("one");
  await page.setViewportSize({ width: 390, height: 420 });
  await expect.poll(async () => (await server.info("one")).rows).toBeLessThan(rows);
  await expect(app.button("Esc")).toBeInViewport();
  await page.setViewportSize(phone.viewport);
  await expect(input).toHaveAttribute("inputmode", "none");
});

test("the toolbar's keys follow the program's modes", async ({ app, page, context }) => {
  await context.grantPermissions(["clipboard-read", "clipboard-write"]);
  await app.start("one");
  await app.echoKeys("\\e[?1h\\e[?2004h");
  for (const key of ["Esc", "Up", "Ctrl", "Left", "Interrupt", "Ctrl"]) await app.button(key).tap();
  await page.keyboard.insertText("a");
  await page.keyboard.insertText("a");
  await page.evaluate(() => navigator.clipboard.writeText("p"));
  await app.button("Paste").tap();
  await expect(app.screen).toHaveText("keys:^[^[OA^[[1;5D^C^Aa^[[200~p^[[201~");

  await app.button("Right").dispatchEvent("pointerdown");
  await expect(app.screen).toContainText("^[OC^[OC^[OC");
});

test("the compose box sends its final text once", async ({ app, page }) => {
  await app.start("one");
  await app.echoKeys("\\e[?2004h");
  await app.button("Compose").tap();
  const browser = await page.context().newCDPSession(page);
  await browser.send("Input.imeSetComposition", { text: "helo", selectionStart: 4, selectionEnd: 4 });
  await browser.send("Input.insertText", { text: "hello" });
  await app.button("Send").tap();
  await expect(app.screen).toHaveText("keys:^[[200~hello^[[201~^M");
  await expect(page.getByLabel("Text to send")).toHaveValue("");
});

test("a finger scrolls history or a full-screen program, and two zoom", async ({ app, page }) => {
  await app.start("one");
  await app.run("seq 2000");
  await expect(app.screen).toContainText("2000$");
  await swipe(page, [[200, 200]], [[200, 500]]);
  await expect(app.screen).not.toContainText("2000$");
  await app.button("Back to live").tap();
  await expect(app.screen).toContainText("2000$");

  await app.echoKeys("\\e[?1049h\\e[?1000h\\e[?1006h");
  await swipe(page, [[100, 400]], [[100, 340]]);
  await expect(app.screen).toContainText(/\^\[\[<65;13;\d+M/);

  await swipe(
    page,
    [
      [150, 300],
      [250, 300],
    ],
    [
      [125, 300],
      [275, 300],
    ],
  );
  await expect(app.screen).toHaveCSS("font-size", "18px");
});

test("the view picker and the drawer switch between mounted panes", async ({ app, page, server }) => {
  await server.session("two");
  await app.start("one");
  await app.run("echo main-$((6*7))");
  await app.button("Paired").tap();
  await expect(app.button("Paired")).toHaveAttribute("aria-pressed", "true");
  await app.run("echo paired-$((6*7))");
  await expect(app.screen).toContainText("paired-42");
  await expect(app.panes).toHaveCount(1);
  await app.button("Files").tap();
  await expect(page.getByRole("link", { name: ".bash_profile" })).toBeVisible();
  await app.button("Main").tap();
  await expect(app.screen).toContainText("main-42");

  await app.button("Sessions").tap();
  await app.row("two").tap();
  await app.live("two");
  await expect(app.dialog).toHaveCount(0);
  await expect(page.locator(".xterm")).toHaveCount(3);
});

test("a read-only guest has no keys, and pans a large session", async ({ app, page, server }) => {
  await server.session("wide", "--size=200x40");
  await page.goto((await server.json("share", "wide")).url);
  await app.prompt();
  await expect(page.getByRole("button", { name: /Keyboard|Esc|Sessions|Paired|Files/ })).toHaveCount(0);
  await swipe(page, [[300, 300]], [[100, 300]]);
  await expect.poll(async () => (await app.screen.boundingBox()).x).toBeLessThan(-100);
  expect(await server.info("wide")).toMatchObject({ cols: 200, rows: 40 });
});

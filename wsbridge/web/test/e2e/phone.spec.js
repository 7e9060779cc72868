import { expect, phone, test } from "./fixtures.js";
import { doubleTap, fingers, pinch, swipe } from "./touch.js";

test.use(phone);

test("the terminal owns the viewport, and the keyboard comes only when asked", async ({ app, page, server }) => {
  await app.start("one");
  const box = await app.pane.boundingBox();
  expect([box.width, box.height > 570]).toEqual([390, true]);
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
  for (const key of ["Esc", "Up", "Ctrl", "Left", "^C, interrupt", "Ctrl"]) await app.button(key).tap();
  await page.keyboard.insertText("a");
  await page.keyboard.insertText("a");
  await page.evaluate(() => navigator.clipboard.writeText("p"));
  await app.button("Paste").tap();
  await expect(app.screen).toHaveText("keys:^[^[OA^[[1;5D^C^Aa^[[200~p^[[201~");

  await app.button("Right").dispatchEvent("pointerdown");
  await expect(app.screen).toContainText("^[OC^[OC^[OC");
});

test("the compose box sends its final text once: one line as keys, and more as a paste", async ({ app, page }) => {
  await app.start("one");
  await app.echoKeys("\\e[?2004h");
  await app.button("Compose").tap();
  const browser = await page.context().newCDPSession(page);
  await browser.send("Input.imeSetComposition", { text: "helo", selectionStart: 4, selectionEnd: 4 });
  await browser.send("Input.insertText", { text: "hello" });
  await app.button("Send").tap();
  await expect(app.screen).toHaveText("keys:hello^M");
  const box = page.getByLabel("Text to send");
  await expect(box).toHaveValue("");
  await box.fill("two\nlines");
  await app.button("Insert").tap();
  await expect(app.screen).toHaveText("keys:hello^M^[[200~two^Mlines^[[201~");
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

  await pinch(page, 1.5);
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

test("looking round a desktop's pager sends nothing, and zooms only the view", async ({ app, other, page, server }) => {
  const show = `stty raw -echo; printf '\\033[?1049hkeys:'; exec cat -v`;
  await server.session("wide", "--", "sh", "-c", show);
  await other.page.setViewportSize({ width: 1600, height: 900 });
  await other.open("wide");
  const { cols, rows } = await server.info("wide");
  await app.open("wide");
  await expect(app.pane).toContainText(`${cols}×${rows}, another viewer’s size`);
  await swipe(page, [[200, 200]], [[210, 450]]);
  await pinch(page, 3);
  await expect(app.screen).toHaveCSS("font-size", "18px");
  await swipe(page, [[330, 400]], [[60, 300]]);
  await expect.poll(async () => (await app.screen.boundingBox()).x).toBeLessThan(-100);
  await swipe(page, [[200, 550]], [[200, 60]]);
  expect(await server.info("wide")).toMatchObject({ cols, rows });

  await app.button("Esc").tap();
  await expect(app.screen).toHaveText("keys:^[");
  await expect(app.screen).toHaveCSS("font-size", "12px");
});

test("at actual size the view follows output, until it is panned away", async ({ app, page, server }) => {
  await server.session("tall", "--size=100x90");
  await page.goto((await server.json("share", "tall")).url);
  await app.button("Actual size").tap();
  await server.send("tall", "seq 80");
  await expect(app.lines.filter({ hasText: /^80$/ })).toBeInViewport();
  await swipe(page, [[200, 200]], [[200, 500]]);
  await server.send("tall", "echo later-$((6*7))");
  const later = app.lines.filter({ hasText: "later-42" });
  await later.waitFor();
  await expect(later).not.toBeInViewport();
  await app.button("Back to live").tap();
  await expect(later).toBeInViewport();
});

test("text far up is copied by a long press, or viewed in place", async ({ app, page, context }) => {
  await context.grantPermissions(["clipboard-read", "clipboard-write"]);
  await app.start("one");
  await app.run("clear; seq -f 'word%g 漢字 end' 2000");
  await expect(app.screen).toContainText("word2000");
  await swipe(page, [[200, 100]], [[200, 550]]);
  await app.button("Tab").tap();
  await page.evaluate(() => new Promise((later) => requestAnimationFrame(() => requestAnimationFrame(later))));
  await expect(app.screen).toContainText("word2000");

  for (let i = 0; i < 5; i++) await page.keyboard.press("Shift+PageUp");
  await expect(app.screen).toContainText("word1770");
  const [first, second] = await Promise.all([0, 1].map((i) => app.lines.nth(i).textContent()));
  const { x, y, height } = await app.lines.first().boundingBox();
  const touch = await fingers(page);
  await touch("touchStart", 0, [[x + 20, y + height / 2]]);
  await expect(app.pane.locator(".xterm-selection div")).not.toHaveCount(0);
  await touch("touchMove", 1, [[x + 75, y + height * 1.5]]);
  await touch("touchEnd", 1.2);
  await expect.poll(() => app.clipboard()).toBe(`${first}\n${second.replace(" end", "")}`);

  await app.button("More actions").tap();
  await page.getByRole("menuitem", { name: "View as text" }).tap();
  const rest = app.dialog.locator("pre > div");
  await expect(rest).toHaveText(new RegExp(`^${first}`));
  const top = async (locator) => (await locator.boundingBox()).y;
  expect(Math.abs((await top(rest)) - (await top(app.dialog.locator("pre"))))).toBeLessThan(12);
});

test("a draft belongs to its session, and outlasts the box, a reload and a dead link", async ({
  app,
  server,
  relay,
}) => {
  const { page } = app;
  const box = page.getByLabel("Text to send");
  const visit = async (name) => {
    await app.button("Sessions").tap();
    await app.row(name).tap();
    await app.live(name);
  };
  await server.session("two");
  await app.open(await server.session("one"), relay.url);
  await app.button("Compose").tap();
  await box.fill("echo draft-$((6*7))");
  await visit("two");
  await expect(box).toHaveValue("");
  await app.button("Compose").tap();
  await visit("one");
  await page.reload();
  await app.live("one");
  await expect(box).toHaveValue("echo draft-$((6*7))");

  relay.down = true;
  relay.cut();
  await expect(app.banner).toBeVisible();
  await app.button("Send").tap();
  await expect(app.toasts).toContainText("stays in the box");
  relay.down = false;
  await app.live("one");
  await box.tap();
  await app.button("Send").tap();
  await expect(app.screen).toContainText("draft-42");
  expect(await server.cli("capture", "two")).not.toContain("draft");
});

test("the toolbar respects an open box", async ({ app, page, context }) => {
  await context.grantPermissions(["clipboard-read", "clipboard-write"]);
  await app.start("one");
  await app.echoKeys("\\e[?2004h");
  await page.evaluate(() => navigator.clipboard.writeText("w"));
  await app.button("Compose").tap();
  await page.keyboard.insertText(":q");
  for (const key of ["Left", "Paste"]) await app.button(key).tap();
  await expect(page.getByLabel("Text to send")).toHaveValue(":wq");
  await app.button("Ctrl").tap();
  await page.keyboard.insertText("r");
  for (const key of ["Esc", "Send"]) await app.button(key).tap();
  await expect(app.screen).toHaveText("keys:^R^[:wq^M");
  await page.keyboard.insertText("ls /us");
  await app.button("Tab").tap();
  await expect(app.screen).toContainText("^Mls /us");
});

test("a double tap is one press, except on a key", async ({ app, page, server }) => {
  await app.start("one");
  await app.echoKeys();
  await app.button("Compose").tap();
  await page.keyboard.insertText("y");
  await doubleTap(app.button("Send"));
  await expect(app.screen).toContainText("y^M");
  await doubleTap(app.button("Esc"));
  await expect(app.screen).toHaveText("keys:y^M^[^[");

  await app.button("Sessions").tap();
  await doubleTap(app.button("New session"));
  await app.prompt();
  await expect(page.locator(".xterm")).toHaveCount(2);
  expect(await server.json("list")).toHaveLength(2);
});

test("Find from the menu takes the keyboard", async ({ app, page }) => {
  await app.start("one");
  await app.button("More actions").tap();
  await page.getByRole("menuitem", { name: "Find" }).tap();
  await page.keyboard.type("word");
  await expect(page.getByRole("textbox", { name: "Find" })).toHaveValue("word");
});

test("Back closes what covers the terminal, and only then leaves", async ({ app, page, server }) => {
  await page.goto(`${server.url}healthz`);
  const id = await app.start("one");
  for (const [button, cover] of [
    ["Sessions", app.dialog],
    ["Files", page.getByRole("complementary")],
  ]) {
    await app.button(button).tap();
    await expect(cover).toBeVisible();
    await page.evaluate(() => history.back());
    await expect(cover).toBeHidden();
    await expect(page).toHaveURL(`${server.url}s/${id}`);
  }
  await app.button("More actions").tap();
  await page.keyboard.press("Escape");
  await page.evaluate(() => history.back());
  await expect(page).toHaveURL(`${server.url}healthz`);
});

test("on its side, the text box takes no rows, and a menu stays on screen", async ({ app, page, server }) => {
  await page.setViewportSize({ width: 720, height: 390 });
  await app.start("one");
  await app.run("seq 50; echo last-$?");
  await expect(app.screen).toContainText("last-0");
  const { rows } = await server.info("one");
  await page.clock.install();
  await app.button("Compose").tap();
  await page.setViewportSize({ width: 720, height: 190 });
  await expect(app.lines.last()).toBeInViewport();
  await page.clock.runFor(1000);
  await page.keyboard.insertText("stty size");
  await app.button("Send").tap();
  await expect(app.screen).toContainText(`stty size${rows} `);

  await app.button("More actions").tap();
  await page.setViewportSize(phone.viewport);
  await expect(app.dialog).toBeInViewport({ ratio: 1 });
});

// Input goes only where it was meant, and once.

import { expect, test } from "./fixtures.js";

test("keys typed while a session starts are for that session", async ({ app, page, server, relay }) => {
  await app.open(await server.session("old"), relay.url);
  const starters = {
    button: () => app.button("New session").click(),
    split: () => app.shortcut("D"),
    async twice() {
      await app.shortcut("S");
      await app.shortcut("D");
    },
    paired: () => app.shortcut("Backquote"),
    async restart() {
      await app.run("exit 1");
      await app.button("Restart").waitFor();
      relay.freeze();
      await app.button("Restart").click();
    },
  };
  for (const [name, start] of Object.entries(starters)) {
    if (name !== "restart") relay.freeze();
    await start();
    await page.keyboard.type(`echo ${name}-$?\n`);
    relay.thaw();
    await expect(app.screen).toContainText(`${name}-0`);
    const screens = await Promise.all((await server.json("list")).map(({ id }) => server.cli("capture", id)));
    expect(screens.filter((screen) => screen.includes(name))).toHaveLength(1);
  }
  expect(await server.cli("capture", "old")).toBe("$");
});

test.describe(() => {
  test.use({ flags: ["--max-sessions=1"] });

  test("keys for a session that cannot start reach no other", async ({ app, page, server, relay }) => {
    await app.open(await server.session("old"), relay.url);
    await app.prompt();
    relay.freeze();
    await app.shortcut("Enter");
    await page.keyboard.type("before");
    relay.thaw();
    await expect(app.toasts).toContainText(/Not sent.*before.*max-sessions/);
    await page.keyboard.type("after");
    await app.pane.click();
    await app.run("echo $((6*7))");
    await expect(app.screen).toHaveText("$ echo $((6*7))42$");
  });
});

test("when someone else closes a session, its neighbour does not get the keys", async ({ app, page, server }) => {
  await app.start("bystander");
  await server.session("doomed");
  await app.row("doomed").click();
  await app.live("doomed");
  await server.cli("close", "doomed");
  await app.live("bystander");
  await page.keyboard.type("stray");
  await app.shortcut("BracketRight");
  await app.run("echo $((6*7))");
  await expect(app.screen).toHaveText("$ echo $((6*7))42$");
});

test("the keyboard reaches the last session, every session, and the dividers", async ({ app, page, server }) => {
  for (const name of ["left", "right", "apart"]) await server.session(name);
  await app.open("left");
  await app.command("right", "Shift+Enter");
  await app.live("right");
  await app.shortcut("BracketRight");
  await app.live("apart");
  await app.command("");
  await app.live("right");
  await app.shortcut("Space");
  await page.keyboard.press("Enter");
  await app.live("apart");
  await app.command("bash a"); // every row has both words, and one name has the second
  await app.live("apart");

  await app.shortcut("BracketLeft");
  await app.live("right");
  await app.shortcut("L");
  await expect(async () => {
    await page.keyboard.press("Tab");
    await expect(page.getByRole("separator")).toBeFocused({ timeout: 1 });
  }).toPass({ intervals: [0], timeout: 30_000 });
});

test("within a split, the switcher returns to the pane used last", async ({ app, server }) => {
  await server.session("left");
  await server.session("middle", "--beside=left");
  await server.session("right", "--beside=middle");
  await app.open("left");
  for (const name of ["right", "middle"]) await app.paneOf(name).click();
  for (const name of ["right", "middle"]) {
    await app.command("");
    await app.live(name);
  }
});

test("a double click is one press", async ({ app, page, server }) => {
  server.write("folder/inside", "text");
  await app.start("one");
  await app.button("Share…").dblclick();
  await app.button("Create link").dblclick({ delay: 50 });
  await expect(app.dialog.getByRole("textbox", { name: "Link" })).toBeVisible();
  await page.keyboard.press("Escape");

  const fetched = [];
  page.on("download", (download) => fetched.push(download.suggestedFilename()));
  await app.button("Files").click();
  await app.button("folder").dblclick({ delay: 50 });
  await page.getByRole("link", { name: "inside" }).dblclick();
  await app.button("Parent directory").click();
  await page.getByRole("link", { name: ".bash_profile" }).click();
  await expect.poll(() => fetched).toEqual(["inside", "bash_profile"]);
  expect(await server.json("shares")).toHaveLength(1);
});

test("the second half of a double click selects nothing in what the first has uncovered", async ({
  app,
  page,
  server,
}) => {
  await server.session("full", "--", "sh", "-c", `yes ${"x".repeat(70)} | head -60; exec cat`);
  await app.open("full");
  await expect(app.screen).toContainText("xxx");
  await page.evaluate(() => {
    window.presses = 0;
    document.querySelector("main").addEventListener("mousedown", () => window.presses++, { capture: true });
  });
  await app.shortcut("G");
  await page.keyboard.type("xxx");
  await app.dialog.getByRole("option").first().dblclick();
  await expect(app.reader.locator("mark.current")).toBeVisible();
  expect(await page.evaluate(() => [window.presses, String(getSelection())])).toEqual([0, ""]);
  await app.reader.locator("mark.current").dblclick();
  await expect(app.toasts).toHaveText("Copied");
});

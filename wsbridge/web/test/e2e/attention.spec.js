// Status, marks, and who is looking.

import { expect, phone, test } from "./fixtures.js";

const ask = (server, name, question) =>
  server.session(name, "--", "bash", "-c", `echo before; read -p '${question} [y/N] '; echo "got $REPLY"; exec cat`);

const marked = (server, name) => expect.poll(async () => (await server.info(name)).attention?.reason ?? null);

/** Notifies until that leaves a mark, since word that the page has turned away may still be on its way. */
const mark = (server, name) =>
  expect(async () => {
    await server.cli("notify", `--id=${name}`, "news");
    expect((await server.info(name)).attention).not.toBeNull();
  }).toPass({ intervals: [50] });

/** Automation keeps every page visible and focused. */
const pretend = (page, { hidden = false, focused = true }) =>
  page.evaluate(
    ([hidden, focused]) => {
      const wasHidden = document.hidden;
      Object.defineProperty(document, "hidden", { value: hidden, configurable: true });
      document.hasFocus = () => focused;
      if (hidden === wasHidden) dispatchEvent(new Event(focused ? "focus" : "blur"));
      else document.dispatchEvent(new Event("visibilitychange"));
    },
    [hidden, focused],
  );

test("marks outlast a reload, lead on by a key, and clear in every tab", async ({ app, page, newTab, server }) => {
  await server.session("failed", "--", "sh", "-c", "exit 3");
  await marked(server, "failed").toBe("exited");
  await ask(server, "asking", "Drop <b>it</b>?");
  await app.start("front");
  await expect(app.row("asking")).toContainText("Drop <b>it</b>? [y/N]");
  await page.reload();
  await expect(page).toHaveTitle("(2) front · panemux");
  await expect(page.locator("link[rel=icon]")).toHaveAttribute("href", `${server.url}app/icon-marked.svg`);
  await expect(app.row("front").getByLabel("idle")).toBeVisible();
  const second = await newTab();
  await second.open("front");

  await app.shortcut("A");
  await app.live("asking");
  await expect(second.page).toHaveTitle("(1) front · panemux");
  await expect(second.row("asking").getByLabel("waiting", { exact: true })).toBeVisible();
  await app.run("y");
  await expect(app.screen).toContainText("got y");
  await app.shortcut("A");
  await expect(app.pane).toHaveAccessibleName("failed");
  await expect(second.page).toHaveTitle("front · panemux");
  await expect(second.page.locator("link[rel=icon]")).toHaveAttribute("href", `${server.url}app/icon.svg`);
  await expect(page).toHaveTitle("failed · panemux");
  await app.shortcut("A");
  await expect(app.toasts).toHaveText("No session needs you");
});

test("only the focused pane of a page in front is looked at", async ({ app, page, server }) => {
  await server.session("right");
  await app.start("left");
  for (const away of [{ hidden: true }, { focused: false }]) {
    await pretend(page, away);
    await mark(server, "left");
    await expect(page).toHaveTitle("(1) left · panemux");
    await pretend(page, {});
    await expect(page).toHaveTitle("left · panemux");
  }
  await server.cli("notify", "--id=left", "seen at once");
  expect((await server.info("left")).attention).toBeNull();

  await app.command("right", "Shift+Enter");
  await app.live("right");
  await mark(server, "left");
  await expect(app.paneOf("left").locator("header")).toContainText("news");
  await server.send("left", "exit 1");
  await marked(server, "left").toBe("exited");
  await app.paneOf("left").getByRole("heading").click();
  await marked(server, "left").toBeNull();
});

test("a page that nobody is at claims no look when it reconnects", async ({ app, page, server, relay }) => {
  await app.open(await server.session("one"), relay.url);
  await page.clock.setFixedTime(Date.now() + 180_000);
  relay.down = true;
  relay.cut();
  await mark(server, "one");
  relay.down = false;
  await expect(page).toHaveTitle("(1) one · panemux");
  await app.live();
  expect((await server.info("one")).attention).not.toBeNull();
  await page.mouse.move(500, 300, { steps: 3 });
  await expect(page).toHaveTitle("one · panemux");
});

test.describe("on a phone", () => {
  test.use(phone);

  test("the first screen is those that need you, and one tap leads to answering", async ({ app, page, server }) => {
    await server.session("built");
    await mark(server, "built");
    await ask(server, "deploy", "Ship it?");
    await marked(server, "deploy").toBe("waiting");
    await page.goto(`${server.url}#token=${server.token}`);
    const cards = app.dialog.getByRole("listitem");
    await expect(cards).toHaveText([/^deploy.*before\nShip it\? \[y\/N\]$/s, /^built.*news/s]);
    expect((await server.json("list")).flatMap(({ viewers }) => viewers)).toEqual([]);

    await cards.first().tap();
    await app.live("deploy");
    const keys = app.pane.locator("textarea");
    await expect(keys).toBeFocused();
    await expect(keys).toHaveAttribute("inputmode", "text");
    await app.run("y");
    await expect(app.screen).toContainText("got y");

    // The list covers the session, so that is not looked at.
    await app.button("1 session needs you").tap();
    await mark(server, "deploy");
    await expect(cards).toHaveText([/^built/, /^deploy.*got y/s]);
    await app.button("Mark built as seen").tap();
    await expect(cards).toHaveCount(1);
    await page.goBack();
    await expect(page).toHaveTitle("deploy · panemux");

    await mark(server, "built");
    await page.goto(server.url);
    await app.button("Close dialog").tap();
    await app.live("deploy");
  });
});

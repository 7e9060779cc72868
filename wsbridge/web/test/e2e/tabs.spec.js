// Several tabs of one browser.

import { expect, test } from "./fixtures.js";

test("logging out cuts off every tab, and no other browser", async ({ app, newTab, other, context, server }) => {
  await app.start("one");
  const second = await newTab();
  await second.open("one");
  const cookies = await context.cookies();
  await other.open("one");
  await second.command("log out");
  for (const { page } of [second, app]) await expect(page.getByLabel("Access token")).toBeVisible();
  await expect(app.panes).toHaveCount(0);
  await expect.poll(async () => (await server.info("one")).viewers).toHaveLength(1);
  await other.run("echo $((6*7))");
  await expect(other.screen).toContainText("42");

  await context.addCookies(cookies);
  expect((await context.request.get(`${server.url}login`)).status()).toBe(401);
  await app.page.getByLabel("Access token").fill(server.token);
  await app.button("Log in").click();
  await expect(app.screen).toContainText("42");
});

test("each guest's link stays with its tab, beside an owner's login @slow", async ({ app, newTab, page, server }) => {
  await app.start("own");
  const guests = [];
  for (const name of ["first", "second"]) {
    await server.session(name);
    const guest = await newTab();
    await guest.page.goto((await server.json("share", name, "--write")).url);
    await guest.live(name);
    guests.push(guest);
  }
  await guests[0].page.reload();
  await guests[0].live("first");
  await expect(guests[0].page.getByRole("navigation")).toHaveCount(0);
  await guests[0].run("echo $((6*7))");
  await expect.poll(() => server.cli("capture", "first")).toContain("42");

  await guests[1].command("log out");
  await expect(guests[1].row("own")).toBeVisible();
  await page.reload();
  await expect(app.row("second")).toBeVisible();
});

test("a restart in one tab keeps the session's place, and the keyboard, in another @slow", async ({
  app,
  newTab,
  server,
}) => {
  for (const name of ["first", "middle", "last"]) await server.session(name);
  await app.open("last");
  await app.command("middle", "Shift+Enter");
  await app.run("exit 1");
  const second = await newTab();
  await second.page.goto(app.page.url());
  await second.button("Restart").click();
  await app.live("middle");
  await app.run("echo $((6*7))");
  await expect(second.screen).toContainText("42");
  for (const tab of [app, second]) {
    await expect(tab.panes).toHaveCount(2);
    await expect(tab.page.locator(".session .name")).toHaveText(["first", "middle", "last"]);
  }
  expect((await server.json("list")).map(({ name }) => name)).toEqual(["first", "middle", "last"]);
});

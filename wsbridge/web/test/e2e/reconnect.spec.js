import { expect, phone, test } from "./fixtures.js";

for (const [device, options] of Object.entries({ desktop: {}, phone })) {
  test.describe(device, () => {
    test.use(options);

    test("the page outlives a server that is killed and restarted", async ({ app, page, server }) => {
      await app.start("one");
      await app.run("kept=yes; clear; echo before; until [ -e go ]; do sleep 0.1; done; echo during");
      await expect(app.screen).toHaveText("before");
      await server.kill("SIGKILL");
      await expect(app.banner).toContainText(/Reconnecting.*1006/);
      await page.keyboard.type("x");
      await expect(app.pane.getByRole("alert")).toContainText(/Not sent yet\s*x/);
      await app.button("Discard").click();

      server.write("go", "");
      await server.start();
      await expect(app.banner).toBeHidden();
      await expect(app.screen).toHaveText("beforeduring$");
      await app.run("echo kept-$kept");
      await expect(app.screen).toContainText("kept-yes");
    });

    test("a dead pane shows its last screen and its status, and can be restarted", async ({ app, page, server }) => {
      await app.start("one");
      await app.run("echo last-$((6*7)); exit 3");
      for (const reload of [false, true]) {
        if (reload) await page.reload();
        await expect(app.pane.getByRole("alert")).toContainText("exited with status 3");
        await expect(app.screen).toContainText("last-42");
      }
      await page.keyboard.type("x");
      await expect(app.toasts).toContainText("the program has exited");
      await app.button("Restart").click();
      await app.live("one");
      await app.prompt();
      expect(await server.json("list")).toMatchObject([{ name: "one", state: "running" }]);
    });
  });
}

test("the banner gives the server's reason for leaving", async ({ app, server }) => {
  await app.start("one");
  await server.kill("SIGTERM");
  await expect(app.banner).toContainText("1001 server shutdown");
  await server.start();
  await app.live();
});

test("a returning network is tried at once, and output resumes where it stopped", async ({ app, server, relay }) => {
  const { page } = app;
  await app.open(await server.session("one"), relay.url);
  await app.run("clear; seq 100");
  await expect(app.screen).toContainText("99100$");
  // With its timers stopped, the page can reconnect only because it is told of the network.
  await page.clock.install();
  await page.clock.pauseAt(Date.now() + 8000); // it refuses a time that has passed
  relay.cut();
  await expect(app.banner).toBeVisible();
  await server.cli("send", "one", "seq 101 200", "--enter", "--await=199");
  await page.evaluate(() => dispatchEvent(new Event("online")));
  await expect(app.banner).toBeHidden();
  await page.clock.resume();

  await expect(app.screen).toContainText("199200$");
  await app.command("view as text");
  const numbers = (await app.dialog.locator("pre").textContent()).match(/^\d+$/gm);
  expect(numbers).toEqual(Array.from({ length: 200 }, (_, i) => `${i + 1}`));
});

test("a half-open socket is noticed when the tab returns", async ({ app, page, server, relay }) => {
  await app.open(await server.session("one"), relay.url);
  await app.prompt();
  relay.freeze();
  await page.keyboard.type("lost");
  await page.evaluate(() => document.dispatchEvent(new Event("visibilitychange")));
  await expect(app.pane.getByRole("alert")).toContainText(/May not have arrived\s*lost/);
  await app.live();
  await app.run("echo $((6*7))");
  await expect(app.screen).toContainText("$ echo $((6*7))42$");
  await app.button("Type it").click();
  await expect(app.screen).toContainText("42$ lost");
});

test("keys typed in a short outage are sent, and in a long one offered back", async ({ app, page, server, relay }) => {
  await app.open(await server.session("one"), relay.url);
  await app.prompt();
  const start = Date.now();
  await page.clock.setFixedTime(start);
  for (const [word, seconds] of [
    ["short", 3],
    ["long", 60],
  ]) {
    relay.down = true;
    relay.cut();
    await expect(app.banner).toBeVisible();
    await app.run(`echo ${word}-$?`);
    await page.clock.setFixedTime(start + seconds * 1000);
    relay.down = false;
    await app.live();
    await expect(app.screen).toContainText("short-0");
  }
  await expect(app.pane.getByRole("alert")).toContainText(/Not sent\s*echo long-\$\?⏎/);
  expect(await server.cli("capture", "one")).not.toContain("long");
  await app.button("Type it").click();
  await expect(app.screen).toContainText("long-0");
});

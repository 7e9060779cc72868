// Layouts are the server's, and the same at every door.

import { expect, phone, test } from "./fixtures.js";

const PREFIX = "\x1c";
const HALVES = { left: "0,0 50x100", right: "50,0 50x100" };

async function startHalves(server) {
  return [await server.session("left"), await server.session("right", "--beside=left")];
}

test("the command line's splits show at once, take no keys, and outlast the server", async ({ app, server }) => {
  await app.start("left");
  await server.session("right", "--beside=left");
  await app.shows(HALVES);
  await server.session("under", "--below=right");
  await app.shows({ left: "0,0 50x100", right: "50,0 50x50", under: "50,50 50x50" });
  await app.run("echo $((6*7))");
  await expect(app.paneOf("left")).toContainText("42");

  await server.kill("SIGKILL");
  await expect(app.banner).toBeVisible();
  await app.page.getByRole("separator").first().press("ArrowLeft");
  await expect(app.toasts).toContainText("Not connected");
  await app.shows({ left: "0,0 50x100", right: "50,0 50x50", under: "50,50 50x50" });
  await server.start();
  await server.cli("layout", "under", "--alone");
  await app.shows(HALVES);
});

test("a split made in an ssh console shows in the page, and the reverse @firefox", async ({ app, server }) => {
  await server.session("sidekick");
  await app.start("left");
  const ssh = server.ssh("attach", "left");
  await expect.poll(() => ssh.output).toContain("$");
  ssh.stdin.write(`${PREFIX}%echo ssh-$((6*7))\r`);
  await app.shows({ left: "0,0 50x100", unnamed: "50,0 50x100" });
  await expect(app.panes.last()).toContainText("ssh-42");

  await app.command("sidekick", "Shift+Enter");
  await app.run("echo $((111111*7))");
  await expect.poll(() => ssh.output).toContain("777777");
  expect(await server.layout("left")).toBe("row(25 left, 25 sidekick, 50 unnamed)");
  await app.command("remove from split");
  await app.shortcut("S");
  await app.run("echo $((111111*8))");
  await expect.poll(() => ssh.output).toContain("888888");
  expect(await server.layout("left")).toBe("row(33 column(50 left, 50 unnamed), 67 unnamed)");
});

test("a divider moved in one browser moves in another @slow", async ({ app, other, page, server }) => {
  await startHalves(server);
  await app.open("left");
  await other.open("right");
  await app.holdDivider(0.6);
  await app.shows({ left: "0,0 60x100", right: "60,0 40x100" });
  await page.mouse.up();
  await other.shows({ left: "0,0 60x100", right: "60,0 40x100" });
  for (let i = 0; i < 8; i++) await other.page.getByRole("separator").press("ArrowLeft");
  for (const each of [app, other]) await each.shows({ left: "0,0 44x100", right: "44,0 56x100" });
  expect(await server.layout("left")).toBe("row(44 left, 56 right)");
});

test("a drag outlasts news of other layouts, and undoes no split of its own @firefox", async ({
  app,
  page,
  server,
}) => {
  await startHalves(server);
  await server.session("apart");
  await app.open("left");
  await app.holdDivider(0.6);
  await server.session("elsewhere", "--beside=apart");
  await expect(app.row("elsewhere")).toBeVisible();
  await page.mouse.up();
  await expect.poll(() => server.layout("left")).toBe("row(60 left, 40 right)");

  await app.holdDivider(0.4);
  await server.session("under", "--below=right");
  await expect(app.panes).toHaveCount(3);
  await page.mouse.up();
  await page.getByRole("separator").first().press("ArrowRight");
  await expect.poll(() => server.layout("left")).toBe("row(62 left, 38 column(50 right, 50 under))");
});

test("a pane that fails stays, and one that succeeds hands on its room and the keyboard @slow", async ({
  app,
  server,
}) => {
  await startHalves(server);
  await app.open("right");
  // News of the layout and of the two sessions comes in a different order each time.
  for (let round = 0; round < 8; round++) {
    await app.run("exit 3");
    await app.button("Restart").waitFor();
    await app.shows(HALVES);
    await server.cli("respawn", "right");
    await app.live("right");
    await app.shows(HALVES);
  }

  await app.run("exit");
  await app.shows({ left: "0,0 100x100" });
  await app.run("echo $((6*7))");
  await expect(app.screen).toContainText("42");
});

test("the rest of a line is not for the neighbour of a pane that ends", async ({ app, page, server }) => {
  await server.session("left");
  await server.session("right", "--beside=left", "--", "sh", "-c", "stty raw; echo ready; head -c 3");
  await app.open("right");
  await expect(app.screen).toContainText("ready");
  await page.keyboard.type("str");
  await app.shows({ left: "0,0 100x100" });
  await page.keyboard.type("ay");
  await app.pane.click();
  await app.run("echo $((6*7))");
  await expect(app.screen).toHaveText("$ echo $((6*7))42$");
});

test("a guest of one pane is told nothing of its neighbours", async ({ app, page, server }) => {
  let heard = "";
  page.on("websocket", (socket) =>
    socket.on("framereceived", ({ payload }) => {
      heard += payload;
    }),
  );
  await server.session("lent");
  const secrets = ["private", await server.session("private-1", "--beside=lent")];
  await page.goto((await server.json("share", "lent", "--write")).url);
  await app.prompt();
  secrets.push(await server.session("private-2", "--below=lent"));
  await server.cli("modify", "lent", "--name=renamed");
  await app.shows({ renamed: "0,0 100x100" });
  expect(heard).toContain('"layouts":[]');
  for (const secret of [...secrets, '"split"']) expect(heard).not.toContain(secret);
});

test("a watcher follows a layout, and cannot change it", async ({ app, page, server }) => {
  await startHalves(server);
  await server.session("apart");
  const { token } = await server.json("token", "add", "viewer", "--role=watcher");
  await page.goto(`${server.url}s/left#token=${token}`);
  await app.shows(HALVES);
  await app.holdDivider(0.7);
  await page.mouse.up();
  await app.shows(HALVES);
  await app.shortcut("K");
  await expect(page.getByRole("option", { name: "Find" })).toBeVisible();
  await expect(page.getByRole("option", { name: /split|side/i })).toHaveCount(0);
  await page.keyboard.press("Escape");
  await app.command("apart", "Shift+Enter");
  await app.shows({ apart: "0,0 100x100" });

  expect(await app.refusalOf("layout", "left", "--alone")).toMatch(/not allowed|may not|permission/i);
  expect(await server.layout("left")).toBe("row(50 left, 50 right)");
  await server.cli("layout", "left", "--below=apart");
  await app.shows({ apart: "0,0 100x50", left: "0,50 100x50" });
});

test.describe(() => {
  test.use(phone);

  test("a phone shows one pane of a layout, and its paired terminal changes none", async ({ app, server }) => {
    await startHalves(server);
    await app.open("right");
    await app.shows({ right: "0,0 100x100" });
    await app.button("Paired").tap();
    await app.live("paired");
    expect(await server.layout("left")).toBe("row(50 left, 50 right)");
    expect((await server.info("left")).viewers).toEqual([]);
  });
});

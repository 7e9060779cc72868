// The page of a hub, with real hosts.

import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { expect, test } from "./fixtures.js";

const downloaded = async (page, action) => {
  const [download] = await Promise.all([page.waitForEvent("download"), action()]);
  return readFileSync(await download.path(), "utf8");
};

test("sessions are grouped by host, started on any, split across them, and found by their address", async ({
  app,
  page,
  server,
  fleet,
  relay,
}) => {
  await app.open(await server.session("here"), relay.url);
  await expect(page.getByRole("navigation").getByRole("group")).toHaveCount(0);
  const gpu = await fleet.add("gpu1");
  await fleet.invite("later");
  await expect(app.group("This hub")).toContainText("here");
  await expect(app.group("later")).toContainText("never joined");

  await app.button("New session on gpu1").click();
  await app.run("echo $HOME");
  await expect(app.screen).toContainText(gpu.home);
  const [{ id }] = await gpu.json("list");
  await expect(page).toHaveURL(`${relay.url}s/gpu1/${id}`);
  await expect(app.group("gpu1").locator(".path")).toHaveText("~");

  // A name that the hub has too, and then one that is markup.
  await app.command("rename");
  await app.dialog.getByRole("textbox").fill("here");
  await page.keyboard.press("Enter");
  await app.live("gpu1/here");
  await expect.poll(async () => (await gpu.info(id)).name).toBe("here");
  const name = "<img src=x onerror=alert(1)>";
  await gpu.cli("modify", id, `--name=${name}`);
  await expect(app.group("gpu1")).toContainText(name);
  await expect(page).toHaveTitle(`gpu1/${name} · panemux`);
  await expect(page.locator(".workspace img")).toHaveCount(0);
  await gpu.cli("modify", id, "--name=train");

  await app.live("gpu1/train");
  await app.shortcut("Backquote");
  await app.live("gpu1/paired");
  await app.run("exit");
  await app.live("gpu1/train");
  await app.command("here", "Shift+Enter");
  const split = { "gpu1/train": "0,0 50x100", here: "50,0 50x100" };
  await app.shows(split);
  await expect.poll(() => server.layout("here")).toBe("row(50 train, 50 here)");
  await page.goto(`${relay.url}s/gpu1/train`);
  await app.live("gpu1/train");
  await app.shows(split);

  await app.shortcut("Enter");
  await expect.poll(() => gpu.json("list")).toHaveLength(3);
  await app.button("New session on a host…").click();
  await expect(app.dialog.getByRole("option")).toHaveText([/This hub/, /gpu1/, /later.*never joined/]);
  await page.keyboard.type("hub\n");
  await expect(app.group("This hub").locator(".session")).toHaveCount(2);
  expect(relay.strays).toEqual([]);

  const { token } = await server.json("token", "add", "limited", "--hosts=gpu*");
  await page.goto(`${relay.url}#token=${token}`);
  await app.live();
  await app.button("New session on a host…").click();
  await expect(app.dialog.getByRole("option")).toHaveText([/gpu1/]);
  await expect(page.locator(".host")).toHaveText([/^gpu1/]);
});

test("a host's files, ports, log and archive are reached, and its session shared, under a base path @slow", async ({
  app,
  page,
  other,
  server,
  fleet,
}) => {
  await server.kill("SIGTERM");
  await server.start("--base-path=/a/b");
  const site = `${server.url}a/b/`;
  const gpu = await fleet.add("gpu1", { site });
  gpu.write("<b>result", "from the host");
  await page.goto(`${site}#token=${server.token}`);
  await page.getByRole("main").getByText("New session").click();
  await page.keyboard.type("gpu\n");
  await app.prompt();
  await expect(app.group("This hub")).toHaveCount(0);

  await page.keyboard.insertText("cat ");
  await app.transfer("drop", { files: { dropped: "to-the-host\n" } });
  await expect(app.screen).toContainText("/dropped");
  await page.keyboard.press("Enter");
  await expect(app.screen).toContainText("to-the-host");
  await app.button("Files").click();
  expect(await downloaded(page, () => page.getByRole("link", { name: "<b>result" }).click())).toBe("from the host");
  await page
    .locator("input[type=file]")
    .setInputFiles({ name: "up", mimeType: "text/plain", buffer: Buffer.from("1") });
  await page.getByRole("link", { name: /^up/ }).waitFor();
  expect([gpu.read("dropped"), gpu.read("up")]).toEqual(["to-the-host\n", "1"]);
  await app.button("Close files").click();
  expect(await downloaded(page, () => app.command("download"))).toContain("to-the-host");

  const web = createServer(({ url }, response) => response.setHeader("Content-Type", "text/html").end(`app at ${url}`));
  await once(web.listen(0, "127.0.0.1").unref(), "listening");
  await app.command("open a port");
  await page.getByRole("spinbutton").fill(String(web.address().port));
  const [tab] = await Promise.all([page.context().waitForEvent("page"), page.keyboard.press("Enter")]);
  await expect(tab.locator("body")).toHaveText("app at /");
  expect(new URL(tab.url()).origin).not.toBe(new URL(site).origin);
  await tab.close();

  const [{ id }] = await server.json("list");
  await other.page.goto((await server.json("share", id)).url);
  await other.live();
  await other.page.reload();
  await expect(other.screen).toContainText("to-the-host");
  expect(await downloaded(other.page, () => other.command("download"))).toContain("to-the-host");

  await server.cli("close", id);
  await page.goto(`${site}s/${id}`);
  await expect(app.reader).toContainText("to-the-host");
});

test("a pane outlasts its host's absence and its hub's restart, and accounts for every key", async ({
  app,
  page,
  server,
  fleet,
}) => {
  const gpu = await fleet.add("gpu1");
  const received = [];
  page.on("websocket", (socket) => socket.on("framereceived", ({ payload }) => received.push(payload)));
  const script = "stty -echo; echo ready; until [ -e go ]; do sleep 0.1; done; seq 5; cat";
  await app.open(`gpu1/${await gpu.session("train", "--", "sh", "-c", script)}`);
  await expect(app.screen).toHaveText("ready");
  const alerts = app.pane.getByRole("alert");

  gpu.goAway();
  await expect(alerts).toContainText(/gpu1 is offline since/);
  await expect(app.group("gpu1")).toContainText(/offline since.*train/);
  await expect(app.screen).toHaveText("ready");
  await app.run("waited");
  await expect(alerts.last()).toContainText(/Not sent yet\s*waited/);
  const [note, keys] = await Promise.all([alerts.first().boundingBox(), alerts.last().boundingBox()]);
  expect(note.y + note.height).toBeLessThanOrEqual(keys.y);
  // Those keys are now too old to be sent unasked.
  await page.clock.setSystemTime(Date.now() + 60_000);
  gpu.write("go", "");
  // A hub saves its hosts' lists a little after they change.
  await expect(() => expect(server.read("../state/hosts.json")).toContain('"train"')).toPass();
  await server.kill("SIGKILL");
  await server.start();
  await gpu.comeBack();
  await expect(app.screen).toHaveText("ready12345");
  await app.button("Type it").click();
  await expect(app.screen).toHaveText("ready12345waited");
  // An echo comes before the word that its keys have arrived.
  await expect.poll(() => Buffer.concat(received).toString()).toContain('"receipt","bytes":7');

  // The hub takes these, and is killed before it can know that the link is dead.
  gpu.link.freeze();
  await app.run("stranded");
  await app.shortcut("G");
  await page.keyboard.type("(");
  await app.button("Regular expression").click();
  await expect(app.dialog.getByRole("alert")).toBeVisible(); // the hub has answered what came after them
  await page.keyboard.press("Escape");
  await server.kill("SIGKILL");
  await server.start();
  await gpu.comeBack();
  await expect(alerts.last()).toHaveText(/May not have arrived\s*stranded/);
  await app.button("Type it").click();
  await expect(app.screen).toHaveText("ready12345waitedstranded");
});

test("search, commands and attention cover every host, and say which they lack", async ({
  app,
  page,
  server,
  fleet,
}) => {
  const [gpu, web] = await Promise.all([fleet.add("gpu1"), fleet.add("web1", { flags: ["--join-role=watcher"] })]);
  await gpu.session("train");
  await gpu.cli("run", "train", "--", "seq -f 'needle %g' 30");
  await web.session("site", "--", "sh", "-c", "echo needle on the web; cat");
  await app.open("web1/site");
  await expect(app.pane).toContainText("read-only");
  await expect(app.button("New session on web1")).toHaveCount(0);

  await gpu.send("train", "read -p 'Proceed? [y/N] '");
  await expect(app.group("gpu1")).toContainText("Proceed?");
  await app.button("1 session needs you").click();
  await app.dialog.getByRole("button", { name: /^gpu1\/train.*needle 30/ }).click();
  await app.live("gpu1/train");
  await expect.poll(async () => (await gpu.info("train")).attention).toBeNull();
  await app.command("list commands");
  await expect(app.dialog.getByRole("option").last()).toContainText("seq -f");
  await page.keyboard.press("Escape");

  await app.shortcut("G");
  await page.keyboard.insertText("needle");
  await expect(app.dialog.getByRole("group", { name: "web1/site" })).toContainText("on the web");
  await expect(app.dialog.locator("output")).toHaveText("21+ lines");
  await app.dialog.getByText("Older matches").click();
  await expect(app.dialog.locator("output")).toHaveText("32 lines");
  web.goAway();
  await expect.poll(async () => (await server.info("site")).offline).toBe(true);
  await page.keyboard.insertText(" 7");
  await expect(app.dialog).toContainText("This search lacks web1 (offline).");
  await app.dialog.getByRole("option", { name: "needle 7" }).click();
  await expect(app.reader).toContainText("needle 7");
});

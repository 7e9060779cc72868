import { createHash } from "node:crypto";
import { expect, test } from "./fixtures.js";

test.describe(() => {
  test.use({ webgl: true });

  test("WebGL draws the terminal until its context is lost", async ({ app, server }) => {
    await app.open(await server.session("one"));
    await app.run("echo $((6*7))");
    await expect(app.screen).toHaveCount(0);
    await app.pane.locator(".xterm-screen > canvas:not([class])").evaluate((canvas) => {
      canvas.getContext("webgl2").getExtension("WEBGL_lose_context").loseContext();
    });
    await expect(app.screen).toContainText("42");
    await app.fits();
  });

  test("hidden panes give up their WebGL contexts to the one on screen", async ({ app, page, server }) => {
    const names = Array.from({ length: 13 }, (_, i) => `t${i + 10}`);
    await Promise.all(names.map((name) => server.session(name, "--", "cat")));
    await page.setViewportSize({ width: 720, height: 200 });
    await app.open("t10");
    for (const name of [...names, "t10"]) {
      await app.row(name).dispatchEvent("click");
      await app.live(name);
    }
    await expect(app.screen).toHaveCount(0);
    await expect(page.locator(".xterm-rows")).toHaveCount(1);
  });
});

test("characters take the cells that the server gives them", async ({ app, server }) => {
  await app.start("one");
  await app.run("clear; printf '\\U1F9D1\\u200d\\U1F4BB\\u26a0\\ufe0f\\U0001FAE0abcdefg\\e[8GX\\n'");
  await expect(app.lines.first()).toContainText("aXcdefg");
  expect(await server.cli("capture", "one")).toContain("aXcdefg");
});

test("without WebGL, an underscore is not cut off its row", async ({ app, page }) => {
  await app.start("one");
  await app.run("clear; printf '____\\n\\n\\n\\n\\n'");
  await expect(app.screen).toHaveText("____$");
  const { x, y, height } = await app.lines.first().boundingBox();
  const twoRows = (from) => page.screenshot({ clip: { x, y: y + from * height, width: 30, height: 2 * height } });
  expect((await twoRows(0)).equals(await twoRows(2))).toBe(false);
});

test("erasing above the last cell does not freeze the terminal", async ({ app }) => {
  await app.start("one");
  await app.run("printf '\\e[999;999H\\e[1J\\e[Hwas %s\\n' erased");
  await expect(app.screen).toHaveText(/^was erased\$\s*$/);
});

test("a link opens in a new tab", async ({ app, page, context, server }) => {
  await app.start("one");
  await app.run(`clear; echo ${server.url}healthz`);
  await expect(app.lines.first()).toHaveText(`${server.url}healthz`);
  const { x, y } = await app.screen.boundingBox();
  await page.mouse.move(x + 40, y + 8, { steps: 3 });
  await expect(app.pane.locator(".xterm-cursor-pointer")).toBeVisible();
  const [tab] = await Promise.all([context.waitForEvent("page"), page.mouse.click(x + 40, y + 8)]);
  await expect(tab).toHaveURL(`${server.url}healthz`);
});

test("search finds text in history from before the page was opened", async ({ app, page, server }) => {
  await server.session("one");
  await server.cli("run", "one", "--", "echo NEED''LE-old; seq 300; echo need''le-new; seq 300");
  await app.open("one");
  await app.shortcut("F");
  await page.keyboard.type("needle");
  const tally = page.getByRole("search").getByRole("status");
  await expect(tally).toHaveText("2 of 2");
  await expect(app.screen).toContainText("needle-new");
  await page.keyboard.press("Enter");
  await expect(app.screen).toContainText("NEEDLE-old");
  await app.button("Match case").click();
  await expect(tally).toHaveText("1 of 1");
  await page.keyboard.press("Escape");
  await app.run("echo $((6*7))-typed");
  await expect(app.screen).toContainText("42-typed");
});

test("search comes back from the log when late history arrives", async ({ app, page, server }) => {
  await server.session("one");
  await server.cli("run", "one", "--", "echo NEED''LE-old; seq 300; echo need''le-new; seq 300");
  // xterm.js parses on a timer, which a busy browser puts off in favour of keys.
  await page.addInitScript(() => {
    const { setTimeout } = window;
    const { promise, resolve } = Promise.withResolvers();
    window.parse = resolve;
    window.setTimeout = (run, delay) =>
      String(run).includes("_innerWrite") ? promise.then(() => setTimeout(run)) : setTimeout(run, delay);
  });
  await page.goto(`${server.url}s/one#token=${server.token}`);
  await expect(app.pane.locator("textarea")).toBeFocused();
  await app.shortcut("F");
  await page.keyboard.type("needle");
  const tally = page.getByRole("search").getByRole("status");
  await expect(tally).toHaveText("In the log");
  await page.evaluate(() => window.parse());
  await expect(tally).toHaveText("2 of 2");
  await expect(app.reader).toBeHidden();
  await expect(app.screen).toContainText("needle-new");
});

test("the font size and the theme apply at once, and are remembered", async ({ app, page, server }) => {
  await app.start("one");
  const { cols } = await server.info("one");
  await app.shortcut("Period");
  await app.pane.hover();
  await page.keyboard.down("Control");
  await page.mouse.wheel(0, -100);
  await page.keyboard.up("Control");
  await expect.poll(async () => (await server.info("one")).cols).toBeLessThan(cols);

  await app.command("settings");
  await app.button("Dark").click();
  await page.keyboard.press("Escape");
  await page.reload();
  await expect(app.screen).toHaveCSS("font-size", "16px");
  await expect(app.pane).toHaveCSS("background-color", "rgb(22, 24, 29)");
  await app.fits();
});

test("Shift+Enter is a newline that does not submit", async ({ app, page }) => {
  await app.start("one");
  await app.echoKeys("\\e[?2004h");
  await page.keyboard.press("Shift+Enter");
  await page.keyboard.press("Enter");
  await expect(app.screen).toHaveText(/^keys:\^\[\[200~\s*\^\[\[201~\^M\s*$/);
});

test("a reload types nothing, and keeps the program's modes", async ({ app, page }) => {
  await app.start("one");
  await app.echoKeys("\\e[?1003h\\e[?1006h\\e[?2004h");
  await page.reload();
  await app.live();
  await app.transfer("paste", { text: { "text/uri-list": "u\x1b[201~" } });
  await expect(app.screen).toHaveText("keys:^[[200~u[201~^[[201~");
  await app.pane.hover();
  await page.mouse.wheel(0, -100);
  await expect(app.screen).toContainText(/\^\[\[<64;\d+;\d+M/);
});

test("a large paste arrives whole", async ({ app }) => {
  const text = Array.from({ length: 200_000 }, (_, i) => `é${i}`).join(" ");
  await app.start("one");
  await app.run(`stty raw -echo; echo ready-$?; head -c ${Buffer.byteLength(text)} | sha256sum`);
  await expect(app.screen).toContainText("ready-0");
  await app.transfer("paste", { text: { "text/plain": text } });
  await expect(app.screen).toContainText(createHash("sha256").update(text).digest("hex"));
});

test("OSC 52 sets the clipboard from live output only", async ({ app, page, context, server, relay }) => {
  await context.grantPermissions(["clipboard-read", "clipboard-write"]);
  const copy = (text) => `printf '\\e]52;c;${Buffer.from(text).toString("base64")}\\a'`;
  await app.open(await server.session("one"), relay.url);
  await app.run(copy("live é"));
  await expect.poll(() => app.clipboard()).toBe("live é");

  relay.down = true;
  relay.cut();
  await server.cli("run", "one", "--", `seq 30000; ${copy("missed")}; echo done-$?`);
  relay.down = false;
  await page.evaluate(() => dispatchEvent(new Event("online")));
  await expect(app.screen).toContainText("done-0");
  expect(await app.clipboard()).toBe("live é");
});

test("another viewer's size is scaled or panned until you type", async ({ app, other, server }) => {
  await app.start("one");
  const large = await server.info("one");
  await other.open("one");
  await expect(other.pane).toContainText(`${large.cols}×${large.rows}, another viewer’s size. Type to take it`);
  await expect(other.lines).toHaveCount(large.rows);
  await other.fits();
  await other.button("Actual size").click();
  await expect(other.screen).toHaveCSS("font-size", "14px");
  expect(await other.pane.locator(".screen").evaluate((box) => box.scrollWidth > box.clientWidth)).toBe(true);

  await other.page.keyboard.type("x");
  await expect(other.pane).not.toContainText("Type to take it");
  await expect(app.pane).toContainText("Type to take it");
  expect((await server.info("one")).cols).toBeLessThan(large.cols);
  await other.fits();
});

test("twenty terminals share one WebSocket, and a flood in one stalls no other @slow", async ({
  app,
  page,
  server,
}) => {
  const sockets = [];
  page.on("websocket", (socket) => sockets.push(socket));
  const names = Array.from({ length: 20 }, (_, i) => `t${i + 10}`);
  await Promise.all(names.map((name) => server.session(name)));
  await app.open("t10");
  for (const name of names) {
    await app.row(name).dispatchEvent("click");
    await app.live(name);
  }
  await app.command("t10", "Shift+Enter");
  await app.run("yes");
  await expect(app.screen).toContainText("yyyyyyyy");

  for (const name of ["t15", "t29"]) {
    await app.row(name).click();
    await app.run("echo $((6*7))");
    await expect(app.screen).toContainText("42");
  }
  await expect(app.paneOf("t10")).toContainText("yyyyyyyy");
  await app.shortcut("BracketRight");
  await page.keyboard.press("Control+C");
  await app.prompt();
  expect((await server.json("list")).map(({ viewers }) => viewers.length)).toEqual(names.map(() => 1));
  expect(sockets).toHaveLength(1);
});

test("inline images are drawn", async ({ app }) => {
  const redSixel = `\\ePq#1;2;100;0;0${"#1!40~-".repeat(4)}\\e\\\\`;
  const bluePixel = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAIAAACQd1PeAAAADElEQVR4nGNgYPgPAAEDAQAIicLsAAAAAElFTkSuQmCC";
  const bluePicture = `\\e]1337;File=inline=1;size=69;width=4:${bluePixel}\\a`;
  await app.start("one");
  await app.run(`clear; printf '${redSixel}\\n${bluePicture}\\n'`);
  const colors = () =>
    app.pane.locator(".xterm-image-layer").evaluate((canvas) => {
      const { data } = canvas.getContext("2d").getImageData(5, 0, 1, canvas.height);
      return [...new Set(new Uint32Array(data.buffer))];
    });
  await expect.poll(colors).toEqual(expect.arrayContaining([0xff0000ff, 0xffff0000]));
});

test("a program is offered sixel, and the server follows an image's cursor", async ({ app, server }) => {
  const id = await app.start("one");
  await app.run(`clear; read -rsd c -p $'\\e[c' a; printf '\\ePq"1;1;9;90${"!9~-".repeat(15)}\\e\\\\%s\\n' "\${a:2}"`);
  await expect(app.screen).toContainText("?62;4;22");
  const rowOf = (lines) => lines.findIndex((line) => line.includes("?62;4;22"));
  const row = rowOf((await server.json("capture", id)).text.split("\n"));
  expect(row).toBeGreaterThan(2);
  expect(rowOf(await app.lines.allTextContents())).toBe(row);
});

import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "./fixtures.js";

test("the list is live, and shows what programs say as text", async ({ app, page, server }) => {
  await app.start("front");
  const hostile = "<img src=x onerror=alert(1)>";
  mkdirSync(join(server.home, hostile));
  await server.session("back");
  await server.send("back", `cd '${hostile}'; printf '\\e]2;<b>title</b>\\a'`);
  const row = app.row("back");
  await expect(row).toContainText("<b>title</b>");
  await expect(row).toContainText(hostile);
  await expect(page.locator("img, b")).toHaveCount(0);

  server.ssh("attach", "back");
  await expect(row.getByTitle(/Also here: .* \(ssh\)/)).toBeVisible();
  await server.send("back", "exit 7");
  await expect(row).toContainText("exited 7");
  await server.cli("close", "back");
  await expect(row).toHaveCount(0);
});

test("the list, the header and the switcher name the program in front", async ({ app, page }) => {
  await app.start("one");
  await app.run("printf '\\e]2;titled\\a'; seq 500 | less");
  await app.shortcut("K");
  for (const place of [app.row("one"), app.pane.locator("header"), page.getByRole("option").first()]) {
    await expect(place).toContainText("less · titled");
  }
  await page.keyboard.press("Escape");
  await page.keyboard.press("q");
  await expect(app.row("one")).toContainText("bash · titled");
});

test("sessions are made, renamed, switched and closed by keyboard alone", async ({ app, page, server }) => {
  await app.start("first");
  await app.shortcut("Enter");
  await app.live(/^[0-9a-f]{6}$/);
  await app.command("rename");
  await page.keyboard.type("  \n");
  await expect(app.dialog.getByRole("alert")).toContainText("more than spaces");
  await page.keyboard.press("Control+A");
  await page.keyboard.type("first\n");
  await expect(app.dialog.getByRole("alert")).toContainText("first");
  await page.keyboard.type("-not\n");
  await app.live("first-not");

  await app.command("");
  await app.live("first");
  await app.shortcut("L");
  await page.keyboard.press("ArrowDown");
  await page.keyboard.press("Enter");
  await app.live("first-not");

  await app.shortcut("X");
  await page.keyboard.press("Enter");
  await app.live("first");
  await expect(app.dialog).toHaveCount(0);
  await expect(app.pane.getByRole("textbox", { name: "Terminal input" })).toBeFocused();
  await app.run("echo $((6*7))");
  await expect(app.screen).toContainText("42");
  expect((await server.json("list")).map(({ name }) => name)).toEqual(["first"]);
});

test("splits resize their sessions, and survive a reload", async ({ app, page, server }) => {
  await server.session("right");
  await app.start("left");
  const cols = async (name) => (await server.info(name)).cols;
  const whole = await cols("left");
  await app.command("right", "Shift+Enter");
  await app.live("right");
  await app.shortcut("S");
  await expect(app.panes).toHaveCount(3);
  await app.live();
  await expect.poll(() => cols("left")).toBeLessThan(whole / 2);

  const divider = page.locator("[role=separator][aria-orientation=vertical]");
  const { x, y } = await divider.boundingBox();
  await page.mouse.move(x, y + 100);
  await page.mouse.down();
  await page.mouse.move(x + 200, y + 100, { steps: 4 });
  await page.mouse.up();
  await expect.poll(async () => (await cols("left")) - (await cols("right"))).toBeGreaterThan(40);
  await divider.press("ArrowLeft");
  await expect(divider).toHaveAttribute("aria-valuenow", "71");

  await app.paneOf("right").click();
  await app.fits();
  const box = await app.paneOf("right").boundingBox();
  await page.reload();
  await app.live("right");
  await expect(app.panes).toHaveCount(3);
  expect(await app.pane.boundingBox()).toEqual(box);

  await app.command("remove from split");
  await expect(app.panes).toHaveCount(2);
  expect((await server.info("right")).state).toBe("running");
});

test("a hidden pane keeps its place and its focus, and never resizes its session", async ({ app, page, server }) => {
  await server.session("shown");
  await app.start("hidden");
  await app.run("seq 200");
  await expect(app.screen).toContainText("199");
  await page.keyboard.press("Shift+PageUp");
  await expect(app.button("Back to live")).toBeVisible();
  const top = await app.lines.first().textContent();
  const { cols, rows } = await server.info("hidden");

  await app.row("shown").click();
  await app.live("shown");
  await page.setViewportSize({ width: 900, height: 500 });
  await expect.poll(async () => (await server.info("shown")).rows).toBeLessThan(rows);
  await server.send("hidden", "echo meanwhile");
  await page.setViewportSize({ width: 1100, height: 640 });
  expect(await server.info("hidden")).toMatchObject({ cols, rows });

  await app.row("hidden").click();
  await expect(app.lines.first()).toHaveText(top);
  await app.run("echo $((6*7))");
  await expect(app.screen).toContainText(/meanwhile\$ echo .*42/);
});

test("a link to no session says so", async ({ app, page, server }) => {
  await page.goto(`${server.url}s/%3Cnope%3E#token=${server.token}`);
  await expect(app.toasts).toContainText("There is no session “<nope>”");
  await page.goto(`${server.url}s/%E0`);
  await expect(app.toasts).toContainText("There is no session “%E0”");
  await page.getByRole("main").getByRole("button", { name: "New session" }).click();
  await app.prompt();
});

test("the ssh command can be copied, and works", async ({ app, page, context, server }) => {
  await context.grantPermissions(["clipboard-read", "clipboard-write"]);
  const id = await app.start("one");
  await app.button("More actions", app.pane).click();
  await page.getByRole("menuitem", { name: "SSH command" }).click();
  await app.button("Copy SSH command").click();
  await expect(app.button("Copy SSH command")).toHaveText("Copied");
  expect(await app.clipboard()).toMatch(new RegExp(`^ssh -t .*-p ${server.sshPort} \\S+ attach ${id}$`));
});

test("the paired terminal opens in the current directory, persists and restarts", async ({ app, page, server }) => {
  mkdirSync(join(server.home, "deep"));
  const id = await app.start("main");
  await app.run("cd deep; echo moved-$?");
  await expect(app.screen).toContainText("moved-0");
  await app.button("Open paired terminal").click();
  await expect(app.panes).toHaveCount(2);
  await app.prompt();
  await app.run("kept=yes; pwd");
  await expect(app.screen).toContainText("home/deep");
  const listing = server.ssh("list", "--json");
  await expect.poll(() => listing.output).toMatch(new RegExp(`"paired_with": ?"${id}"`));

  await page.reload();
  await app.live();
  await app.shortcut("Backquote");
  await app.live("main");
  await app.shortcut("Backquote");
  await app.run("echo kept-$kept; exit 1");
  await expect(app.screen).toContainText("kept-yes");
  await app.button("Restart").click();
  await app.live();
  await expect(app.panes).toHaveCount(2);
  expect((await server.json("list")).map(({ state, paired_with }) => [state, paired_with])).toEqual([
    ["running", ""],
    ["running", id],
  ]);

  await app.shortcut("Backquote");
  await app.shortcut("X");
  await expect(app.dialog).toContainText("and its paired terminal");
  await page.keyboard.press("Enter");
  await expect.poll(() => server.json("list")).toEqual([]);
});

test("notifications are opt-in, and only about background panes", async ({ app, page, context, server }) => {
  await context.grantPermissions(["notifications"]);
  await page.addInitScript(() => {
    window.shown = [];
    window.Notification = class extends Notification {
      constructor(title, options) {
        super(title, options);
        window.shown.push(`${title}: ${options.body}`);
      }
    };
  });
  await server.session("back");
  await app.start("front");
  await server.send("back", "printf '\\e]9;too early\\a'");
  await expect(app.row("back").getByText("too early")).toBeVisible();

  await app.command("settings");
  await page.getByLabel("Notify me").click();
  await expect(page.getByLabel("Notify me")).toBeChecked();
  await page.keyboard.press("Escape");
  await app.run("printf '\\e]9;in sight\\a'; echo sent-$?");
  await expect(app.screen).toContainText("sent-0");
  const expected = ["panemux: Notifications are on."];
  for (const [line, body] of [
    ["printf '\\a'", "Rang the bell"],
    ["printf '\\e]9;built\\a'", "built"],
    ["printf '\\e]777;notify;CI;passed\\a'", "CI: passed"],
    ["exit 2", "Exited: bash (status 2)"],
  ]) {
    await server.send("back", line);
    expected.push(`back: ${body}`);
    await expect.poll(() => page.evaluate(() => window.shown)).toEqual(expected);
  }
});

test("a new name shows at once, and the keys after it go to the terminal", async ({ app, page, server, relay }) => {
  await app.open(await server.session("before"), relay.url);
  relay.freeze();
  await app.command("rename");
  await page.keyboard.type("after\necho typed-$?\n");
  await app.live("after");
  relay.thaw();
  await expect(app.screen).toContainText("typed-0");
  await expect.poll(() => server.info("after")).toBeDefined();

  await app.command("rename");
  await app.run("x".repeat(300));
  await expect(app.toasts).toContainText("name");
  await app.live("after");
});

test("two tabs share their settings, and neither undoes the other's @slow", async ({ app, page, context }) => {
  await app.start("one");
  const second = await context.newPage();
  await second.goto(page.url());
  await second.getByRole("button", { name: "Settings…" }).click();
  await app.shortcut("Period");
  await expect(second.getByRole("dialog")).toContainText("15 px");
  await second.getByRole("button", { name: "Dark" }).click();
  await page.reload();
  await expect(app.pane).toHaveCSS("background-color", "rgb(22, 24, 29)");
  await app.command("settings");
  await expect(app.dialog).toContainText("15 px");
});

test("the icon's address outlasts a change of the page's", async ({ app, page, server }) => {
  await app.open();
  await expect(page).toHaveURL(/\/s\//);
  expect(await page.locator("link[rel=icon]").evaluate(({ href }) => href)).toBe(`${server.url}app/icon.svg`);
});

test("~ is the home directory, and a split outlives a deleted directory", async ({ app, server }) => {
  mkdirSync(join(server.home, "work/gone"), { recursive: true });
  await server.kill("SIGTERM");
  await server.start(`--workspace=${server.home}/work`);
  await app.start("one", `--cwd=${server.home}/work/gone`);
  await expect(app.row("one")).toContainText("~/work/gone");
  await server.cli("run", "one", "--", "rmdir ../gone");
  await app.shortcut("D");
  await app.run("pwd");
  await expect(app.screen).toContainText("home/work$");
});

test("a page that is busy drawing still follows the system's theme and the window's width", async ({
  app,
  page,
  server,
}) => {
  await page.addInitScript(() => {
    const { get } = Object.getOwnPropertyDescriptor(MediaQueryList.prototype, "matches");
    window.queriesRead = new Set();
    Object.defineProperty(MediaQueryList.prototype, "matches", {
      get() {
        window.queriesRead.add(this);
        return get.call(this);
      },
    });
  });
  await server.session("right");
  await app.start("left");
  await app.command("right", "Shift+Enter");
  await app.live("right");
  // Each drawing reads these. This reads them between every two tasks, and so before the browser's own check.
  await page.evaluate(() => {
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = () => port2.postMessage([...window.queriesRead].map(({ matches }) => matches));
    port2.postMessage(null);
  });
  const root = page.locator("html");
  for (const colorScheme of ["dark", "light"]) {
    await page.emulateMedia({ colorScheme });
    await expect(root).toHaveCSS("color-scheme", colorScheme);
    const bar = await page.locator("meta[name=theme-color]").getAttribute("content");
    await expect(root).toHaveCSS("background-color", bar);
  }
  await page.setViewportSize({ width: 500, height: 640 });
  await app.shows({ right: "0,0 100x100" });
});

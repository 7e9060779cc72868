// Guests, watchers, sandboxes and recordings.

import { expect, test } from "./fixtures.js";
import { run } from "./server.js";

const ACTIONS = /New session|Split|Share|Files|paired|Rename|Close session/;

async function expectNoActions(app) {
  await expect(app.page.getByRole("button", { name: ACTIONS })).toHaveCount(0);
  await app.shortcut("K");
  await expect(app.page.getByRole("option", { name: "Find" })).toBeVisible();
  await expect(app.page.getByRole("option", { name: ACTIONS })).toHaveCount(0);
  await app.page.keyboard.press("Escape");
}

async function createLink(app, access) {
  await app.button("Share…").click();
  await app.button(access).click();
  await app.button("Create link").click();
  return app.dialog.getByRole("textbox", { name: "Link" }).inputValue();
}

test("a guest watches, scrolls and copies until the share is revoked", async ({ app, other: guest, server }) => {
  await app.start("shared");
  const { cols } = await server.info("shared");
  await app.run("clear; seq 100; echo visible; printf '\\e[?1000h'");
  await guest.page.goto(await createLink(app, "Watch"));
  await expect(guest.screen).toContainText("visible");
  await expect(guest.pane).toContainText("read-only");
  await expect(guest.page.getByRole("navigation")).toHaveCount(0);
  await expectNoActions(guest);
  await guest.run("echo intruder");

  await server.send("shared", "echo later-$((6*7))");
  await expect(guest.screen).toContainText("later-42");
  const { x, y } = await guest.lines.filter({ hasText: "visible" }).boundingBox();
  await guest.page.mouse.dblclick(x + 5, y + 4);
  await expect.poll(() => guest.clipboard()).toBe("visible");
  await guest.page.mouse.wheel(0, -300);
  await expect(guest.button("Back to live")).toBeVisible();
  expect(await server.cli("capture", "shared")).not.toContain("intruder");
  expect(await server.info("shared")).toMatchObject({ cols });

  await app.button("Revoke").click();
  await expect(guest.banner).toContainText(/Your access has ended\s*4003 access_revoked/);
  await guest.button("Retry now").click();
  await expect(guest.page.getByLabel("Access token")).toBeVisible();
});

test("a guest who may type is listed, and can be disconnected", async ({ app, other: guest, page, server }) => {
  await app.start("shared");
  const link = await createLink(app, "Watch and type");
  await expect(app.dialog.locator(".warning")).toBeVisible();
  await page.keyboard.press("Escape");
  await guest.page.goto(link);
  await guest.live();
  await guest.run("echo guest-$((6*7))");
  await expect(app.screen).toContainText("guest-42");

  await app.button("Who is watching: 1").click();
  await expect(app.dialog.getByRole("listitem")).toHaveCount(2);
  await app.button("Disconnect").click();
  await expect(guest.pane).toContainText(/You were removed from this session\s*4002/);
  await expect(app.dialog.getByRole("listitem")).toHaveCount(1);
  await guest.button("Retry").click();
  await guest.live();
  await app.button("Revoke link").click();
  await expect(guest.banner).toContainText("Your access has ended");
  expect(await server.json("shares")).toEqual([]);
});

test("a watcher sees every session and can change none", async ({ app, page, server }) => {
  await Promise.all([server.session("one"), server.session("two")]);
  const { token } = await server.json("token", "add", "viewer", "--role=watcher");
  await page.goto(`${server.url}s/one#token=${token}`);
  await app.row("two").click();
  await app.live("two");
  await expectNoActions(app);
});

test.describe(() => {
  test.use({ flags: ["--read-only"] });

  test("--read-only hides input, and the server refuses it anyway", async ({ app, server }) => {
    await app.start("one");
    await expectNoActions(app);
    expect(await app.refusalOf("send", "one", "intruder")).toMatch(/read-only/);
    expect(await server.cli("capture", "one")).not.toContain("intruder");
  });
});

test("a sandbox's paired terminal has Host and Container tabs, and its split is sandboxed", async ({ app, server }) => {
  const works = await run("bwrap", ["--unshare-all", "--ro-bind", "/", "/", "true"]).catch(() => false);
  test.skip(!works, "bubblewrap does not work here");
  server.write("project/file", "");
  await app.open(await server.session("boxed", "--sandbox", `--cwd=${server.home}/project`));
  await app.shortcut("Backquote");
  const probe = `test -e ${server.directory}/key; echo unseen=$?`;
  await expect(app.button("Container")).toHaveAttribute("aria-pressed", "true");
  await app.run(probe);
  await expect(app.screen).toContainText("unseen=1");

  await app.button("Host").click();
  await expect(app.button("Host")).toHaveAttribute("aria-pressed", "true");
  await app.run(probe);
  await expect(app.screen).toContainText("unseen=0");
  await app.button("Container").click();
  await expect(app.screen).toContainText("unseen=1");
  await expect(app.panes).toHaveCount(2);

  await app.shortcut("Backquote");
  await app.shortcut("S");
  await app.run(probe);
  await expect(app.screen).toContainText("unseen=1");
  await expect(app.panes).toHaveCount(3);
});

test("a recording plays, seeks and downloads @slow", async ({ app, page, server }) => {
  await app.start("taped", "--record");
  await app.run("echo take-$((6*7))");
  await expect.poll(() => server.cli("recording", "taped")).toContain("take-42");
  await app.run("exit");
  await app.button("Restart").waitFor();
  await app.command("replay");
  await app.button("8×").click();
  const replayed = app.dialog.locator(".xterm-rows");
  await expect(replayed).toContainText("take-42");
  await expect(app.button("Play")).toBeVisible();
  await page.getByLabel("Position").press("Home");
  await expect(replayed).not.toContainText("take-42");
  await page.getByLabel("Position").press("End");
  await expect(replayed).toContainText("take-42");

  const [download] = await Promise.all([page.waitForEvent("download"), app.button("Download recording").click()]);
  expect(download.suggestedFilename()).toBe("taped.cast");

  await app.open(await server.session("plain"));
  await app.shortcut("K");
  await expect(page.getByRole("option", { name: "Rename" })).toBeVisible();
  await expect(page.getByRole("option", { name: "Replay" })).toHaveCount(0);
});

test("the player keeps time however slowly it draws, and Space pauses it", async ({ app, page, server }) => {
  await app.start("taped", "--record");
  await app.run("echo done-$?");
  await expect.poll(() => server.cli("recording", "taped")).toContain("done-0");
  await page.evaluate(() => Object.assign(performance, { now: () => 0 })); // so that it never ends
  await app.command("replay");
  await app.button("Pause").waitFor();
  await page.keyboard.press("Space");
  await expect(app.button("Play")).toBeVisible();

  // By this clock, only drawing takes time: a tenth of a second for each piece.
  const drawn = await page.evaluate(async () => {
    const { Player } = await import("/app/terminal/player.js");
    const events = Array.from({ length: 10 }, (_, i) => ({ time: i * 0.099, output: "\x1b[m" }));
    let now = 0;
    performance.now = () => now;
    return new Promise((ended) => {
      const cast = { size: { cols: 20, rows: 5 }, events, duration: 0.95 };
      const player = new Player(cast, () => player.playing || ended(now));
      player.screen.terminal.parser.registerCsiHandler({ final: "m" }, () => {
        now += 100;
      });
      player.toggle();
    });
  });
  expect(drawn).toBe(1000);
});

test("each share shows its own rights and date, and goes when it ends", async ({ app, server }) => {
  await app.start("shared");
  const { expires_at } = await server.json("share", "shared", "--expires=28d");
  await createLink(app, "Watch and type");
  await app.button("Watch").click();
  const rows = app.dialog.getByRole("listitem");
  await expect(rows.filter({ has: app.page.getByRole("textbox") })).toContainText("Can type until");
  const date = new Date(expires_at).toLocaleDateString("en-US", { dateStyle: "medium" });
  await expect(rows.last()).toContainText(`Can watch until ${date}`);
  await server.cli("revoke", (await server.json("shares")).find(({ write }) => write).id);
  await expect(rows).toHaveCount(1);
  await expect(app.dialog.getByRole("textbox")).toHaveCount(0);
});

test("a share that expires leaves the list", async ({ app, page, server }) => {
  await app.start("shared");
  await app.button("Share…").click();
  // On a loaded machine, one may end before the page has asked.
  await expect(async () => {
    await server.cli("share", "shared", "--expires=3s");
    await expect(page.getByText("Active shares")).toBeVisible({ timeout: 3000 });
  }).toPass();
  await expect(page.getByText("Active shares")).toBeHidden();
});

test("a restart tells of the shares that it ends, and keeps the recording in reach @slow", async ({
  app,
  other,
  page,
  server,
}) => {
  await app.start("taped", "--record");
  await other.page.goto((await server.json("share", "taped")).url);
  await other.live();
  await app.command("who is");
  await expect(app.dialog.getByRole("listitem").last()).toContainText(
    /guest-\w+.*browser.*since \d+:\d\d:\d\d.*Revoke/,
  );
  await page.keyboard.press("Escape");
  await app.run("echo take-$((6*7)); exit");
  await app.button("Restart").click();
  await expect(app.dialog).toContainText("This ends its share");
  await app.button("Restart", app.dialog).click();
  await app.live("taped");
  await expect(other.page.getByText("The shared session has ended")).toBeVisible();
  await app.command("replay");
  await page.getByRole("combobox", { name: "Run" }).selectOption("1 before this one");
  await expect(app.dialog.locator(".xterm-rows")).toContainText("take-42");
});

import { readFileSync } from "node:fs";
import { MAX_ENTRIES } from "../../app/model/log-window.js";
import { expect, phone, test } from "./fixtures.js";
import { swipe } from "./touch.js";

/** The server keeps so little history that a page which joins later soon needs the archive. */
test.use({ flags: ["--history-lines=50"], permissions: ["clipboard-read", "clipboard-write"] });

/** Starts a session that runs a script and then echoes what is typed, and waits until the script is done. */
async function printed(server, name, script) {
  const id = await server.session(name, "--", "bash", "-c", `${script}; echo ready; exec cat`);
  await expect.poll(() => server.cli("capture", id)).toContain("ready");
  return id;
}

/** Pages up through the scrollback, and on into the log. */
async function enterLog(app) {
  while (!(await app.reader.isVisible())) await app.page.keyboard.press("Shift+PageUp");
}

const numbersIn = (texts) => texts.map((text) => Number(text.match(/^line (\d+)/)?.[1]));
const rowsOf = (app) => app.reader.evaluate((reader) => [...reader.firstChild.children].map((row) => row.textContent));
const topNumber = async (app) => numbersIn([(await app.reading())[0]?.text ?? ""])[0];
const tallyOf = (page) => page.getByRole("search").getByRole("status");

test("the wheel goes on into the archive with no jump, in bounded memory @slow", async ({ app, page, server }) => {
  await app.open(await printed(server, "one", `seq -f 'line %g ${"x".repeat(150)}' 6000`));
  await expect(app.screen).toContainText("ready");
  await app.pane.hover();
  await app.pane.locator(".xterm-scrollable-element > .vertical").click({ position: { x: 4, y: 1 }, force: true });
  await expect(app.button("Back to live")).toBeVisible();
  const anchor = app.lines.filter({ hasText: /^line/ }).nth(3);
  const [text, { y }] = [(await anchor.textContent()).match(/^line \d+ /)[0], await anchor.boundingBox()];
  await app.pane.hover();
  await page.mouse.wheel(0, -30);
  await expect(app.reader).toBeVisible();
  expect((await app.reading()).find((line) => line.text.startsWith(text)).y).toBe(Math.round(y) + 30);

  await expect(async () => {
    await page.mouse.wheel(0, -50_000);
    expect(await topNumber(app)).toBe(1);
  }).toPass({ intervals: [30] });
  const held = numbersIn(await rowsOf(app));
  expect(held.length).toBeLessThanOrEqual(MAX_ENTRIES);
  expect(held).toEqual(held.map((_, i) => i + 1));

  await expect(async () => {
    await page.mouse.wheel(0, 50_000);
    expect(await app.reader.isVisible()).toBe(false);
  }).toPass({ intervals: [30] });
  await expect(app.screen).toContainText("ready");
});

test("the place outlasts output, a restart and a new size; typing returns", async ({ app, page, server }) => {
  await app.open(await printed(server, "one", "seq -f 'line %g' 3000"));
  await enterLog(app);
  const [top] = await app.reading();
  await server.send("one", "streamed");
  await expect.poll(() => server.cli("capture", "one")).toContain("streamed\nstreamed");
  await server.kill("SIGKILL");
  await app.reader.evaluate((reader) => reader.scrollTo(0, 0));
  await expect(app.pane.getByRole("status")).toContainText("Not connected");
  const stuck = await topNumber(app);
  expect(stuck).toBeLessThan(numbersIn([top.text])[0]);
  await server.start("--history-lines=50");
  await expect(app.reader).toContainText(`line ${stuck - 1}`);
  await app.shortcut("Period");
  await expect(app.reader.locator("> div")).toHaveCSS("font-size", "15px");
  expect(await topNumber(app)).toBe(stuck);

  // A selection takes the focus from the terminal.
  const [, , from, , to] = await app.reading();
  const { x } = await app.reader.boundingBox();
  await page.mouse.move(x + 8, from.y + 5);
  await page.mouse.down();
  await page.mouse.move(x + 300, to.y + 5, { steps: 2 });
  await page.mouse.up();
  await expect.poll(() => app.clipboard()).toBe([2, 3, 4].map((i) => `line ${stuck + i}`).join("\n"));
  await page.keyboard.type("typed Here\n");
  await expect(app.reader).toBeHidden();
  await expect(app.screen).toContainText("streamedtyped Heretyped Here");
});

test("a flood that pushes the lines out of the scrollback leaves them in view", async ({ app, page, server }) => {
  await app.start("one");
  await app.run("seq -f 'line %g' 300");
  await expect(app.screen).toContainText("line 300");
  await page.keyboard.press("Shift+PageUp");
  await expect(app.button("Back to live")).toBeVisible();
  const top = await app.lines.first().textContent();
  await server.send("one", "clear; seq 30000");
  await app.readsFrom(new RegExp(`^${top}$`));
});

test("scrolling and Find reach the lines that a flood has skipped @slow", async ({ app, page }) => {
  await app.start("one");
  await app.run("echo ne''edle before; seq -f 'line %g' 200000; echo ne''edle within; seq -f 'line %g' 200001 400000");
  await expect(app.screen).toContainText("line 400000");
  await app.shortcut("F");
  await page.keyboard.type("needle");
  await expect(app.reader.locator("div.current")).toHaveText("needle within");
  await page.keyboard.press("Escape");
  await app.button("Back to live").click();
  await enterLog(app);
  const seen = numbersIn((await app.reading()).map(({ text }) => text));
  expect(seen[0]).toBeGreaterThan(380_000);
  expect(seen).toEqual(seen.map((_, i) => seen[0] + i));
});

test("colours and links are kept, and text stays text", async ({ app, server }) => {
  const link = (url, text) => `\\e]8;;${url}\\a${text}\\e]8;;\\a`;
  const links = `${link("https://example.com/", "site")} ${link("javascript:alert(1)", "trap")}`;
  await app.open(await printed(server, "one", `printf '\\e[38;2;1;2;3m<img src=x>\\e[m ${links}\\n'; seq 200`));
  await app.shortcut("Home");
  await app.readsFrom(/^<img src=x> site trap$/);
  await expect(app.reader.getByText("<img src=x>", { exact: true })).toHaveCSS("color", "rgb(1, 2, 3)");
  await expect(app.reader.getByRole("link")).toHaveAttribute("href", "https://example.com/");
  await app.button("Back to live").click();
  await expect(app.reader).toBeHidden();
});

test("Find goes on from the scrollback into the archive", async ({ app, page, server }) => {
  const script = "for n in 1 2 3 4; do seq 1500; echo Needle $n; done; echo only-here";
  await app.open(await printed(server, "one", `echo first-of-all; ${script}`));
  const current = app.reader.locator("div.current");
  await app.shortcut("F");
  await page.keyboard.type("needle");
  await expect(tallyOf(page)).toHaveText("1 of 1");
  for (let i = 0; i < 3; i++) await page.keyboard.press("Enter");
  await expect(current).toHaveText("Needle 1");
  await expect(current).toBeInViewport();
  await page.keyboard.press("Enter");
  await expect(tallyOf(page)).toHaveText("None older");
  await page.keyboard.press("Shift+Enter");
  await expect(current).toHaveText("Needle 2");

  const box = page.getByRole("textbox", { name: "Find" });
  await box.fill("only-here");
  await expect(app.reader).toBeHidden();
  await box.fill("nowhere");
  await expect(tallyOf(page)).toHaveText("No results");
  await box.fill("first-of");
  await expect(current).toHaveText("first-of-all");
  await page.keyboard.press("Escape");
  await app.shortcut("C");
  await expect.poll(() => app.clipboard()).toBe("first-of");
});

test("commands are marked, jumped between and copied", async ({ app, page, server }) => {
  const command = (text, output, status) =>
    `printf '\\e]133;A\\a$ \\e]133;B\\a${text}\\n\\e]133;C\\a'; ${output}; printf '\\e]133;D;${status}\\a'`;
  const script = [
    command("build", "seq 900", 0),
    command("check", "echo one; echo; echo two", 2),
    command("quiet", ":", 0),
  ];
  await app.open(await printed(server, "one", [...script, command("last", "seq 900", 0)].join("; ")));
  for (let i = 0; i < 3; i++) await app.shortcut("ArrowUp");
  await app.readsFrom(/^\$ check$/);
  await expect(app.reader.locator("[data-prompt=failed]")).toHaveText("$ check");
  await expect(app.pane.getByRole("group", { name: "Place in the log" })).toContainText("exit 2check");
  await app.button("Copy this command’s output").click();
  await expect.poll(() => app.clipboard()).toBe("one\n\ntwo");
  await app.button("Previous command").click();
  await app.readsFrom(/^\$ build$/);

  await app.command("list commands");
  await expect(app.dialog.getByRole("option")).toHaveCount(4);
  await app.button("Failed only").click();
  await page.keyboard.press("Enter");
  await app.readsFrom(/^\$ check$/);
  for (let i = 0; i < 3; i++) await app.shortcut("ArrowDown");
  await expect(app.reader).toBeHidden();
});

test("a command that fails while its output is being read is marked", async ({ app, server }) => {
  await app.start("one");
  await app.run("seq 900; read -p 'Go on? [y/N] '; false");
  await expect.poll(async () => (await server.info("one")).status).toBe("waiting");
  await app.shortcut("Home");
  await expect(app.pane.getByLabel("No exit status")).toBeVisible();
  await server.send("one", "y");
  await expect(app.reader.locator("[data-prompt=failed]")).toContainText("seq 900");
});

test("results from an earlier visit say so, and can be renewed", async ({ app, page, server }) => {
  await app.open(await printed(server, "one", "echo error 1"));
  await app.shortcut("G");
  await page.keyboard.type("error");
  await expect(app.dialog.getByRole("status")).toHaveText("1 line");
  await expect(app.button("Search again")).toBeHidden();
  await page.keyboard.press("Escape");
  await printed(server, "two", "echo error 2");
  await app.shortcut("G");
  await expect(app.dialog.getByRole("status")).toContainText("1 line, as of ");
  await app.button("Search again").click();
  await expect(app.dialog.getByRole("status")).toHaveText("2 lines");
  await expect(page.getByRole("combobox")).toBeFocused();
});

test("a search of all sessions opens a hit in its place, in a closed session too", async ({ app, page, server }) => {
  await printed(server, "old", "seq 700; echo error: disk full; seq 700");
  await server.cli("close", "old");
  await app.open(await printed(server, "noisy", "seq -f 'error %g' 500"));
  await app.shortcut("G");
  await app.button("Regular expression").click();
  await page.keyboard.type("(err");
  await expect(app.dialog.getByRole("alert")).toContainText("missing closing )");
  await page.keyboard.type("or)");
  const noisy = app.dialog.getByRole("group", { name: "noisy" }).getByRole("option");
  await expect(app.dialog.locator("output")).toHaveText("21+ lines");
  await expect(noisy).toHaveCount(21);
  await noisy.last().click();
  await expect(noisy).toHaveCount(121);
  await app.dialog.getByText("disk full").click();
  await expect(app.pane).toHaveAccessibleName("old");
  await expect(app.reader.locator("div.current")).toHaveText("error: disk full");
  await expect(app.reader.locator("mark.current")).toBeInViewport();

  await app.shortcut("G");
  await noisy.nth(100).click();
  await expect(app.reader.locator("div.current")).toHaveText("error 400");
  await page.keyboard.type("back\n");
  await expect(app.screen).toContainText("readybackback");
});

test("an archived session is listed, read by its address, downloaded and erased", async ({ app, page, server }) => {
  const id = await printed(server, "old", "seq 2000");
  await app.open(await printed(server, "live", ":"));
  await server.cli("close", "old");
  await app.button("Archived 1").click();
  await app.row("old").dblclick();
  await expect(app.reader).toContainText("ready");
  await expect(page).toHaveURL(`${server.url}s/${id}`);
  await page.keyboard.type("x");
  await expect(app.toasts).toContainText("this session is closed");
  await page.reload();
  await expect(app.reader).toContainText("ready");
  await page.keyboard.press("Home");
  await app.readsFrom(/^1$/);

  const [download] = await Promise.all([page.waitForEvent("download"), app.button("Download the log").click()]);
  expect(download.suggestedFilename()).toBe("old.log");
  expect(readFileSync(await download.path(), "utf8").trim()).toBe(await server.cli("logs", id, "--text"));

  await app.command("erase");
  await app.button("Erase").click();
  await expect(app.reader).toBeHidden();
  await expect(app.row("old")).toBeHidden();
  expect((await server.json("list", "--all")).map(({ name }) => name)).toEqual(["live"]);
  expect(await server.cli("capture", "live")).toBe("ready");
});

test("a guest reads, searches and downloads only their session", async ({ app, page, server }) => {
  await printed(server, "private", "echo secret of the owner");
  await printed(server, "lent", "echo secret for the guest; seq 300");
  await page.goto((await server.json("share", "lent")).url);
  await app.live();
  await app.shortcut("G");
  await page.keyboard.type("secret");
  await expect(app.dialog.getByRole("status")).toHaveText("1 line");
  await page.keyboard.press("Enter");
  await expect(app.reader.locator("div.current")).toHaveText("secret for the guest");
  const [download] = await Promise.all([page.waitForEvent("download"), app.command("download")]);
  expect(readFileSync(await download.path(), "utf8")).toMatch(/^secret for the guest\n1\n/);
});

test("output that is gone shows as a gap", async ({ app, server }) => {
  const id = await server.session("one", "--no-archive", "--", "sh", "-c", "seq 400000; echo ready; exec cat");
  await app.open(id);
  await expect(app.screen).toContainText("ready");
  await app.shortcut("Home");
  await app.readsFrom(/^[\d.]+ MB of output is not in the archive$/);
});

test.describe("on a phone", () => {
  test.use(phone);

  test("a swipe goes on into the archive, and a key returns @slow", async ({ app, page, server }) => {
    await app.open(await printed(server, "one", "seq -f 'line %g' 3000"));
    await expect(async () => {
      await swipe(page, [[200, 120]], [[200, 450]]);
      expect(await topNumber(app)).toBeLessThan(2600);
    }).toPass({ intervals: [50] });
    await app.button("Tab").dispatchEvent("click");
    await expect(app.reader).toBeHidden();
  });
});

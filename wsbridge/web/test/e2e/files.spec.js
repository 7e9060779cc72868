import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "./fixtures.js";

test("files are browsed, downloaded, and uploaded with progress", async ({ app, page, server }) => {
  const name = "<i>a&b #1 100%.txt";
  server.write(`sub dir/${name}`, "downloaded");
  server.write("almost a megabyte", Buffer.alloc(999_990));
  await app.start("one");
  await app.button("Files").click();
  await expect(page.getByRole("complementary")).toContainText("1.0 MB");
  await app.button("sub dir").click();
  const [download] = await Promise.all([page.waitForEvent("download"), page.getByRole("link", { name }).click()]);
  expect(readFileSync(await download.path(), "utf8")).toBe("downloaded");

  const held = new Promise((resolve) => page.route("**/v1/file/upload", resolve, { times: 1 }));
  await page.locator("input[type=file]").setInputFiles({ name, mimeType: "text/plain", buffer: Buffer.from("new") });
  await expect(page.getByRole("progressbar")).toBeVisible();
  await (await held).continue();
  await expect(page.getByRole("link")).toHaveCount(2);
  expect([name, "<i>a&b #1 100%-1.txt"].map((file) => server.read(`sub dir/${file}`))).toEqual(["downloaded", "new"]);

  await page.getByLabel("Filter").fill("-1");
  await expect(page.getByRole("link")).toHaveCount(1);
  await app.button("Parent directory").click();
  await expect(app.button("sub dir")).toBeVisible();
});

test("a dropped file or a pasted image is uploaded, and its quoted path typed", async ({ app, page, server }) => {
  server.write("here/image.png", "older");
  await app.start("one", `--cwd=${server.home}/here`);
  await page.keyboard.insertText("cat ");
  await app.transfer("drop", { files: { "it's $HOME.txt": "dropped+" } });
  await expect(app.screen).toContainText("here/it'\\''s $HOME.txt'");
  await app.transfer("paste", { files: { "image.png": "pasted" } });
  await expect(app.screen).toContainText("image-1.png'");
  await page.keyboard.press("Enter");
  await expect(app.screen).toContainText("dropped+pasted");
});

test("an upload that fails says why, and types nothing", async ({ app }) => {
  await app.start("one");
  await app.transfer("drop", { files: { ["x".repeat(300)]: "content" } });
  await expect(app.toasts).toContainText(/was not uploaded.*too long/);
  await app.prompt();
});

test("the list shows what is uploaded anywhere, folders too", async ({ app, page, server }) => {
  server.write("here/tree/older", "");
  server.write("tree/top", "1");
  server.write("tree/deep/leaf", "2");
  await app.start("one", `--cwd=${server.home}/here`);
  await app.button("Files").click();
  await expect(app.button("tree")).toBeVisible();
  await app.transfer("drop", { files: { dropped: "text" } });
  await expect(page.getByRole("link", { name: "dropped" })).toBeVisible();

  const [chooser] = await Promise.all([page.waitForEvent("filechooser"), app.button("Upload a folder").click()]);
  await chooser.setFiles(join(server.home, "tree"));
  await expect(app.button("tree-1")).toBeVisible();
  expect(["top", "deep/leaf"].map((file) => server.read(`here/tree-1/${file}`))).toEqual(["1", "2"]);
});

test("what cannot be downloaded, listed or logged out of is said in plain words", async ({ app, page, server }) => {
  server.write("fleeting", "text");
  await app.start("one");
  await app.button("Files").click();
  await page.getByRole("link", { name: "fleeting" }).waitFor();
  rmSync(join(server.home, "fleeting"));
  await page.getByRole("link", { name: "fleeting" }).click();
  await expect(app.toasts).toContainText(/fleeting was not downloaded.*no such file/i);

  await server.kill("SIGTERM");
  await app.button("Refresh").click();
  await expect(page.getByRole("complementary").getByRole("alert")).toHaveText("The server cannot be reached.");
  await app.button("Settings…").click();
  await app.button("Log out").click();
  await expect(app.dialog.getByRole("alert")).toContainText("You are still logged in");
});

test("uploads of one name at once are all kept", async ({ app, page, server }) => {
  await app.start("one");
  const held = [];
  await page.route("**/v1/file/upload", (route) => held.push(route));
  for (const content of ["first", "second"]) await app.transfer("drop", { files: { "same.txt": content } });
  await expect.poll(() => held.length).toBe(2);
  await Promise.all(held.map((route) => route.continue()));
  for (const name of ["same.txt'", "same-1.txt'"]) await expect(app.screen).toContainText(name);
  expect(["same.txt", "same-1.txt"].map((name) => server.read(name)).sort()).toEqual(["first", "second"]);
});

test("names that are not UTF-8 can be entered, fetched and uploaded to", async ({ app, page, server }) => {
  test.skip(process.platform === "darwin", "its file system refuses such names");
  const latin1 = (path) => Buffer.from(join(server.home, path), "latin1");
  mkdirSync(latin1("café 100%"));
  writeFileSync(latin1("café 100%/menü"), "fetched");
  await app.start("one");
  await app.button("Files").click();
  await page.getByRole("button", { name: "100%" }).click();
  const file = page.getByRole("link", { name: "men" });
  const [download] = await Promise.all([page.waitForEvent("download"), file.click()]);
  expect(readFileSync(await download.path(), "utf8")).toBe("fetched");
  await page
    .locator("input[type=file]")
    .setInputFiles({ name: "new", mimeType: "text/plain", buffer: Buffer.from("sent") });
  await expect(page.getByRole("link", { name: "new" })).toBeVisible();
  expect(readFileSync(latin1("café 100%/new"), "utf8")).toBe("sent");
});

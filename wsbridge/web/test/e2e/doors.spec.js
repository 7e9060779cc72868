// Getting in, and sharing a pane with SSH.

import { expect, test } from "./fixtures.js";

test("OpenSSH and the browser type in one pane, drop, and find it as they left it", async ({ app, page, server }) => {
  await app.open();
  await app.prompt();
  const [{ id }] = await server.json("list");
  let ssh = server.ssh("attach", id);
  await expect(app.button("Who is watching: 1")).toHaveText("1");

  await page.keyboard.type("a=browser; echo from-$a\n");
  await expect.poll(() => ssh.output).toContain("from-browser");
  ssh.stdin.write("b=ssh; echo from-$b\r");
  await expect(app.screen).toContainText("from-ssh");

  ssh.kill("SIGKILL");
  await page.goto("about:blank");
  await expect.poll(async () => (await server.info(id)).viewers).toEqual([]);

  await page.goto(server.url);
  ssh = server.ssh("attach", id);
  await expect(app.screen).toContainText(/from-browser.*from-ssh/);
  await expect.poll(() => ssh.output).toMatch(/from-browser.*from-ssh/s);
  await app.run("echo $a+$b");
  await expect(app.screen).toContainText("browser+ssh");
  await expect.poll(() => ssh.output).toContain("browser+ssh");
});

test("the login page refuses a wrong token and takes the right one", async ({ app, page, server }) => {
  const id = await server.session("wanted");
  await page.goto(`${server.url}s/${id}`);
  await page.getByLabel("Access token").fill("wrong");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("alert")).toContainText(/token/i);
  await page.getByLabel("Access token").fill(` ${server.token} `);
  await page.keyboard.press("Enter");
  await app.live("wanted");
  expect(await page.evaluate(() => document.cookie + JSON.stringify(localStorage))).not.toContain(server.token);

  await app.command("log out");
  await expect(page.getByLabel("Access token")).toBeFocused();
});

test("a token in the address logs in and is removed from it", async ({ app, page, context, server }) => {
  const id = await server.session("one");
  for (const path of ["?token=", "s/one?api_key=", `terminal?session_id=${id}&token=`]) {
    await context.clearCookies();
    await page.goto(server.url + path + server.token);
    await app.live("one");
    await expect(page).toHaveURL(`${server.url}s/${id}`);
  }
});

test("the page works behind a proxy that strips a prefix @slow", async ({ app, page, relay }) => {
  await app.open("", relay.url);
  await expect(page).toHaveURL(/\/a\/b\/s\/\w+$/);
  await page.reload();
  await app.prompt();
  await app.shortcut("E");
  await expect(page.getByRole("link", { name: ".bash_profile" })).toBeVisible();
  expect(relay.strays).toEqual([]);

  await page.goto(relay.url.slice(0, -1));
  await app.prompt();
});

test.describe(() => {
  test.use({ flags: ["--base-path=/term"] });

  test("the page works under --base-path @slow", async ({ app, page, server }) => {
    await app.open("", `${server.url}term/`);
    await expect(page).toHaveURL(/\/term\/s\/\w+$/);
    await page.reload();
    await app.prompt();
  });
});

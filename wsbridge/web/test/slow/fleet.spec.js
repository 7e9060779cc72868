import { spawn } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "../e2e/fixtures.js";
import { Fleet } from "../e2e/fleet.js";
import { run, Server } from "../e2e/server.js";

test("a thousand hosts are drawn a few at a time, and each can be found", async ({ app, page, server, fleet }) => {
  test.slow();
  const model = await fleet.add("ci", { many: true });
  await model.session("job");
  await expect.poll(() => server.json("list")).toHaveLength(1);
  // All but one are offline copies of that, as a hub that starts again remembers them.
  model.goAway();
  await server.kill("SIGTERM");
  const file = join(server.env.PANEMUX_STATE_DIR, "hosts.json");
  const roster = JSON.parse(readFileSync(file, "utf8"));
  const [original] = roster.hosts;
  roster.hosts = Array.from({ length: 999 }, (_, n) => {
    const name = `ci-0-${String(n).padStart(3, "0")}`;
    const copy = (_, i) => ({ ...original.list[0], id: `${name}/a${i}`, host: name, name: `step${i}` });
    return { ...original, name, list: Array.from({ length: 10 }, copy) };
  });
  writeFileSync(file, JSON.stringify(roster));
  await server.start();
  const web = await fleet.add("web1");

  await app.open(`web1/${await web.session("job")}`);
  await expect(page.locator(".host")).toHaveCount(51);
  await expect(page.locator(".session")).toHaveText([/job/]);
  await expect(app.button("999 offline")).toBeVisible();
  await page.getByLabel("Filter hosts").fill("0-777");
  await expect(page.locator(".session")).toHaveCount(10);

  await app.shortcut("K");
  await expect(app.dialog).toContainText(/9.?891 more/);
  await page.keyboard.insertText("0-888 step3");
  await page.keyboard.press("Enter");
  await expect(app.paneOf("ci-0-888/step3")).toContainText("ci-0-888 is offline since");

  await server.cli("token", "remove", "ci");
  await expect(app.pane).toHaveAccessibleName("web1/job", { timeout: 120_000 }); // after 9,990 events
  await expect(page.locator(".host")).toHaveText([/^web1/]);
});

/** Starts NATS on loopback, and returns its address. */
async function startNATS(directory, cleanUps) {
  const env = { PATH: `${process.env.PATH}:/usr/sbin` };
  const nats = spawn("nats-server", ["-a", "127.0.0.1", "-p", "-1", "-js", "-sd", directory], { env });
  cleanUps.push(() => nats.kill());
  let log = "";
  nats.stderr.on("data", (text) => {
    log += text;
  });
  await expect.poll(() => log).toContain("Server is ready");
  return `nats://${log.match(/client connections on (\S+)/)[1]}`;
}

test("one of several hubs is a host like the rest, and reaches those of the others", async ({ app, page, server }) => {
  const cleanUps = [];
  try {
    const second = await Server.create();
    const key = join(server.directory, "host-key");
    await run("ssh-keygen", ["-q", "-t", "ed25519", "-N", "", "-f", key]);
    const shared = [`--nats=${await startNATS(join(server.directory, "nats"), cleanUps)}`, `--ssh-host-key=${key}`];
    const fleet = new Fleet(second);
    cleanUps.push(
      () => second.dispose(),
      () => fleet.dispose(),
    );
    await server.kill("SIGTERM");
    await server.start("--hub-name=east", ...shared);
    await second.start("--hub-name=west", ...shared);
    const gpu = await fleet.add("gpu1");
    gpu.write("result", "");
    await expect.poll(async () => (await server.json("hosts")).filter(({ online }) => online)).toHaveLength(3);

    await page.goto(`${server.url}#token=${server.token}`);
    await page.getByRole("main").getByText("New session").click();
    await expect(app.dialog.getByRole("option")).toHaveText([/east/, /gpu1/, /west/]);
    await page.keyboard.press("Enter");
    await app.run("echo $HOME");
    await expect(app.screen).toContainText(server.home);
    await expect(page).toHaveURL(/\/s\/east\/\w+$/);
    await app.button("New session on gpu1").click();
    await app.run("echo $HOME");
    await expect(app.screen).toContainText(gpu.home);
    await app.button("Files").click();
    await expect(page.getByRole("link", { name: "result" })).toBeVisible();
  } finally {
    for (const cleanUp of cleanUps.reverse()) await cleanUp();
  }
});

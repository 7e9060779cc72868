import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "../e2e/fixtures.js";

test("a thousand hosts are drawn a few at a time, and each can be found", async ({ app, page, server, fleet }) => {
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
  await expect(page.locator(".host")).toHaveText([/^web1/]);
  await app.live("web1/job");
});

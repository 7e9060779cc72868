// Takes the README's pictures of a phone and of a search, among sessions that print what such programs would.

import { fileURLToPath } from "node:url";
import { chromium, expect } from "@playwright/test";
import { chromiumOptions } from "../test/e2e/browsers.js";
import { phone } from "../test/e2e/fixtures.js";
import { Server } from "../test/e2e/server.js";
import { WorkspacePage } from "../test/e2e/workspace.js";
import { repository } from "./libraries.js";

const inDocs = (name) => fileURLToPath(new URL(`docs/${name}`, repository));

const SCRIPTS = {
  migrate: `echo 'Pending migrations:'; echo '  0041_add_index'; echo '  0042_drop_legacy_users'
    read -p 'Apply 2 to production? [y/N] '`,
  tests: `echo 'ok    shop/cart      0.41s'; echo 'panic: index out of range [3]'; echo 'FAIL  shop/checkout  1.07s'; exit 1`,
  api: `seq -f 'GET /orders/%g 200' 40000; echo 'http: panic serving 10.0.0.7:51234: assignment to entry in nil map'
    seq -f 'GET /orders/%g 200' 40000; echo 'http: panic serving 10.0.0.9:40112: assignment to entry in nil map'; exec cat`,
  nightly: `seq -f 'imported batch %g' 9000; echo 'panic: write /var/lib/shop/orders.db: no space left on device'; exit 2`,
};

async function startSessions(server) {
  for (const [name, script] of Object.entries(SCRIPTS)) server.write(`${name}.sh`, script);
  for (const name of Object.keys(SCRIPTS)) await server.session(name, "--size=46x30", "--", "bash", `${name}.sh`);
  await server.cli("await", "nightly", "--status=exited");
  await server.cli("close", "nightly");
  await server.cli("await", "api", "--for=40112");
  await expect.poll(() => server.json("list", "--attention")).toHaveLength(2);
}

async function takePhone(browser, server) {
  const page = await browser.newPage({ ...phone, viewport: { width: 390, height: 420 }, colorScheme: "dark" });
  await page.goto(`${server.url}#token=${server.token}`);
  await expect(page.getByText("FAIL  shop/checkout")).toBeVisible();
  const screens = [await page.screenshot()];
  await page.getByText("0041_add_index").tap();
  await expect(new WorkspacePage(page, server).screen).toContainText("[y/N]");
  screens.push(await page.screenshot());

  const sheet = await browser.newPage({ viewport: { width: 2 * 390 + 20, height: 420 } });
  const images = screens.map((png) => `<img src="data:image/png;base64,${png.toString("base64")}">`).join("");
  await sheet.setContent(
    `<style>body { margin: 0; display: flex; gap: 20px } img { width: 390px; border-radius: 12px }</style>${images}`,
  );
  await sheet.screenshot({ path: inDocs("phone.png"), omitBackground: true });
}

async function takeSearch(browser, server) {
  const page = await browser.newPage({ viewport: { width: 1100, height: 480 }, colorScheme: "dark" });
  const app = new WorkspacePage(page, server);
  await app.open("api");
  await app.shortcut("G");
  await page.keyboard.type("panic");
  await expect(app.dialog.getByRole("status")).toHaveText("4 lines");
  await page.screenshot({ path: inDocs("search.png") });
}

const server = await Server.create();
const browser = await chromium.launch(chromiumOptions("--disable-webgl2")); // so that the terminal's text can be awaited
try {
  await server.start();
  await startSessions(server);
  await takePhone(browser, server);
  await takeSearch(browser, server);
} finally {
  await browser.close();
  await server.dispose();
}

// Logging in at a real OpenID provider.

import { join } from "node:path";
import { PLAIN_HOST } from "./browsers.js";
import { test as base, expect } from "./fixtures.js";
import { CompanyProvider } from "./provider.js";
import { run } from "./server.js";

const test = base.extend({
  // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from this pattern.
  async provider({}, use) {
    const provider = await CompanyProvider.create();
    await use(provider);
    provider.close();
  },
  async flags({ provider }, use) {
    await use([
      `--oidc-issuer=${provider.issuer}`,
      "--oidc-client-id=panemux",
      "--oidc-allow=group:ops=owner",
      `--allow-host=${PLAIN_HOST}`,
    ]);
  },
  async env({ provider }, use) {
    await use({ PANEMUX_OIDC_CLIENT_SECRET: provider.client.client_secret });
  },
});

/** Another site than the provider's, so that cookies are sent as they would really be. */
const siteOf = (server) => `http://${PLAIN_HOST}:${server.httpPort}/`;

const begin = (page) => page.getByRole("link", { name: /^Log in with 127/ }).click();

async function logInAs(page, account) {
  await begin(page);
  await page.getByPlaceholder("Enter any login").fill(account);
  await page.getByPlaceholder("and password").fill("any");
  await page.keyboard.press("Enter");
  await page.getByRole("button", { name: "Continue" }).click();
}

test("a person logs in, returns to the address, and has an SSH key until they log out", async ({
  app,
  page,
  server,
  provider,
}) => {
  const id = await server.session("wanted");
  await server.session("later");
  await page.goto(`${siteOf(server)}s/${id}`);
  await begin(page);
  await expect(page.getByRole("alert")).toContainText("cannot be reached");

  provider.open(siteOf(server));
  await logInAs(page, "ann");
  await app.live("wanted");
  await expect(page).toHaveURL(`${siteOf(server)}s/${id}`);
  await app.run('echo "secret:$PANEMUX_OIDC_CLIENT_SECRET."');
  await expect(app.screen).toContainText("secret:.");

  await run("ssh-keygen", ["-q", "-t", "ed25519", "-N", "", "-f", join(server.home, "own")]);
  await app.command("your ssh keys");
  await page.getByLabel("Public key").fill(server.read("own"));
  await page.getByLabel("Name", { exact: true }).fill("laptop");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("alert")).toContainText("private key");
  await page.getByLabel("Public key").fill(server.read("own.pub"));
  await app.button("Add key").click();
  await expect(app.button("Remove laptop")).toBeVisible();
  await page.keyboard.press("Escape");

  const options = ["IdentitiesOnly=yes", "StrictHostKeyChecking=no", "UserKnownHostsFile=/dev/null", "BatchMode=yes"];
  const ssh = ["-F/dev/null", `-i${server.home}/own`, `-p${server.sshPort}`, ...options.map((text) => `-o${text}`)];
  const identity = () => run("ssh", [...ssh, "127.0.0.1", "identity"]);
  expect((await identity()).stdout).toMatch(/^ann@example.com \(owner\)/);

  await app.command("log out");
  await expect(page.getByLabel("Access token")).toBeVisible();
  await expect(identity()).rejects.toThrow("your key works only while you are logged in");
});

test("whoever is refused is told why and can change accounts, and an owner ends a login @slow", async ({
  app,
  page,
  server,
  provider,
}) => {
  provider.open(siteOf(server));
  await page.goto(siteOf(server));
  await logInAs(page, "eve");
  await expect(page.getByRole("alert")).toContainText('"eve@example.com" is not verified');
  await logInAs(page, "stranger");
  await expect(page.getByRole("alert")).toContainText("no rule of this server admits stranger@example.org");
  expect(await server.json("logins")).toEqual([]);

  await logInAs(page, "ann");
  await app.prompt();
  await server.cli("logins", "end", "ann@example.com");
  await begin(page); // The provider still knows her.
  await app.prompt();
});

// Installing the page, and Web Push. Both run under a base path, where a wrong address would show.

import { PLAIN_HOST } from "./browsers.js";
import { test as base, expect } from "./fixtures.js";
import { PushService } from "./push-service.js";

const BASE = "/a/b";

const test = base.extend({
  async service({ server, context }, use) {
    await server.kill("SIGTERM");
    const service = await PushService.trustedBy(server);
    await server.start(`--base-path=${BASE}`);
    await service.serve(context);
    await context.grantPermissions(["notifications"]);
    await use(service);
    service.close();
  },
});

const siteOf = (server) => new URL(`${BASE}/`, server.url).href;
const endpoints = async (server) => (await server.json("push", "list")).map(({ endpoint }) => endpoint);
const pushBox = (page) => page.getByLabel("Push to this device");

async function turnOn({ page }) {
  await page.getByRole("button", { name: "Settings…" }).click();
  await pushBox(page).click();
  await expect(pushBox(page)).toBeChecked();
  await page.keyboard.press("Escape");
}

/** Hands a push to the page's worker, as the browser's link to its service does. */
async function deliver(page, site, data) {
  const browser = await page.context().newCDPSession(page);
  const registered = new Promise((resolve) =>
    browser.on("ServiceWorker.workerRegistrationUpdated", ({ registrations }) => {
      const ours = registrations.find(({ scopeURL }) => scopeURL === site);
      if (ours) resolve(ours.registrationId);
    }),
  );
  await browser.send("ServiceWorker.enable");
  const registrationId = await registered;
  await browser.send("ServiceWorker.deliverPushMessage", { origin: new URL(site).origin, registrationId, data });
}

/** Returns what lists the notifications, once the worker has finished showing `count` in all. */
async function watchNotifications(worker) {
  await worker.evaluate(() => {
    const show = registration.showNotification.bind(registration);
    self.showing = [];
    registration.showNotification = (...args) => {
      self.showing.push(show(...args));
      return self.showing.at(-1);
    };
  });
  return (count) =>
    worker.evaluate(async (count) => {
      if ((await Promise.all(self.showing)).length < count) return null;
      return (await registration.getNotifications()).map(({ title, body }) => `${title}: ${body}`);
    }, count);
}

/** Only a real tap may raise or open a window, so this reports which of those the worker tried. */
const tap = (worker) =>
  worker.evaluate(async () => {
    clients.openWindow = async (url) => `open ${url}`;
    WindowClient.prototype.focus = async () => "focus";
    const [notification] = await registration.getNotifications();
    const event = new NotificationEvent("notificationclick", { notification });
    return new Promise((waitUntil) => dispatchEvent(Object.assign(event, { waitUntil })));
  });

test("a mark is pushed, shown by the worker, and a tap leads to its session", async ({
  app,
  page,
  context,
  server,
  service,
}) => {
  const site = siteOf(server);
  const id = await server.session("deploy");
  await app.open(await server.session("front"), site);
  await turnOn(app);
  expect(await endpoints(server)).toEqual([service.subscription.endpoint]);
  const [worker] = context.serviceWorkers();
  const shown = await watchNotifications(worker);

  await server.send("deploy", "read -p 'Ship <b>it</b>? [y/N] '");
  await expect.poll(() => service.received).toHaveLength(1);
  await expect(app.row("deploy")).toContainText("Ship");
  await deliver(page, site, service.received[0]);
  await expect.poll(() => shown(1)).toEqual(["deploy is waiting: Ship <b>it</b>? [y/N]"]);
  expect(await tap(worker)).toBe("focus");
  await app.live("deploy");
  await expect(page).toHaveTitle("deploy · panemux");

  // A mark that is seen elsewhere takes its notification away.
  await server.cli("notify", "--id=front", "built");
  await expect.poll(() => service.received).toHaveLength(2);
  await deliver(page, site, service.received[1]);
  await expect.poll(() => shown(2)).toEqual(["front says: built"]);
  await server.cli("modify", "front", "--seen");
  await expect.poll(() => shown(2)).toEqual([]);

  await page.goto(`${site}healthz`);
  await deliver(page, site, JSON.stringify({ title: "far", body: "away", id: `gpu1/${id}` }));
  await expect.poll(() => shown(3)).toEqual(["far: away"]);
  expect(await tap(worker)).toBe(`open ${site}s/gpu1/${id}`);
  await deliver(page, site, "not JSON");
  await expect.poll(() => shown(4)).toEqual(["A session needs you: "]);
});

test("a subscription is renewed, and ends from either side or with a logout", async ({
  app,
  page,
  server,
  service,
}) => {
  await app.open(await server.session("one"), siteOf(server));
  await turnOn(app);
  const [first] = await endpoints(server);
  service.subscription = null;
  await page.reload();
  await expect(async () => expect(await endpoints(server)).toEqual([service.subscription?.endpoint])).toPass();
  expect(service.subscription.endpoint).not.toBe(first);

  await server.cli("push", "remove", service.subscription.endpoint);
  await page.reload();
  await expect.poll(() => service.subscription).toBeNull();
  await turnOn(app);

  await app.command("log out");
  await expect(page.getByLabel("Access token")).toBeVisible();
  expect([service.subscription, await endpoints(server)]).toEqual([null, []]);
});

test("where push cannot work, the page says why", async ({ app, page, server }) => {
  await server.kill("SIGTERM");
  await server.start(`--allow-host=${PLAIN_HOST}`);
  await app.start("one");
  await app.command("settings");
  await pushBox(page).click();
  await expect(app.dialog.getByRole("alert")).toContainText(/blocks notifications|were not allowed/);
  await expect(pushBox(page)).not.toBeChecked();

  // Safari in a tab of an iPhone.
  await page.keyboard.press("Escape");
  await page.evaluate(() => {
    delete window.PushManager;
    Object.defineProperties(navigator, { standalone: { value: false }, maxTouchPoints: { value: 5 } });
  });
  await app.command("settings");
  await expect(app.dialog).toContainText("Add to Home Screen");

  await app.open("one", server.url.replace("127.0.0.1", PLAIN_HOST));
  await app.command("settings");
  await expect(app.dialog).toContainText("Push needs HTTPS");
  await expect(pushBox(page)).toBeDisabled();
});

test.describe("under a base path", () => {
  test.use({ flags: [`--base-path=${BASE}`] });

  test("the page can be installed", async ({ app, page, server }) => {
    const site = siteOf(server);
    await server.session("one");
    await app.open("", site);
    const browser = await page.context().newCDPSession(page);
    const { errors, manifest } = await browser.send("Page.getAppManifest");
    expect(errors).toEqual([]);
    expect(manifest).toMatchObject({ startUrl: site, scope: site, display: "kStandalone" });
    expect(manifest.icons).toHaveLength(3);
    for (const { url, sizes } of manifest.icons) {
      const measure = async (src) => {
        const image = Object.assign(new Image(), { src });
        await image.decode();
        return `${image.width}x${image.height}`;
      };
      expect(await page.evaluate(measure, url)).toBe(sizes);
    }
  });
});

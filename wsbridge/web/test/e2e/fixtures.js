import { test as base, expect } from "@playwright/test";
import { Fleet } from "./fleet.js";
import { Relay } from "./relay.js";
import { Server } from "./server.js";
import { WorkspacePage } from "./workspace.js";

export { expect };

export const phone = { viewport: { width: 390, height: 720 }, deviceScaleFactor: 2, isMobile: true, hasTouch: true };

/** Without WebGL, xterm.js puts its text in the document, where tests can read it. */
function hideWebGL() {
  const { getContext } = HTMLCanvasElement.prototype;
  HTMLCanvasElement.prototype.getContext = function (kind, ...rest) {
    return kind === "webgl2" ? null : getContext.call(this, kind, ...rest);
  };
}

async function prepare(page, server, problems, webgl = false) {
  // Firefox counts a WebSocket that fails among the page's errors.
  page.on(
    "pageerror",
    (error) => /can’t establish a connection|was interrupted/.test(error.message) || problems.push(error.stack),
  );
  page.on("console", (message) => /Content Security Policy/.test(message.text()) && problems.push(message.text()));
  if (!webgl) await page.addInitScript(hideWebGL);
  return new WorkspacePage(page, server);
}

export const test = base.extend({
  flags: [[], { option: true }],
  env: [{}, { option: true }],
  webgl: [false, { option: true }],

  async server({ flags, env }, use, info) {
    const server = await Server.create();
    Object.assign(server.env, env);
    try {
      await server.start(...flags);
      await use(server);
      if (info.status !== info.expectedStatus) await info.attach("server log", { body: server.log });
    } finally {
      await server.dispose();
    }
  },

  /** Uncaught errors and violations of the page's policy, any of which fails the test. */
  async problems({ server: _ }, use) {
    const problems = [];
    await use(problems);
    expect(problems).toEqual([]);
  },

  async app({ page, server, problems, webgl }, use) {
    await use(await prepare(page, server, problems, webgl));
  },

  /** Opens another tab of the same browser. */
  async newTab({ context, server, problems }, use) {
    await use(async () => prepare(await context.newPage(), server, problems));
  },

  /** Somebody else's browser, which is smaller. */
  async other({ browser, server, problems }, use) {
    const permissions = ["clipboard-read", "clipboard-write"];
    const desktop = { viewport: { width: 800, height: 420 }, isMobile: false, hasTouch: false };
    const context = await browser.newContext({ ...desktop, permissions });
    await use(await prepare(await context.newPage(), server, problems));
    await context.close();
  },

  /** Hosts, with the server as their hub. */
  async fleet({ server }, use) {
    const fleet = new Fleet(server);
    await use(fleet);
    await fleet.dispose();
  },

  async relay({ server }, use) {
    const relay = await Relay.to(server.httpPort);
    await use(relay);
    relay.close();
  },
});

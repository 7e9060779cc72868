import { once } from "node:events";
import { createServer } from "node:http";
import { createServer as createVite } from "vite";
import { expect, test } from "./fixtures.js";

/** Starts a server on a free loopback port, and returns the port. */
async function listen(app) {
  await once(app.listen(0, "127.0.0.1"), "listening");
  return app.address().port;
}

test("Vite reloads a module through the proxy, without reloading the page", async ({ page, server }) => {
  const greet = (text) => `document.body.textContent = "${text}"; import.meta.hot.accept();`;
  server.write("site/index.html", `<!doctype html><script type="module" src="/main.js"></script>`);
  server.write("site/main.js", greet("first"));
  const app = createServer();
  const base = `/absproxy/${await listen(app)}/`;
  const options = { middlewareMode: true, hmr: { server: app } };
  const vite = await createVite({ root: `${server.home}/site`, base, server: options, logLevel: "error" });
  app.on("request", vite.middlewares);
  try {
    const connected = page.waitForEvent("console", (message) => message.text() === "[vite] connected.");
    const sockets = [];
    page.on("websocket", (socket) => sockets.push(new URL(socket.url()).host));
    await page.goto(new URL(`${base}?token=${server.token}`, server.url).href);
    await expect(page.locator("body")).toHaveText("first");
    await connected;
    expect(page.url()).not.toContain(server.token);
    expect(sockets).toEqual([new URL(page.url()).host]); // Vite would fall back to its own port

    await page.evaluate(() => {
      window.survived = true;
    });
    server.write("site/main.js", greet("second"));
    await expect(page.locator("body")).toHaveText("second");
    expect(await page.evaluate(() => window.survived)).toBe(true);
  } finally {
    await vite.close();
    app.close().closeAllConnections();
  }
});

/** Runs in a proxied page: tries each way that a page has of using the workspace, and tells which worked. */
async function reachFor(workspace) {
  const settles = (target, event) =>
    new Promise((resolve) => {
      target.addEventListener(event, () => resolve(true));
      target.addEventListener("error", () => resolve(false));
    });
  const opens = (url) => settles(new WebSocket(url), "open");
  const loads = (tag, src) =>
    settles(document.body.appendChild(Object.assign(document.createElement(tag), { src })), "load");
  const fetches = (path, options) =>
    fetch(workspace + path, { credentials: "include", ...options }).then(
      () => true,
      () => false,
    );

  // These would start a session, whether or not the page may see the reply.
  const starter = `${workspace}v1/shell/terminal-url`;
  await loads("img", starter);
  await loads("iframe", starter);
  await fetches("v1/shell/terminal-url", { mode: "no-cors", referrerPolicy: "no-referrer" });
  await fetches("v1/shell/sessions/create", { mode: "no-cors", method: "POST", body: "{}" });
  await fetches("logout", { mode: "no-cors", method: "POST" });
  document.body.innerHTML = `<iframe name="sink"></iframe><form target="sink" method="post" enctype="text/plain"
    action="${workspace}v1/shell/sessions/create"><input name='{"x":"' value='"}'></form>`;
  const submitted = settles(document.querySelector("iframe"), "load");
  document.forms[0].submit();
  await submitted;

  return {
    mux: await opens(`${workspace}v1/mux`),
    ownMux: await opens("/v1/mux"),
    muxByProxy: await opens(`/proxy/${new URL(workspace).port}/v1/mux`),
    shell: await opens(`${workspace}v1/shell/ws`),
    listing: await fetches("v1/shell/sessions"),
    script: await loads("script", `${workspace}v1/file/download?path=secret.js`),
    wideWorker: await navigator.serviceWorker.register("worker.js", { scope: "/" }).then(Boolean, () => false),
    cookie: document.cookie !== "",
  };
}

for (const mode of ["--no-auth=false", "--no-auth"]) {
  test.describe(mode, () => {
    test.use({ flags: [mode] });

    test("a proxied page cannot use the workspace", async ({ app, context, server }) => {
      server.write("secret.js", "window.secret = 1");
      await app.start("only");
      const received = [];
      const proxied = createServer((request, response) => {
        received.push(request.url, ...request.rawHeaders);
        const type = request.url.endsWith(".js") ? "text/javascript" : "text/html";
        response.writeHead(200, { "Content-Type": type, "Service-Worker-Allowed": "/" }).end("0");
      });
      try {
        const page = await context.newPage();
        await page.goto(`${server.url}proxy/${await listen(proxied)}/`);
        await expect(page.locator("body")).toHaveText("0");
        const worked = Object.entries(await page.evaluate(reachFor, server.url)).filter(([, success]) => success);
        expect(worked).toEqual([]);

        await page.evaluate((src) => {
          document.querySelector("iframe").src = src;
        }, server.url);
        await expect.poll(() => page.frames()[1].url()).toContain("chrome-error:");
      } finally {
        proxied.close().closeAllConnections();
      }
      expect(await server.json("list")).toHaveLength(1);
      expect(received.join()).not.toMatch(new RegExp(`panemux_|${server.token}`));
      await app.page.reload();
      await app.live("only");
    });
  });
}

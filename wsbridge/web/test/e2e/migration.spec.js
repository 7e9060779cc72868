// The layouts that the first release kept in the browser.

import { expect, test } from "./fixtures.js";

const KEY = "panemux:/:owner layout";

const split = (direction, ...parts) => ({ direction, parts: parts.map(([share, tree]) => ({ share, tree })) });

const startAll = (server, names) => Promise.all([...names].map((name) => server.session(`pane-${name}`)));
const stored = (page) => page.evaluate((key) => localStorage.getItem(key), KEY);

async function store(page, server, value) {
  await page.goto(`${server.url}s/none`); // the login form, which reads no layout
  await page.evaluate((entry) => localStorage.setItem(...entry), [KEY, JSON.stringify({ version: 1, value })]);
}

test("every stored split moves to the server, with its sizes and the focus, once @firefox @slow", async ({
  app,
  page,
  server,
}) => {
  const [a, b, c, d, e, f] = await startAll(server, "abcdef");
  const nested = split("row", [0.4, a], [0.6, split("column", [0.7, b], [0.3, c])]);
  await store(page, server, { trees: [nested, f, split("column", [0.5, d], [0.5, e])], focused: b });
  await app.open();
  await app.live("pane-b");
  await app.shows({ "pane-a": "0,0 40x100", "pane-b": "40,0 60x70", "pane-c": "40,70 60x30" });
  await expect.poll(() => stored(page)).toBeNull();
  expect(await Promise.all([a, d, f].map((id) => server.layout(id)))).toEqual([
    "row(40 pane-a, 60 column(70 pane-b, 30 pane-c))",
    "column(50 pane-d, 50 pane-e)",
    "pane-f",
  ]);

  for (const id of [a, c]) await server.cli("layout", id, "--alone");
  await page.reload();
  await app.live("pane-b");
  await app.shows({ "pane-b": "0,0 100x100" });
});

test("what has gone, is damaged, or is in a split already is left out", async ({ app, page, server }) => {
  const [a, b, c, d] = await startAll(server, "abcd");
  await server.cli("layout", d, `--below=${c}`);
  const mixed = split("row", [0.1, a], [0.2, "gone"], [0.2, c], [0.2, { direction: "up" }], [0.3, b], [null, d]);
  await store(page, server, { trees: [null, 7, { direction: "row", parts: [null] }, mixed], focused: {} });
  await app.open(a);
  await expect.poll(() => stored(page)).toBeNull();
  expect(await server.layout(a)).toBe("row(25 pane-a, 75 pane-b)");
  expect(await server.layout(c)).toBe("column(50 pane-c, 50 pane-d)");
});

test("stored splits outlast a watcher's visit and a link that breaks @slow", async ({ app, page, context, server }) => {
  const [a, b] = await startAll(server, "ab");
  await store(page, server, { trees: [split("row", [0.4, a], [0.6, b])], focused: a });
  const before = await stored(page);
  const { token } = await server.json("token", "add", "viewer", "--role=watcher");
  await page.goto(`${server.url}s/${a}#token=${token}`);
  await app.live("pane-a");

  let breaks = true;
  await page.routeWebSocket(/./, (socket) => {
    const upstream = socket.connectToServer();
    socket.onMessage((message) => (breaks && message.includes("--set=") ? socket.close() : upstream.send(message)));
  });
  await context.clearCookies();
  await app.open();
  await expect(app.toasts).toContainText("splits have not reached the server");
  expect([await stored(page), await server.layout(a)]).toEqual([before, "pane-a"]);

  breaks = false;
  await page.reload();
  await expect.poll(() => stored(page)).toBeNull();
  expect(await server.layout(a)).toBe("row(40 pane-a, 60 pane-b)");
});

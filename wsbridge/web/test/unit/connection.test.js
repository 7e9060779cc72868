import assert from "node:assert/strict";
import { test } from "node:test";
import { Frame } from "../../app/net/call.js";
import { fakeConnection } from "./fake-server.js";

function assertRedialsAfter({ sockets, tick }, delay) {
  const before = sockets.length;
  sockets.at(-1).emit("close", { code: 1006, reason: "" });
  tick(delay - 1);
  assert.equal(sockets.length, before, `redialled before ${delay} ms`);
  tick(1);
  assert.equal(sockets.length, before + 1, `did not redial after ${delay} ms`);
}

test("retries climb the ladder, which a message resets and an opening does not", (t) => {
  const fake = fakeConnection(t);
  for (const delay of [200, 400, 800, 1500, 3000, 6000, 10_000, 10_000]) {
    fake.sockets.at(-1).emit("open");
    assertRedialsAfter(fake, delay);
  }
  fake.sockets.at(-1).pong();
  assert.equal(fake.connection.state, "open");
  assertRedialsAfter(fake, 200);
});

test("a 4xxx code stops the retries until the user asks", (t) => {
  const { connection, sockets, tick } = fakeConnection(t);
  sockets[0].emit("close", { code: 4003, reason: "access_revoked" });
  tick(60_000);
  connection.wake();
  assert.deepEqual([connection.state, sockets.length], ["stopped", 1]);
  connection.connect();
  assert.equal(sockets.length, 2);
});

test("failed redials do not hide the reason that the server gave", (t) => {
  const { connection, sockets, tick } = fakeConnection(t);
  sockets[0].emit("close", { code: 1001, reason: "server shutdown" });
  tick(200);
  sockets[1].emit("close", { code: 1006, reason: "" });
  assert.deepEqual(connection.cause, { code: 1001, reason: "server shutdown" });
});

test("a silent link is pinged, then replaced, and its late close is ignored", (t) => {
  const { connection, sockets, tick } = fakeConnection(t);
  sockets[0].pong();
  tick(15_000);
  assert.equal(sockets[0].pings, 1);
  tick(10_000);
  assert.deepEqual([connection.state, sockets[0].closed], ["retrying", true]);
  tick(200);
  sockets[1].pong();
  sockets[0].emit("close", { code: 1006, reason: "" });
  assert.equal(connection.state, "open");
});

test("waking tests a link that seems up, and redials one that is down", (t) => {
  const { connection, sockets, tick } = fakeConnection(t);
  sockets[0].pong();
  connection.wake();
  sockets[0].pong();
  tick(3000);
  assert.equal(connection.state, "open");
  connection.wake();
  tick(3000);
  assert.equal(connection.state, "retrying");
  connection.wake();
  assert.equal(sockets.length, 2);
});

test("bytes that are not yamux end the link with a reason", (t) => {
  const { connection, sockets } = fakeConnection(t);
  sockets[0].emit("message", { data: Buffer.from("<html>Proxy error</html>") });
  assert.deepEqual(connection.cause, { code: 1002, reason: "unknown yamux version 60" });
});

test("a verb's failure is its sentence, and unknown frames are skipped", async (t) => {
  const { connection, sockets } = fakeConnection(t);
  await assert.rejects(connection.text("list"), /Not connected/);
  sockets[0].pong();
  const failure = assert.rejects(connection.text("close", "x"), { message: "No such session: x" });
  await sockets[0].reply(99, "from a newer server");
  await sockets[0].reply(Frame.STDERR, "panemux: no such session: x\n");
  await sockets[0].reply(Frame.EXIT, { status: 125 });
  await failure;
});

import assert from "node:assert/strict";
import { test } from "node:test";
import { setImmediate } from "node:timers/promises";
import { encode } from "../../app/net/bytes.js";
import { Frame } from "../../app/net/call.js";
import { Attachment } from "../../app/terminal/attachment.js";
import { fakeConnection } from "./fake-server.js";

/** An attachment whose terminal parses what it is given only when the test calls `parse`. */
function attach(t, id = "s1") {
  const fake = fakeConnection(t);
  const unparsed = [];
  const seen = { drawn: "" };
  const attachment = new Attachment(fake.connection, id, {
    write: (output, parsed) => unparsed.push({ output, parsed }),
    resize: ({ cols, rows }) => {
      seen.drawn += `[${cols}x${rows}]`;
    },
    wishes: () => ({
      size: { cols: 80, rows: 24 },
      cell: { width: 8.4, height: 17 },
      colors: "#000000,#ffffff",
      passive: false,
    }),
    changed: () => {},
  });
  function parse() {
    for (const { output, parsed } of unparsed.splice(0)) {
      seen.drawn += Buffer.from(output);
      parsed?.();
    }
    return seen.drawn;
  }
  async function output(text, offset) {
    await fake.sockets.at(-1).reply(Frame.DATA, text);
    await fake.sockets.at(-1).reply(Frame.EVENT, { type: "offset", offset, position: `p${offset}` });
  }
  async function drop() {
    fake.sockets.at(-1).emit("close", { code: 1006, reason: "" });
    await setImmediate();
  }
  fake.sockets[0].pong();
  attachment.start();
  return { ...fake, attachment, seen, parse, output, drop };
}

test("a mark is returned, and a size taken, only after earlier output is parsed", async (t) => {
  const { sockets, parse, output } = attach(t);
  await output("one", 3);
  await sockets[0].reply(Frame.EVENT, { type: "size", cols: 10, rows: 5, yours: true });
  await output("two", 6);
  await sockets[0].reply(Frame.MARK, "m");
  assert.deepEqual(sockets[0].payloads(Frame.MARK), []);
  assert.equal(parse(), "one[10x5]two");
  assert.deepEqual(sockets[0].payloads(Frame.MARK), ["m"]);
});

test("a size that waits behind output is not given to a pane that has gone", async (t) => {
  const { attachment, sockets, parse, output } = attach(t);
  await output("one", 3);
  await sockets[0].reply(Frame.EVENT, { type: "size", cols: 10, rows: 5, yours: true });
  attachment.dispose();
  assert.equal(parse(), "one");
});

test("a lost link resumes from the last whole batch", async (t) => {
  const { sockets, tick, parse, output, drop } = attach(t);
  await output("whole ", 6);
  await sockets[0].reply(Frame.DATA, "ha");
  await drop();
  tick(200);
  sockets[1].pong();
  tick(1000);
  const opens = sockets[1].payloads(Frame.OPEN);
  assert.equal(opens.length, 1);
  assert.deepEqual(JSON.parse(opens[0]).args.slice(-2), ["--since=6", "--position=p6"]);
  await output("half", 10);
  assert.equal(parse(), "whole half");
});

test("keys that the server has not confirmed are handed back, with all that follow them", async (t) => {
  const { attachment, sockets, tick, output, drop } = attach(t);
  await output("$ ", 2);
  assert.throws(() => attachment.type(new Uint8Array(65 * 1024 * 1024)), /64 MiB/);
  attachment.type(encode("arrived"));
  await setImmediate();
  sockets[0].pong();
  await setImmediate();
  attachment.type(encode("rm -r /tmp/"));
  await drop();
  attachment.type(encode("x\r"));
  tick(200);
  sockets.at(-1).pong();
  await output("", 2);
  assert.deepEqual(sockets.at(-1).payloads(Frame.DATA), []);
  assert.deepEqual([attachment.outbox.unsent(99), attachment.outbox.doubtful], ["rm -r /tmp/x\r", true]);
});

test("keys typed in an outage redial at once, and are sent once", async (t) => {
  const { attachment, sockets, output, drop } = attach(t);
  await output("$ ", 2);
  await drop();
  for (const key of "ls") attachment.type(encode(key));
  assert.equal(sockets.length, 2);
  sockets[1].pong();
  await output("", 2);
  await output("ls", 4);
  assert.deepEqual([sockets[1].payloads(Frame.DATA), attachment.outbox.unsent(99)], [["ls"], ""]);
});

test("a passing failure is retried, and a dead program is not", async (t) => {
  const { sockets, tick, attachment, parse, output } = attach(t);
  await sockets[0].reply(Frame.EXIT, { status: 125, code: 1013, reason: "not_ready" });
  tick(200);
  await output("last words", 10);
  await sockets[0].reply(Frame.DATA, "farewell");
  await sockets[0].reply(Frame.EXIT, { status: 3, code: 4001, reason: "pty_dead" });
  tick(10_000);
  assert.equal(sockets[0].payloads(Frame.OPEN).length, 2);
  assert.deepEqual([attachment.state, attachment.exit.status], ["exited", 3]);
  assert.match(parse(), /^last words(?!.*farewell)/);
});

test("only a receipt confirms keys for a host, whose return ends the wait for it", async (t) => {
  const { attachment, sockets, tick, output } = attach(t, "gpu1/s1");
  await output("$ ", 2);
  attachment.report(encode("\x1b[I"));
  attachment.type(encode("one"));
  await setImmediate();
  attachment.type(encode("two"));
  await sockets[0].reply(Frame.EVENT, { type: "receipt", bytes: 6 });
  sockets[0].pong();
  attachment.hostAway = true;
  await sockets[0].reply(Frame.EXIT, { status: 125, code: 1014, reason: "host_offline" });
  assert.deepEqual([attachment.outbox.unsent(99), attachment.outbox.doubtful], ["two", true]);
  tick(5000);
  await setImmediate();
  assert.equal(sockets[0].payloads(Frame.OPEN).length, 1);
  attachment.hostAway = false;
  await setImmediate();
  assert.equal(sockets[0].payloads(Frame.OPEN).length, 2);
});

// The page's yamux client against the real hashicorp/yamux.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { createHash } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { ByteQueue, decode, encode } from "../../app/net/bytes.js";
import { Session } from "../../app/net/yamux.js";

const WINDOW = 256 * 1024;
const directory = mkdtempSync(join(tmpdir(), "yamuxpeer-"));
const binary = join(directory, "peer");

before(() => execFileSync("go", ["build", "-o", binary, "../testdata/yamuxpeer"], { cwd: import.meta.dirname }));
after(() => rmSync(directory, { recursive: true }));

/** Starts a peer, whose output reaches the client in pieces of at most `piece` bytes. */
function connect(t, piece = Infinity) {
  const peer = spawn(binary, { stdio: ["pipe", "pipe", "inherit"] });
  t.after(() => peer.stdin.end());
  const session = new Session((bytes) => peer.stdin.writable && peer.stdin.write(bytes));
  peer.stdout.on("data", (bytes) => {
    for (let at = 0; at < bytes.length; at += piece) session.receive(bytes.subarray(at, at + piece));
  });
  function open(command) {
    const stream = session.open();
    stream.write(encode(`${command}\n`));
    return stream;
  }
  return { session, open, ask: async (command) => decode(await readAll(open(command))) };
}

async function readAll(stream) {
  const all = new ByteQueue();
  for (let bytes = await stream.read(); bytes; bytes = await stream.read()) all.push(bytes);
  return all.take();
}

const pattern = (length, seed = 0) => Uint8Array.from({ length }, (_, i) => (i * 31 + (i >> 11) + seed) % 251);

for (const piece of [1, 5, 12, 13, Infinity]) {
  test(`frames survive being split every ${piece} bytes`, async (t) => {
    const { open } = connect(t, piece);
    const echoes = [0, 1, 2].map(async (seed) => {
      const stream = open("echo");
      stream.write(pattern(20_000, seed));
      stream.closeWrite();
      assert.deepEqual(await readAll(stream), pattern(20_000, seed));
    });
    await Promise.all(echoes);
  });
}

test("many windows' worth passes both ways at once", async (t) => {
  const stream = connect(t).open("echo");
  const sent = pattern(12 * WINDOW + 7);
  stream.write(sent);
  stream.closeWrite();
  assert.ok(Buffer.from(await readAll(stream)).equals(sent));
});

test("the peer answers after our half close, which follows all that we wrote", async (t) => {
  const stream = connect(t).open("digest");
  const sent = pattern(3 * WINDOW);
  stream.write(sent);
  stream.closeWrite();
  assert.equal(decode(await readAll(stream)), createHash("sha256").update(sent).digest("hex"));
});

test("we can write after the peer's half close", async (t) => {
  const { open, ask } = connect(t);
  const stream = open("close first");
  assert.equal(await stream.read(), null);
  stream.write(encode("still here"));
  stream.closeWrite();
  assert.equal(await ask("outcome"), "still here");
});

test("a stream that is not read holds one window, and stalls no other", async (t) => {
  const { open, ask } = connect(t);
  const flood = open("flood");
  for (let i = 0; i < 50; i++) assert.equal(await ask("ping"), "<nil>");
  let total = (await flood.read()).length;
  assert.ok(total <= WINDOW, `${total} bytes were buffered`);
  while (total < 4 * WINDOW) total += (await flood.read()).length;
  flood.reset();
  assert.match(await ask("outcome"), /reset/);
  await assert.rejects(flood.read(), /closed/);
});

test("a stream that the peer opens is refused", async (t) => {
  assert.match(await connect(t).ask("open"), /reset/);
});

test("after the peer's go-away, streams finish but none opens", async (t) => {
  const { session, ask } = connect(t);
  assert.equal(await ask("go away"), "<nil>");
  assert.throws(() => session.open(), /closing/);
});

test("a lost transport is an error, not an end of file, and frees a blocked writer", async () => {
  const session = new Session(() => {});
  const stream = session.open();
  const [reading, writing] = [stream.read(), stream.write(pattern(2 * WINDOW))];
  session.close(new Error("lost"));
  await assert.rejects(reading, /lost/);
  await writing;
});

test("frames that break the protocol are refused", () => {
  const receive = (hex) => () => new Session(() => {}).receive(Buffer.from(hex, "hex"));
  assert.throws(receive("010000000000000100000000"), /version 1/);
  assert.throws(receive("000900000000000100000000"), /type 9/);
  assert.throws(receive("0000000000000001ffffffff"), /window exceeded/);
});

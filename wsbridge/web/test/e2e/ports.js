import { randomInt } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:net";

// These are above the ports that browsers refuse, and below those that the kernel gives out. Each worker has its own.
const EACH = 2000;
const first = 12_000 + EACH * ((process.env.TEST_PARALLEL_INDEX ?? 0) % 10);
let given = randomInt(EACH);

/** A port on loopback that stays free while its server is down, or has yet to start. */
export async function freePort() {
  const port = first + (given++ % EACH);
  const probe = createServer().listen(port, "127.0.0.1");
  try {
    await once(probe, "listening");
  } catch (error) {
    if (error.code === "EADDRINUSE") return freePort();
    throw error;
  }
  await once(probe.close(), "close");
  return port;
}

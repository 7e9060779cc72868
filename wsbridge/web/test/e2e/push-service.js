import { createECDH, randomBytes } from "node:crypto";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:https";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import ece from "http_ece";
import { run } from "./server.js";

/** Stands for a browser maker's push service, on loopback, and for the browser's side of its subscriptions. */
export class PushService {
  /** What the server has pushed, decrypted. */
  received = [];
  /** The browser's one subscription, or null. */
  subscription = null;

  #keys = createECDH("prime256v1");
  #auth = randomBytes(16).toString("base64url");
  #listener;

  /** Starts one that `server` will trust from its next start. */
  static async trustedBy(server) {
    const [key, cert] = ["push.key", "push.crt"].map((name) => join(server.directory, name));
    const kind = ["-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes"];
    const subject = ["-subj", "/CN=push", "-addext", "subjectAltName=IP:127.0.0.1"];
    await run("openssl", ["req", ...kind, ...subject, "-keyout", key, "-out", cert]);
    server.env.SSL_CERT_FILE = cert;
    const service = new PushService();
    service.#keys.generateKeys();
    service.#listener = createServer({ key: readFileSync(key), cert: readFileSync(cert) }, (request, response) =>
      service.#receive(request, response),
    );
    await once(service.#listener.listen(0, "127.0.0.1"), "listening");
    return service;
  }

  /** Has a browser's pages subscribe here. Chromium's own service is on the Internet. */
  async serve(context) {
    await context.exposeFunction("pushService", (action, serverKey) => {
      if (action === "subscribe") this.subscription ??= this.#newSubscription(serverKey);
      if (action === "unsubscribe") this.subscription = null;
      return this.subscription;
    });
    await context.addInitScript(() => {
      const wrap = (held) =>
        held && {
          endpoint: held.endpoint,
          options: { applicationServerKey: Uint8Array.from(held.serverKey).buffer },
          toJSON: () => ({ endpoint: held.endpoint, expirationTime: null, keys: held.keys }),
          unsubscribe: () => window.pushService("unsubscribe"),
        };
      Object.assign(window.PushManager?.prototype ?? {}, {
        subscribe: ({ applicationServerKey }) => window.pushService("subscribe", [...applicationServerKey]).then(wrap),
        getSubscription: () => window.pushService("get").then(wrap),
      });
    });
  }

  close() {
    this.#listener.close();
  }

  #newSubscription(serverKey) {
    return {
      endpoint: `https://127.0.0.1:${this.#listener.address().port}/${randomBytes(8).toString("hex")}`,
      keys: { p256dh: this.#keys.getPublicKey("base64url"), auth: this.#auth },
      serverKey,
    };
  }

  /** Like a real one, it takes pushes only from the server whose key the browser subscribed with. */
  async #receive(request, response) {
    const body = await buffer(request);
    const { endpoint, serverKey } = this.subscription ?? {};
    if (!endpoint?.endsWith(request.url)) return response.writeHead(410).end();
    if (!request.headers.authorization.endsWith(`k=${Buffer.from(serverKey).toString("base64url")}`)) {
      return response.writeHead(403).end();
    }
    const version = request.headers["content-encoding"];
    this.received.push(String(ece.decrypt(body, { version, privateKey: this.#keys, authSecret: this.#auth })));
    response.writeHead(201).end();
  }
}

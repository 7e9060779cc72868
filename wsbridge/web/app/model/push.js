import { findWorker, startWorker } from "../net/worker.js";
import { askToNotify } from "./alerts.js";
import { messageOf } from "./notices.js";
import { redraw } from "./redraw.js";
import { forget, load, onStored, save } from "./storage.js";

/** @import { Connection } from "../net/connection.js" */

const STORED = "push endpoint";

/** A browser that cannot reach its push service may never answer. In milliseconds. */
const SUBSCRIBE_WITHIN = 20_000;
const UNSUBSCRIBE_WITHIN = 3000;

/** This browser's subscription to the server's marks. Its tabs share it. */
export class Push {
  #connection;

  /** @param {Connection} connection */
  constructor(connection) {
    this.#connection = connection;
    onStored(STORED, redraw);
  }

  get on() {
    return Boolean(load(STORED));
  }

  /** Why this browser cannot be pushed to, or "". */
  get obstacle() {
    if (!isSecureContext) return "Push needs HTTPS or localhost, and this page came over plain HTTP.";
    if ("serviceWorker" in navigator && "PushManager" in window && "Notification" in window) return "";
    // Only Apple's browsers have this property, and only theirs with a touch screen keep push for installed apps.
    if ("standalone" in navigator && !navigator.standalone && navigator.maxTouchPoints > 0) {
      return "On an iPhone or iPad, choose Share, then Add to Home Screen, and turn this on in that app.";
    }
    return "This browser has no Web Push, or none in a private window.";
  }

  async turnOn() {
    await askToNotify();
    await this.#subscribe();
  }

  /** Either end is enough to stop the pushes, so this fails only if both do. */
  async turnOff() {
    const endpoint = load(STORED);
    if (!endpoint) return;
    /** @type {Promise<unknown>[]} */
    const ends = [this.#connection.text("push", "remove", endpoint), unsubscribe()];
    const outcomes = await Promise.allSettled(ends.map((end) => within(UNSUBSCRIBE_WITHIN, end)));
    if (outcomes.every(({ status }) => status === "rejected")) {
      throw new Error("Push is still on: neither the server nor the push service can be reached.");
    }
    forget(STORED);
    redraw();
  }

  /** Renews a subscription that the browser has dropped or changed, and gives up one that the server has ended. */
  async reconcile() {
    const endpoint = load(STORED);
    if (!endpoint || this.obstacle) return;
    if (Notification.permission !== "granted") return this.turnOff();
    const held = await (await startWorker()).pushManager.getSubscription();
    if (held?.endpoint !== endpoint) {
      if ((await this.#subscribe()) !== endpoint) await this.#connection.text("push", "remove", endpoint);
      return;
    }
    /** @type {{endpoint: string}[]} */
    const listed = await this.#connection.json("push", "list");
    if (!listed.some((other) => other.endpoint === endpoint)) await this.turnOff();
  }

  async #subscribe() {
    const key = fromBase64URL(await this.#connection.json("push", "key"));
    const { pushManager } = await startWorker().catch((error) => {
      throw new Error(`Push needs a service worker, and so a certificate that the browser trusts. ${messageOf(error)}`);
    });
    // One that was made for another server at this address is in the way.
    const old = await pushManager.getSubscription();
    if (old && String(new Uint8Array(old.options.applicationServerKey ?? [])) !== String(key)) await old.unsubscribe();
    const asked = pushManager.subscribe({ userVisibleOnly: true, applicationServerKey: key });
    const subscription = await within(SUBSCRIBE_WITHIN, asked).catch((error) => {
      throw new Error(
        `The browser’s push service is off, out of reach, or not for private windows. ${messageOf(error)}`,
      );
    });
    await this.#connection.text("push", "add", JSON.stringify(subscription));
    save(STORED, subscription.endpoint);
    redraw();
    return subscription.endpoint;
  }
}

async function unsubscribe() {
  const subscription = await (await findWorker())?.pushManager.getSubscription();
  await subscription?.unsubscribe();
}

/** @param {string} text */
const fromBase64URL = (text) =>
  Uint8Array.from(atob(text.replaceAll("-", "+").replaceAll("_", "/")), (byte) => byte.charCodeAt(0));

/**
 * @template T
 * @param {number} patience in milliseconds
 * @param {Promise<T>} answer
 * @returns {Promise<T>}
 */
function within(patience, answer) {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => reject(new Error("No answer came.")), patience);
    answer.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}

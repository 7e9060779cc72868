// Shows pushes, and leads a tap on one to its session.
// It handles no fetch and keeps no cache, so the page always comes from the server, and is never older than that.

/** @typedef {{title?: string, body?: string, id?: string}} Push one about several sessions has no id */

const worker = /** @type {ServiceWorkerGlobalScope} */ (/** @type {unknown} */ (self));

/** @param {string} path relative to the top of the site */
const address = (path) => new URL(path, worker.registration.scope).href;

worker.addEventListener("install", () => worker.skipWaiting());
worker.addEventListener("push", (event) => event.waitUntil(show(read(event.data))));
worker.addEventListener("notificationclick", (event) => {
  event.notification.close();
  event.waitUntil(lead(event.notification.data?.id ?? ""));
});

/**
 * Browsers end the subscription of a worker that shows nothing for a push, so even an unreadable one is shown.
 * @param {PushMessageData | null} data
 * @returns {Push}
 */
function read(data) {
  try {
    return data?.json() ?? {};
  } catch {
    return {};
  }
}

/** @param {Push} push */
function show({ title = "A session needs you", body = "", id = "" }) {
  const options = {
    body,
    data: { id },
    // A session's newest notification replaces its last, and still makes a sound.
    tag: id || "several",
    renotify: true,
    icon: address("app/icon-192.png"),
    badge: address("app/badge.png"),
  };
  return worker.registration.showNotification(title, options);
}

/** @param {string} id empty for whichever sessions need the user */
async function lead(id) {
  // The last to have had the focus comes first.
  const tab = (await worker.clients.matchAll({ includeUncontrolled: true })).find(isWorkspace);
  if (!tab) return worker.clients.openWindow(address(id && `s/${id.split("/").map(encodeURIComponent).join("/")}`));
  tab.postMessage({ type: "open", id });
  return /** @type {WindowClient} */ (tab).focus();
}

/** @param {Client} client other pages may share the origin, and a frame cannot be brought to the front */
function isWorkspace({ url, frameType }) {
  const { pathname } = new URL(url);
  const root = new URL(worker.registration.scope).pathname;
  return frameType !== "nested" && (pathname === root || pathname.startsWith(`${root}s/`));
}

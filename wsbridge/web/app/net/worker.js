// The page's side of the service worker, which shows pushes.

import { address, root } from "./site.js";

/** Absent over plain HTTP, and in some private windows. */
const workers = /** @type {ServiceWorkerContainer | undefined} */ (navigator.serviceWorker);

/** Installs the worker, or the server's newer one, and waits until it runs. */
export async function startWorker() {
  const registration = await navigator.serviceWorker.register(address("service-worker.js"));
  while (!registration.active) {
    const coming = registration.installing ?? registration.waiting;
    if (!coming) throw new Error("The browser has discarded the page’s service worker.");
    await new Promise((resolve) => coming.addEventListener("statechange", resolve, { once: true }));
  }
  return registration;
}

/** The worker, if it is installed. One with a wider scope is another app's. */
export async function findWorker() {
  const registration = await workers?.getRegistration(root).catch(() => undefined);
  return registration?.scope === root.href ? registration : undefined;
}

/** @param {(id: string) => void} open called for a tap on a push; one about several sessions has no id */
export function onPushTapped(open) {
  workers?.addEventListener("message", ({ data }) => data?.type === "open" && open(data.id));
  workers?.startMessages();
}

/** @param {(id: string) => boolean} stands whether a push about this session, or with no id several, still holds */
export async function withdrawPushes(stands) {
  const shown = (await (await findWorker())?.getNotifications?.()) ?? [];
  for (const notification of shown) if (!stands(notification.data?.id ?? "")) notification.close();
}

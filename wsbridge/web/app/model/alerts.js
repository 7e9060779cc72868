// System notifications from an open page, about sessions that need the user.

import { describeMark } from "./attention.js";
import { nameOf } from "./sessions.js";
import { changeSettings, settings } from "./settings.js";

/** @import { SessionInfo } from "../net/types.js" */

/** Call it at once in a click, or Safari and Firefox refuse without asking. */
export async function askToNotify() {
  const answer = await Notification.requestPermission();
  if (answer === "denied") {
    throw new Error("The browser blocks notifications from this site. Allow them in its site settings.");
  }
  if (answer !== "granted") throw new Error("Notifications were not allowed. Try again, and choose Allow.");
}

export async function enableAlerts() {
  if (!isSecureContext || !("Notification" in window)) {
    throw new Error("Notifications need HTTPS or localhost, and a browser that has them.");
  }
  await askToNotify();
  try {
    new Notification("panemux", { body: "Notifications are on." });
  } catch {
    throw new Error("This browser shows only notifications that are pushed to it.");
  }
  changeSettings({ notifications: true });
}

/**
 * @param {SessionInfo} session
 * @param {() => void} onClick
 */
export function alertAbout(session, onClick) {
  if (!session.attention || !settings.notifications) return;
  // The tag makes a session's newest notification replace its last, and those of several tabs one.
  const notification = new Notification(nameOf(session), { body: describeMark(session.attention), tag: session.id });
  notification.onclick = () => {
    notification.close();
    onClick();
    window.focus();
  };
}

// System notifications about sessions that the user is not looking at.

import { describeExit, nameOf } from "./sessions.js";
import { changeSettings, settings } from "./settings.js";

/** @import { SessionEvent } from "../net/types.js" */

export async function enableAlerts() {
  if (!isSecureContext || !("Notification" in window)) {
    throw new Error("Notifications need HTTPS or localhost, and a browser that has them.");
  }
  if ((await Notification.requestPermission()) !== "granted") {
    throw new Error("The browser blocks notifications from this site. Allow them in its site settings.");
  }
  try {
    new Notification("panemux", { body: "Notifications are on." });
  } catch {
    throw new Error("This browser shows notifications only for installed apps.");
  }
  changeSettings({ notifications: true });
}

/**
 * @param {SessionEvent} event
 * @param {() => void} onClick
 */
export function alertAbout(event, onClick) {
  const body = describe(event);
  if (!body || !settings.notifications) return;
  // The tag makes a session's newest notification replace its last.
  const notification = new Notification(nameOf(event.session), { body, tag: event.id });
  notification.onclick = () => {
    notification.close();
    window.focus();
    onClick();
  };
}

/** @param {SessionEvent} event */
function describe({ type, session, message }) {
  if (type === "bell") return "Rang the bell";
  if (type === "exited") return describeExit(session);
  return type === "notification" ? message : "";
}

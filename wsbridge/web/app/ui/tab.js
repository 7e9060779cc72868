// What the browser shows of the page from outside: its title, its icon, and an installed app's badge.

import { useLayoutEffect } from "preact/hooks";
import { nameOf } from "../model/sessions.js";
import { address } from "../net/site.js";

/** @import { Workspace } from "../workspace/workspace.js" */

/** @param {Workspace} workspace */
export function useTab({ shownSession, loggedOut, needs }) {
  const count = needs.sessions.length;
  const name = shownSession && !loggedOut ? `${nameOf(shownSession)} · ` : "";
  // Other effects wait for a frame, and a hidden tab has none.
  useLayoutEffect(() => {
    document.title = `${count > 0 ? `(${count}) ` : ""}${name}panemux`;
  }, [count, name]);
  useLayoutEffect(() => {
    const icon = count > 0 ? "app/icon-marked.svg" : "app/icon.svg";
    document.querySelector("link[rel=icon]")?.setAttribute("href", address(icon));
    navigator.setAppBadge?.(count).catch(() => {}); // refused where the page is not installed
  }, [count]);
}

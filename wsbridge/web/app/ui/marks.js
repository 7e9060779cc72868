// How a session's status and its mark are shown, wherever it is named.

import { describeMark, describeNeed, headlineOf } from "../model/attention.js";
import { html } from "./html.js";
import { Icon } from "./icons.js";

/** @import { Attention, SessionInfo } from "../net/types.js" */
/** @import { Workspace } from "../workspace/workspace.js" */
/** @import { IconName } from "./icons.js" */

/** @type {Record<string, IconName>} */
const ICONS = { waiting: "question", finished: "flag", exited: "power" };

/** @param {{session: SessionInfo}} props */
export function StateDot({ session: { state, status, exit_code, offline } }) {
  if (offline) return html`<span class="dot" role="img" aria-label="offline" title="offline" data-state="offline" />`;
  const label = state === "running" ? status : state;
  return html`<span class="dot" role="img" aria-label=${label} title=${label} data-state=${exit_code ? "failed" : label} />`;
}

/** @param {{mark: Attention}} props */
export function Mark({ mark }) {
  return html`
    <span class="mark" title=${describeMark(mark)} data-reason=${mark.reason}>
      <span role="img" aria-label=${headlineOf(mark)}><${Icon} name=${ICONS[mark.reason] ?? "bell"} /></span>
      <span class="clip">${mark.message || headlineOf(mark)}</span>
    </span>`;
}

/**
 * Counts the sessions that need the user, and leads to them. With none, it is not there.
 * @param {{workspace: Workspace}} props
 */
export function NeedsButton({ workspace }) {
  const { length } = workspace.needs.sessions;
  if (length === 0) return null;
  const label = describeNeed(length);
  return html`
    <button type="button" class="icon-button needs" aria-label=${label} title=${label}
      onClick=${() => workspace.setDialog({ kind: "inbox" })}>
      <span>${length > 99 ? "99+" : length}</span>
    </button>`;
}

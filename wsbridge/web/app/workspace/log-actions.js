// What the user can do with a session's log, whether the session is live or archived.

import { addressWithLogin } from "../model/login.js";
import { nameOf } from "../model/sessions.js";
import { download, routeOn } from "../net/site.js";

/** @import { Result } from "../model/search-all.js" */
/** @import { SessionInfo } from "../net/types.js" */
/** @import { Workspace } from "./workspace.js" */

/**
 * Shows a line that a search has found, among its neighbours.
 * @param {Workspace} workspace
 * @param {Result} result
 */
export async function openResult(workspace, { id, offset, match }) {
  const { sessions, archive } = workspace;
  if (!sessions.get(id) && !archive.get(id)) await archive.refresh();
  const session = workspace.liveOrArchived(id);
  if (!session) throw new Error("That session has been erased.");
  workspace.showAny(session);
  await workspace.logPane?.find.reveal(offset, match);
}

/**
 * The browser fetches it by itself, so that a log of any size goes straight to the disk.
 * @param {Workspace} workspace
 * @param {SessionInfo} session
 */
export async function downloadLog({ connection }, session) {
  // A browser does not tell the page of a download that fails.
  await connection.text("logs", session.id, "--text", "--tail=1");
  const route = routeOn(session.host, `v1/logs/${encodeURIComponent(session.id)}`);
  download(await addressWithLogin(route), `${nameOf(session)}.log`);
}

/**
 * @param {Workspace} workspace
 * @param {SessionInfo} session an archived one
 */
export async function eraseSession(workspace, { id }) {
  await workspace.archive.erase(id);
  workspace.search.forget(id);
  workspace.rearrange(() => {});
}

// What the user can ask the server to do to sessions.

import { shellQuote } from "../model/paths.js";
import { isConfined } from "../model/sessions.js";
import { upload } from "../model/uploads.js";

/** @import { Direction } from "../model/layout.js" */
/** @import { Picked } from "../model/picked.js" */
/** @import { Pane } from "../terminal/pane.js" */
/** @import { SessionInfo } from "../net/types.js" */
/** @import { Workspace } from "./workspace.js" */

/**
 * Starts a shell in a view of its own, or in a split of the focused pane in its directory and
 * under its confinement.
 * @param {Workspace} workspace
 * @param {Direction} [direction]
 */
export function createSession(workspace, direction) {
  const beside = direction && workspace.session;
  const like = beside ? [`--like=${beside.id}`] : [];
  // A shell draws its first prompt before we attach, so it starts at its pane's size.
  return workspace.start(({ cols, rows }) => ["new", "-d", `--size=${cols}x${rows}`, ...like], { direction });
}

/**
 * Shows a session's paired terminal beside it, starting one if need be.
 * @param {Workspace} workspace
 * @param {SessionInfo} session
 */
export async function openPaired(workspace, session) {
  const isPaired = (/** @type {string} */ id) => workspace.sessions.get(id)?.paired_with === session.id;
  workspace.show(session.id);
  const beside = workspace.views.neighbours.find(isPaired);
  if (beside) return workspace.show(beside);
  const known = pairedTerminal(workspace, session, false);
  if (known) workspace.rearrange((views) => views.showBeside(known.id, "row"));
  else await workspace.start(() => ["pair", session.id], { direction: "row" });
}

/**
 * Switches a paired terminal's pane between the shell on the host and the one in the sandbox or container.
 * @param {Workspace} workspace
 * @param {SessionInfo} paired
 * @param {boolean} onHost
 */
export async function switchPaired(workspace, paired, onHost) {
  const parent = workspace.sessions.parentOf(paired);
  if (!parent) return;
  const known = pairedTerminal(workspace, parent, onHost);
  if (known) workspace.rearrange((views) => views.swap(paired.id, known.id));
  else await workspace.start(() => ["pair", parent.id, `--host=${onHost}`], { instead: paired.id });
}

/**
 * Replaces an exited session with a new one, in the same place.
 * @param {Workspace} workspace
 * @param {SessionInfo} session
 */
export function restartSession(workspace, { id }) {
  return workspace.start(() => ["respawn", id], { instead: id });
}

/**
 * Shows a new name at once, and the old one again if the server refuses it.
 * @param {Workspace} workspace
 * @param {SessionInfo} session
 * @param {string} name
 */
export async function renameSession({ sessions, connection }, { id, name: old }, name) {
  sessions.rename(id, name);
  try {
    await connection.text("modify", id, `--name=${name}`);
  } catch (error) {
    sessions.rename(id, old);
    throw error;
  }
}

/**
 * Closes a session with its paired terminals, which nothing would lead to afterwards.
 * @param {Workspace} workspace
 * @param {SessionInfo} session
 */
export async function closeSession(workspace, session) {
  const ids = [session, ...workspace.sessions.pairedWith(session)].map(({ id }) => id);
  await workspace.connection.text("close", ...ids);
  workspace.rearrange(() => {
    for (const id of ids) workspace.sessions.forget(id);
  });
}

/**
 * Moves the focus along the panes of a split, and from its end on along the list.
 * @param {Workspace} workspace
 * @param {1 | -1} step
 */
export function cycleFocus(workspace, step) {
  const ids = workspace.views.tour(workspace.sessions.all.map(({ id }) => id));
  const next = ids.at((ids.indexOf(workspace.views.focused) + step) % ids.length);
  if (next) workspace.show(next);
}

/**
 * Uploads files to a session's directory and types their paths.
 * @param {Workspace} workspace
 * @param {Pane} pane
 * @param {Picked[]} files
 */
export async function dropFiles(workspace, pane, files) {
  const session = workspace.sessions.get(pane.attachment.id);
  if (!session || !workspace.can("files")) throw new Error("You are not allowed to upload files.");
  if (session.container) throw new Error("Uploads go to the host, which this session's container cannot see.");
  const paths = await upload(files, session.cwd);
  if (paths.length > 0) workspace.panes.get(session.id)?.paste(`${paths.map(shellQuote).join(" ")} `);
}

/**
 * One that has died is returned as it is, so that its last screen can be read.
 * @param {Workspace} workspace
 * @param {SessionInfo} parent
 * @param {boolean} onHost
 */
function pairedTerminal(workspace, parent, onHost) {
  const confined = isConfined(parent) && !onHost;
  return workspace.sessions.pairedWith(parent).find((paired) => isConfined(paired) === confined);
}

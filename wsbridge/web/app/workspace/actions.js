// What the user can ask the server to do to sessions.

import { shellQuote } from "../model/paths.js";
import { isConfined } from "../model/sessions.js";
import { compact, settings } from "../model/settings.js";
import { upload } from "../model/uploads.js";
import { estimateSize } from "../terminal/fit.js";

/** @import { Direction } from "../model/layout.js" */
/** @import { SessionInfo } from "../net/types.js" */
/** @import { Workspace } from "./workspace.js" */

/**
 * Starts a shell in a view of its own, or in a split of the focused pane and in its directory.
 * @param {Workspace} workspace
 * @param {Direction} [direction]
 */
export async function createSession(workspace, direction) {
  const args = ["new", "-d"];
  const beside = direction && workspace.session;
  // A confined program must not choose where the next shell starts.
  if (beside?.cwd && !isConfined(beside)) args.push(`--cwd=${beside.cwd}`);
  // A shell draws its first prompt before we attach, so start it near its final size.
  const area = beside ? workspace.pane?.screen.element : workspace.stage;
  if (area) {
    const { cols, rows } = estimateSize(area, settings.fontSize, direction);
    args.push(`--size=${cols}x${rows}`);
  }
  const { id } = await start(workspace, args);
  if (direction) workspace.rearrange((views) => views.showBeside(id, direction));
  else workspace.show(id);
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
  const { id } = await pairedTerminal(workspace, session, false);
  workspace.rearrange((views) => {
    views.show(session.id);
    views.showBeside(id, "row");
  });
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
  const { id } = await pairedTerminal(workspace, parent, onHost);
  workspace.rearrange((views) => views.swap(paired.id, id));
}

/**
 * Replaces an exited session with a new one, in the same place.
 * @param {Workspace} workspace
 * @param {SessionInfo} session
 */
export async function restartSession(workspace, session) {
  if (workspace.restarting.has(session.id)) return;
  workspace.restarting.add(session.id);
  try {
    const { id } = await start(workspace, ["respawn", session.id]);
    workspace.views.swap(session.id, id);
  } finally {
    workspace.restarting.delete(session.id);
    workspace.rearrange(() => {});
  }
}

/**
 * Closes an exited session at once, and asks before closing a running one.
 * @param {Workspace} workspace
 * @param {SessionInfo} session
 */
export async function closeSession(workspace, { id, state }) {
  if (state === "running") workspace.setDialog({ kind: "close", id });
  else await workspace.connection.text("close", id);
}

/**
 * Moves the focus along the panes of the view, or where only one is on screen, along the list.
 * @param {Workspace} workspace
 * @param {1 | -1} step
 */
export function cycleFocus(workspace, step) {
  const { neighbours, focused } = workspace.views;
  const ids = neighbours.length > 1 && !compact.matches ? neighbours : workspace.sessions.all.map(({ id }) => id);
  const next = ids.at((ids.indexOf(focused) + step) % ids.length);
  if (next) workspace.show(next);
}

/**
 * Uploads files to a session's directory and types their paths.
 * @param {Workspace} workspace
 * @param {string} id
 * @param {File[]} files
 */
export async function dropFiles(workspace, id, files) {
  const session = workspace.sessions.get(id);
  if (!session || !workspace.can("files")) throw new Error("You are not allowed to upload files.");
  if (session.container) throw new Error("Uploads go to the host, which this session's container cannot see.");
  const paths = await upload(files, session.cwd);
  if (paths.length > 0) workspace.panes.get(id)?.paste(`${paths.map(shellQuote).join(" ")} `);
}

/**
 * One that has died is returned as it is, so that its last screen can be read.
 * @param {Workspace} workspace
 * @param {SessionInfo} parent
 * @param {boolean} onHost
 */
async function pairedTerminal(workspace, parent, onHost) {
  const confined = isConfined(parent) && !onHost;
  const known = workspace.sessions.all.find((s) => s.paired_with === parent.id && isConfined(s) === confined);
  return known ?? start(workspace, ["pair", parent.id, ...(onHost ? ["--host"] : [])]);
}

/**
 * Runs a verb that starts a session.
 * @param {Workspace} workspace
 * @param {string[]} args
 * @returns {Promise<SessionInfo>}
 */
async function start(workspace, args) {
  const session = await workspace.connection.json(...args);
  workspace.sessions.adopt(session);
  return session;
}

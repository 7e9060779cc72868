// What the user can ask the server to do to sessions.

import { hostOf } from "../model/hosts.js";
import { logOut } from "../model/login.js";
import { shellQuote } from "../model/paths.js";
import { hasFinished, isConfined } from "../model/sessions.js";
import { compact } from "../model/settings.js";
import { insert, replace } from "../model/tree.js";
import { upload } from "../model/uploads.js";

/** @import { Picked } from "../model/picked.js" */
/** @import { Pane } from "../terminal/pane.js" */
/** @import { Direction, SessionInfo, Size } from "../net/types.js" */
/** @import { Workspace } from "./workspace.js" */

/** @param {Size} size a shell draws its first prompt before we attach, so it starts at its pane's size */
const newShell = ({ cols, rows }) => ["new", "-d", `--size=${cols}x${rows}`];

/**
 * Starts a shell alone.
 * @param {Workspace} workspace
 * @param {string} host empty for the server
 */
export function createSession(workspace, host) {
  return workspace.start({ host, verb: (size) => [...newShell(size), ...(host ? [`--on=${host}`] : [])] });
}

/**
 * Starts a shell in a split of the focused pane: on its machine, in its directory and under its confinement.
 * @param {Workspace} workspace
 * @param {Direction} direction
 */
export function splitFocused(workspace, direction) {
  const { layouts, views } = workspace;
  const { focused } = views;
  return workspace.start({
    host: hostOf(focused),
    verb: (size) => [...newShell(size), `${direction === "row" ? "--beside" : "--below"}=${layouts.idOf(focused)}`],
    place: (id) => insert(views.layoutOf(focused), focused, id, direction),
  });
}

/**
 * Whether a shell can be started on a machine now.
 * @param {Workspace} workspace
 * @param {string} host empty for the server
 */
export function canStartOn(workspace, host) {
  const usable = host ? workspace.hosts.get(host)?.online : workspace.identity?.own_sessions;
  return workspace.can("create", host) && Boolean(usable);
}

/**
 * Whether a session can be moved next to the focused one. A phone leaves layouts to the screens that show them.
 * @param {Workspace} workspace
 * @param {string} [id] without one, a session that is running
 */
export function canOpenBeside(workspace, id = "") {
  const { focused } = workspace.views;
  const finished = [id, focused].flatMap((each) => workspace.sessions.get(each) ?? []).some(hasFinished);
  const live = Boolean(focused) && !workspace.archivedPane;
  return workspace.can("manage") && !compact.matches && live && id !== focused && !finished;
}

/**
 * Moves a session next to the focused one if it can, and shows it.
 * @param {Workspace} workspace
 * @param {string} id
 */
export async function openBeside(workspace, id) {
  const { layouts, views } = workspace;
  const { focused } = views;
  const moved =
    canOpenBeside(workspace, id) &&
    layouts.change(insert(views.layoutOf(focused), focused, id, "row"), () => sendBeside(workspace, id, focused));
  workspace.show(id);
  await moved;
}

/**
 * Takes a session out of its split. It stays open, hidden.
 * @param {Workspace} workspace
 * @param {string} id
 */
export async function unsplit(workspace, id) {
  const { layouts, connection } = workspace;
  const moved = layouts.change({ session: id }, () => connection.text("layout", layouts.idOf(id), "--alone"));
  workspace.rearrange((views) => views.focused === id && views.moveOn());
  await moved;
}

/**
 * Shows a session's paired terminal beside it, starting one if need be.
 * @param {Workspace} workspace
 * @param {string} parent
 */
export async function openPaired(workspace, parent) {
  const { layouts, views } = workspace;
  const isPaired = (/** @type {string} */ id) => workspace.parentOf(id) === parent;
  workspace.show(parent);
  const starting = views.open.find((id) => isPaired(id) && !workspace.sessions.get(id));
  const atHand = views.neighbours.find(isPaired) ?? starting;
  if (atHand) return workspace.show(atHand);
  const known = pairedTerminal(workspace, parent, false);
  if (known) return openBeside(workspace, known.id);
  const verb = () => ["pair", layouts.idOf(parent)];
  const host = hostOf(parent);
  if (!canOpenBeside(workspace)) return workspace.start({ verb, host, parent });
  await workspace.start({
    verb,
    host,
    parent,
    place: (id) => insert(views.layoutOf(parent), parent, id, "row"),
    afterwards: (id) => sendBeside(workspace, id, parent),
  });
}

/**
 * Switches a paired terminal's pane between the shell on the host and the one in the sandbox or container.
 * @param {Workspace} workspace
 * @param {SessionInfo} paired
 * @param {boolean} onHost
 */
export async function switchPaired(workspace, { id: old }, onHost) {
  const { layouts, views } = workspace;
  const parent = workspace.parentOf(old);
  const place = (/** @type {string} */ id) => replace(views.layoutOf(old), old, id);
  const known = pairedTerminal(workspace, parent, onHost);
  if (known) {
    const moved = layouts.set(old, place(known.id));
    workspace.show(known.id);
    return moved;
  }
  const verb = () => ["pair", parent, `--host=${onHost}`];
  await workspace.start({
    verb,
    host: hostOf(old),
    parent,
    place,
    afterwards: (_, tree) => layouts.send(old, tree),
    instead: old,
  });
}

/**
 * Replaces an exited session with a new one, in the same place.
 * @param {Workspace} workspace
 * @param {SessionInfo} session
 */
export function restartSession(workspace, { id: old }) {
  return workspace.start({
    verb: () => ["respawn", old],
    host: hostOf(old),
    place: (id) => replace(workspace.views.layoutOf(old), old, id),
    instead: old,
    parent: workspace.parentOf(old),
  });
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
 * Pushes hold lines of the sessions, so they end with the login. A guest's tab leaves the browser's own alone.
 * @param {Workspace} workspace
 */
export async function logOutHere({ identity, push }) {
  if (identity?.role !== "guest") await push.turnOff();
  await logOut();
}

/**
 * Uploads files to a session's directory and types their paths.
 * @param {Workspace} workspace
 * @param {Pane} pane
 * @param {Picked[]} files
 */
export async function dropFiles(workspace, pane, files) {
  const session = workspace.sessions.get(pane.attachment.id);
  if (!session || !workspace.can("files", session.host)) throw new Error("You are not allowed to upload files.");
  if (session.container) throw new Error("Uploads go to the host, which this session's container cannot see.");
  const paths = await upload(files, { host: session.host, path: session.cwd });
  if (paths.length > 0) workspace.panes.get(session.id)?.paste(`${paths.map(shellQuote).join(" ")} `);
}

/**
 * @param {Workspace} workspace
 * @param {string} id
 * @param {string} neighbour
 */
function sendBeside({ connection, layouts }, id, neighbour) {
  return connection.text("layout", layouts.idOf(id), `--beside=${layouts.idOf(neighbour)}`);
}

/**
 * One that has failed is returned as it is, so that its last screen can be read.
 * @param {Workspace} workspace
 * @param {string} id its parent's
 * @param {boolean} onHost
 */
function pairedTerminal({ sessions }, id, onHost) {
  const parent = sessions.get(id);
  if (!parent) return undefined;
  const confined = isConfined(parent) && !onHost;
  return sessions.pairedWith(parent).find((paired) => isConfined(paired) === confined && !hasFinished(paired));
}

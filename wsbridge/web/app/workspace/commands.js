// Everything that can be done from the switcher, a menu, a button or the keyboard.

import { hostOf } from "../model/hosts.js";
import { attempt, notify } from "../model/notices.js";
import { changeSettings, compact, setFontSize, settings } from "../model/settings.js";
import {
  canOpenBeside,
  canStartOn,
  closeSession,
  createSession,
  cycleFocus,
  logOutHere,
  openBeside,
  openPaired,
  restartSession,
  splitFocused,
  unsplit,
} from "./actions.js";
import { downloadLog } from "./log-actions.js";
import { takeShortcut } from "./shortcuts.js";

/** @import { SessionInfo } from "../net/types.js" */
/** @import { LogPane, OpenDialog, Workspace } from "./workspace.js" */

/**
 * @typedef {object} Command
 * @property {string} id
 * @property {string} label
 * @property {() => unknown} run
 * @property {boolean} [when] false hides it
 */

/**
 * The commands that this user can run now.
 * @param {Workspace} workspace
 * @param {SessionInfo | undefined} [session] what they act on; by default the focused one, which may be starting
 */
export function commandsFor(workspace, session = workspace.shownSession) {
  const id = session?.id ?? workspace.views.focused;
  const live = session?.state !== "archived";
  const own = [
    ...(id && live ? paneCommands(workspace, id) : []),
    ...(id ? readingCommands(workspace, id) : []),
    ...(session && live ? sessionCommands(workspace, session) : []),
    ...(session ? logCommands(workspace, session) : []),
  ];
  return [...own, ...pageCommands(workspace)].filter(({ when = true }) => when);
}

/** @param {Command} command */
export const runCommand = (command) => attempt(command.run);

/**
 * @param {Workspace} workspace
 * @param {KeyboardEvent} event
 */
export function handleShortcut(workspace, event) {
  const inBox = event.target instanceof Element && event.target.matches("input, .compose textarea");
  const wanted = takeShortcut(event, inBox || Boolean(workspace.pane?.showsFullScreenProgram));
  if (wanted === "copy" && workspace.dialog) document.execCommand("copy");
  if (!wanted || workspace.dialog || workspace.loggedOut) return;
  const command = commandsFor(workspace).find(({ id }) => id === wanted);
  if (command) runCommand(command);
  else if (workspace.pane && !workspace.session) notify("The session is still starting");
}

/**
 * @param {Workspace} workspace
 * @param {string} id
 * @returns {Command[]}
 */
function paneCommands(workspace, id) {
  const { views } = workspace;
  const wide = !compact.matches;
  const shown = views.neighbours.includes(id);
  const creates = workspace.can("create", hostOf(id));
  const splits = wide && shown && creates;
  const parent = workspace.parentOf(id);
  /** @param {() => unknown} action */
  const focused = (action) => () => {
    workspace.show(id);
    return action();
  };
  return [
    {
      id: "paired",
      label: parent ? "Back to the main terminal" : "Open paired terminal",
      when: Boolean(parent) || creates,
      run: () => (parent ? workspace.show(parent) : openPaired(workspace, id)),
    },
    {
      id: "split-right",
      label: "Split right",
      when: splits,
      run: focused(() => splitFocused(workspace, "row")),
    },
    {
      id: "split-down",
      label: "Split down",
      when: splits,
      run: focused(() => splitFocused(workspace, "column")),
    },
    {
      id: "beside",
      label: "Open to the side",
      when: !shown && canOpenBeside(workspace, id),
      run: () => openBeside(workspace, id),
    },
    {
      id: "unsplit",
      label: "Remove from split",
      when: wide && shown && views.neighbours.length > 1 && workspace.can("manage"),
      run: () => unsplit(workspace, id),
    },
  ];
}

/**
 * Those of a pane that is on screen, whether its session is live or archived.
 * @param {Workspace} workspace
 * @param {string} id
 * @returns {Command[]}
 */
function readingCommands(workspace, id) {
  const pane = workspace.visible.includes(id) && (workspace.archivedPane ?? workspace.panes.get(id));
  if (!pane) return [];
  const { reader, prompts } = pane;
  const started = Boolean(workspace.liveOrArchived(id));
  /** @param {(pane: LogPane) => unknown} action */
  const focused = (action) => () => {
    workspace.show(id);
    return action(pane);
  };
  /** @param {LogPane} pane */
  function find(pane) {
    workspace.wantsFocus = false; // the search box takes it
    pane.find.open();
  }
  const inLog = [
    { id: "commands", label: "List commands…", run: focused(() => workspace.setDialog({ kind: "commands", id })) },
    { id: "command-previous", label: "Previous command", run: () => prompts.step("up") },
    { id: "command-next", label: "Next command", run: () => prompts.step("down") },
    { id: "output", label: `Copy ${reader.open ? "this" : "the last"} command’s output`, run: () => prompts.copy() },
    { id: "start", label: "Go to the first line", run: focused(() => reader.goTo(0)) },
    { id: "end", label: "Go to the end", run: () => reader.goToEnd() },
  ];
  return [
    { id: "find", label: "Find", run: focused(find) },
    { id: "copy", label: "Copy selection", run: () => pane.copySelection() },
    ...(started ? inLog : []),
  ];
}

/**
 * @param {Workspace} workspace
 * @param {SessionInfo} session
 * @returns {Command[]}
 */
function logCommands(workspace, session) {
  return [
    { id: "download", label: "Download the log", run: () => downloadLog(workspace, session) },
    {
      id: "erase",
      label: "Erase…",
      when: session.state === "archived" && workspace.can("manage", session.host),
      run: () => workspace.setDialog({ kind: "erase", id: session.id }),
    },
  ];
}

/**
 * @param {Workspace} workspace
 * @param {SessionInfo} session
 * @returns {Command[]}
 */
function sessionCommands(workspace, session) {
  /** @param {OpenDialog["kind"]} kind */
  const dialog = (kind) => ({ id: kind, run: () => workspace.setDialog({ kind, id: session.id }) });
  const manages = workspace.can("manage", session.host);
  // Each asks first if it would end something.
  function restart() {
    const endsShares = workspace.shares.of(session.id).length > 0;
    return endsShares ? dialog("restart").run() : restartSession(workspace, session);
  }
  function close() {
    const endsPrograms = [session, ...workspace.sessions.pairedWith(session)].some(({ state }) => state === "running");
    return endsPrograms ? dialog("close").run() : closeSession(workspace, session);
  }
  return [
    { ...dialog("text"), label: "View as text", when: workspace.visible.includes(session.id) },
    { ...dialog("share"), label: "Share…", when: workspace.can("share") },
    { ...dialog("connect"), label: "SSH command and link…", when: workspace.identity?.role !== "guest" },
    { ...dialog("port"), label: "Open a port…", when: Boolean(session.host) && workspace.can("host", session.host) },
    { ...dialog("viewers"), label: "Who is watching…" },
    { ...dialog("replay"), label: "Replay recording…", when: session.recorded },
    {
      id: "seen",
      label: "Mark as seen",
      when: manages && Boolean(session.attention),
      run: () => workspace.needs.dismiss(session.id),
    },
    { ...dialog("rename"), label: "Rename…", when: manages },
    {
      id: "restart",
      label: "Restart",
      when: session.state === "exited" && workspace.can("create", session.host),
      run: restart,
    },
    { id: "close", label: "Close session", when: manages, run: close },
  ];
}

/**
 * @param {Workspace} workspace
 * @returns {Command[]}
 */
function pageCommands(workspace) {
  const { hosts, views } = workspace;
  const host = hostOf(views.focused);
  const chooseHost = () => workspace.setDialog({ kind: "hosts" });
  const staysHere = canStartOn(workspace, host) && (!hosts.any || views.focused !== "");
  return [
    {
      id: "new",
      label: "New session",
      when: workspace.can("create"),
      run: () => (staysHere ? createSession(workspace, host) : chooseHost()),
    },
    { id: "new-on", label: "New session on a host…", when: hosts.any && workspace.can("create"), run: chooseHost },
    {
      id: "switcher",
      label: "Go to session or command",
      run: () => workspace.setDialog({ kind: "switcher" }),
    },
    {
      id: "search",
      label: workspace.identity?.role === "guest" ? "Search this session…" : "Search all sessions…",
      run: () => workspace.setDialog({ kind: "search" }),
    },
    {
      id: "attention",
      label: "Next session that needs you",
      when: workspace.identity?.role !== "guest",
      run: () => workspace.needs.goToNext(),
    },
    {
      id: "inbox",
      label: "Sessions that need you…",
      when: workspace.identity?.role !== "guest",
      run: () => workspace.setDialog({ kind: "inbox" }),
    },
    { id: "next", label: "Next pane", run: () => cycleFocus(workspace, 1) },
    { id: "previous", label: "Previous pane", run: () => cycleFocus(workspace, -1) },
    {
      id: "files",
      label: "Files",
      when: workspace.can("files", host) && Boolean(workspace.session),
      run: () => workspace.setFilesOpen(!workspace.filesOpen),
    },
    {
      id: "sidebar",
      label: "Show or hide the session list",
      when: !compact.matches && workspace.identity?.role !== "guest",
      run: () => changeSettings({ sidebar: !settings.sidebar }),
    },
    {
      id: "leave",
      label: "Move the keyboard out of the terminal",
      run: leaveTerminal,
    },
    { id: "larger", label: "Larger text", run: () => setFontSize(settings.fontSize + 1) },
    { id: "smaller", label: "Smaller text", run: () => setFontSize(settings.fontSize - 1) },
    { id: "settings", label: "Settings…", run: () => workspace.setDialog({ kind: "settings" }) },
    {
      id: "keys",
      label: "Your SSH keys…",
      when: Boolean(workspace.identity?.person),
      run: () => workspace.setDialog({ kind: "keys" }),
    },
    { id: "logout", label: "Log out", run: () => logOutHere(workspace) },
  ];
}

/** Focuses the current session's row, or where there is no list, the first button. */
function leaveTerminal() {
  const target = document.querySelector("[aria-current=true]") ?? document.querySelector("button");
  /** @type {HTMLElement | null} */ (target)?.focus();
}

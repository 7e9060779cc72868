import { useEffect } from "preact/hooks";
import { attempt } from "../model/notices.js";
import { nameOf, ownNameOf } from "../model/sessions.js";
import { canOpenBeside, openBeside } from "../workspace/actions.js";
import { commandsFor, runCommand } from "../workspace/commands.js";
import { shortcutOf } from "../workspace/shortcuts.js";
import { html } from "./html.js";
import { Mark, StateDot } from "./marks.js";
import { matching, Picker } from "./picker.js";
import { activityOf } from "./session-rows.js";

/** @import { SessionInfo } from "../net/types.js" */
/** @import { Workspace } from "../workspace/workspace.js" */
/** @import { DialogProps } from "./modal.js" */
/** @import { Option } from "./picker.js" */

/** A longer query reaches the rest. */
const MAX_SESSIONS = 100;
const MAX_ARCHIVED = 50;

/**
 * Finds a session or a command by typing.
 * @param {DialogProps} props
 */
export function Switcher({ workspace, close }) {
  const { archive } = workspace;
  useEffect(() => void (archive.stale && archive.refresh()), []);
  /** @param {string} query */
  function find(query) {
    const commands = commandOptions(workspace);
    const found = matching([...sessionOptions(workspace), ...commands], query);
    let room = MAX_SESSIONS;
    const live = found.filter((option) => commands.includes(option) || room-- > 0);
    const archived = query ? matching(archivedOptions(workspace), query).slice(0, MAX_ARCHIVED) : [];
    return { options: [...live, ...archived], more: found.length - live.length };
  }
  const hint = `Enter opens.${canOpenBeside(workspace) ? " Shift+Enter opens to the side." : ""}`;
  return html`
    <${Picker} label="Go to session or command" listLabel="Sessions and commands" hint=${hint} find=${find} close=${close} />`;
}

/**
 * They come last used first, and the focused one last, so that Enter alone goes back.
 * @param {Workspace} workspace
 */
function sessionOptions(workspace) {
  const { sessions } = workspace;
  const { open, focused } = workspace.views;
  const order = [...new Set([...open, ...sessions.all.map(({ id }) => id)])];
  return [...order.filter((id) => id !== focused), focused]
    .flatMap((id) => sessions.get(id) ?? [])
    .map((session) => {
      const { id, host, cwd, offline } = session;
      const parent = sessions.parentOf(session);
      return optionFor(session, {
        label: parent ? `${nameOf(parent)} › ${ownNameOf(session)}` : nameOf(session),
        detail: `${offline ? "offline" : activityOf(session)} · ${workspace.shorten(cwd, host)}`,
        choose: (aside) => attempt(() => (aside ? openBeside(workspace, id) : workspace.show(id))),
      });
    });
}

/** @param {Workspace} workspace */
function archivedOptions(workspace) {
  return workspace.archive.all.map((session) =>
    optionFor(session, {
      label: nameOf(session),
      detail: `archived · ${session.command} · ${workspace.shorten(session.cwd, session.host)}`,
      choose: () => workspace.showAny(session),
    }),
  );
}

/**
 * @param {SessionInfo} session
 * @param {Omit<Option, "draw">} option
 * @returns {Option}
 */
function optionFor(session, { label, detail, choose }) {
  const draw = () => html`
    <${StateDot} session=${session} />
    <span class="clip">${label}</span>
    ${session.attention ? html`<${Mark} mark=${session.attention} />` : html`<span class="hint clip grow">${detail}</span>`}`;
  return { label, detail, choose, draw, also: session.id };
}

/**
 * @param {Workspace} workspace
 * @returns {Option[]}
 */
function commandOptions(workspace) {
  return commandsFor(workspace)
    .filter(({ id }) => id !== "switcher" && id !== "leave")
    .map((command) => ({
      label: command.label,
      detail: "",
      draw: () => html`<span class="clip grow">${command.label}</span><kbd>${shortcutOf(command)}</kbd>`,
      choose: () => runCommand(command),
    }));
}

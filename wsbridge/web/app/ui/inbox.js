import { useRef } from "preact/hooks";
import { headlineOf } from "../model/attention.js";
import { formatMoment } from "../model/format.js";
import { attempt } from "../model/notices.js";
import { nameOf } from "../model/sessions.js";
import { compact } from "../model/settings.js";
import { IconButton } from "./controls.js";
import { useLoaded } from "./hooks.js";
import { arrowsMoveAmong, html } from "./html.js";
import { Mark } from "./marks.js";
import { Modal } from "./modal.js";

/** @import { MarkedSession } from "../model/attention.js" */
/** @import { Workspace } from "../workspace/workspace.js" */
/** @import { DialogProps } from "./modal.js" */

/** Each card fetches its session's screen. The rest move up as these are dealt with. */
const MAX_CARDS = 30;
const LAST_LINES = 6;

/**
 * The sessions that need the user, each with its last lines. It is a phone's first screen.
 * @param {DialogProps} props
 */
export function Inbox({ workspace, close }) {
  const sessions = useSteadyOrder(workspace.needs.sessions);
  const cards = sessions
    .slice(0, MAX_CARDS)
    .map((session) => html`<${Card} key=${session.id} workspace=${workspace} session=${session} />`);
  const showAll = () => workspace.setDialog({ kind: compact.matches ? "drawer" : "switcher" });
  return html`
    <${Modal} kind="inbox" label="Needs you" close=${close}>
      <div>
        <header class="bar">
          <h2 class="grow">Needs you</h2>
          ${workspace.connection.cause && html`<span class="tag" role="status">not connected</span>`}
          <button type="button" class="link" onClick=${showAll}>All sessions</button>
          <${IconButton} icon="close" label="Close dialog" onClick=${close} />
        </header>
        <ul onKeyDown=${arrowsMoveAmong(".need")}>
          ${cards}
          ${sessions.length > MAX_CARDS && html`<li class="hint">And ${sessions.length - MAX_CARDS} more.</li>`}
          ${sessions.length === 0 && html`<li class="hint">No session needs you.</li>`}
        </ul>
      </div>
    <//>`;
}

/**
 * Newcomers go last, so that none slides under a finger that is on its way to another.
 * @param {MarkedSession[]} sessions
 */
function useSteadyOrder(sessions) {
  const order = useRef(/** @type {string[]} */ ([]));
  const byID = new Map(sessions.map((session) => [session.id, session]));
  order.current = [...new Set([...order.current, ...byID.keys()])].filter((id) => byID.has(id));
  return order.current.flatMap((id) => byID.get(id) ?? []);
}

/** @param {{workspace: Workspace, session: MarkedSession}} props */
function Card({ workspace, session }) {
  const { connection, needs } = workspace;
  const { id, attention } = session;
  const kept = useRef("");
  const { value, error } = useLoaded(
    () => connection.text("capture", id, "--join"),
    [session.offset, session.offline, connection.state],
  );
  if (value !== null) kept.current = lastLines(value);
  const dismiss = html`
    <${IconButton} icon="check" label=${`Mark ${nameOf(session)} as seen`} onClick=${() => attempt(() => needs.dismiss(id))} />`;
  return html`
    <li>
      <button type="button" class="need" autofocus onClick=${() => needs.answer(id)}>
        <span class="line">
          <strong class="clip">${nameOf(session)}</strong>
          ${session.offline && html`<span class="tag">offline</span>`}
          <span class="hint clip grow">${attention.message && `${headlineOf(attention)} · `}${formatMoment(attention.time)}</span>
        </span>
        <${Mark} mark=${attention} />
        <span class="last-lines mono"><span>${kept.current || error}</span></span>
      </button>
      ${workspace.can("manage", session.host) && !session.offline && dismiss}
    </li>`;
}

/**
 * Blank rows and the frames that programs draw would leave no room for words.
 * @param {string} screen
 */
function lastLines(screen) {
  return screen
    .split("\n")
    .map((row) => row.replace(/^\s*[\u2500-\u259f]+ ?|[\s\u2500-\u259f]+$/g, "").replace(/ {4,}/g, "   "))
    .filter((row) => row.trim())
    .slice(-LAST_LINES)
    .join("\n");
}

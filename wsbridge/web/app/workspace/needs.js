import { alertAbout } from "../model/alerts.js";
import { inOrderOfNeed } from "../model/attention.js";
import { attempt, notify } from "../model/notices.js";
import { redraw } from "../model/redraw.js";
import { compact, touch } from "../model/settings.js";
import { root, sessionAddress } from "../net/site.js";
import { onPushTapped, withdrawPushes } from "../net/worker.js";
import { Gaze } from "./gaze.js";

/** @import { SessionInfo } from "../net/types.js" */
/** @import { Workspace } from "./workspace.js" */

/** The sessions that need the user: telling of them, going to them, and letting the server know what has been seen. */
export class Needs {
  #workspace;
  #gaze = new Gaze(() => this.#inFront?.attachment);
  /** The last mark that was cleared by a verb, so that it is asked for once. */
  #cleared = "";
  /** @type {string | null} the ids that had marks at the last update */
  #markedIDs = null;

  /** @param {Workspace} workspace */
  constructor(workspace) {
    this.#workspace = workspace;
    this.#gaze.follow(redraw);
    onPushTapped((id) => this.#followPush(id));
  }

  /** The most pressing first. A guest has one session, and it is before them. */
  get sessions() {
    const { identity, sessions, loggedOut } = this.#workspace;
    return loggedOut || identity?.role === "guest" ? [] : inOrderOfNeed(sessions.marked);
  }

  /** Whether other sessions have marks than when the page was last drawn. */
  get changed() {
    return String(this.sessions.map(({ id }) => id)) !== this.#markedIDs;
  }

  /** For when the list has come afresh: marks may have come and gone meanwhile. */
  reset() {
    this.#markedIDs = null;
  }

  /** Call each time the page has been drawn. */
  update() {
    this.#gaze.update();
    this.#seeExit();
    if (!this.#workspace.ready || !this.changed) return;
    const ids = this.sessions.map(({ id }) => id);
    this.#markedIDs = String(ids);
    if (this.#workspace.can("share")) withdrawPushes((id) => (id ? ids.includes(id) : ids.length > 0));
  }

  /** @param {SessionInfo} session which has a new mark */
  announce(session) {
    const { views, push } = this.#workspace;
    // A watcher's look prevents no mark.
    const inSight = session.id === views.focused && this.#inFront && this.#gaze.present;
    if (!inSight && !push.on) attempt(() => alertAbout(session, () => this.#workspace.show(session.id)));
  }

  goToNext() {
    const ids = this.sessions.map(({ id }) => id);
    // A watcher's look clears nothing, nor does anyone's while a host is offline, so they go round.
    const next = ids[(ids.indexOf(this.#workspace.views.focused) + 1) % ids.length];
    if (next) this.answer(next);
    else notify("No session needs you");
  }

  /** @param {string} id a session to show, with the keyboard ready if it can take keys */
  answer(id) {
    const workspace = this.#workspace;
    workspace.show(id);
    workspace.setDialog(null);
    workspace.pane?.backToLive();
    workspace.wantsKeyboard = touch.matches && workspace.can("type") && workspace.session?.state === "running";
  }

  /** @param {string} id */
  dismiss(id) {
    return this.#workspace.connection.text("modify", id, "--seen");
  }

  /** On a phone, a dialog or the files cover the terminal. */
  get #inFront() {
    const { loggedOut, dialog, filesOpen, pane } = this.#workspace;
    return loggedOut || (compact.matches && (dialog || filesOpen)) ? undefined : pane;
  }

  /** A session that has exited has no viewer to look with. */
  #seeExit() {
    const { session, connection } = this.#workspace;
    if (session?.state !== "exited" || !session.attention || !this.#inFront || !this.#gaze.present) return;
    const mark = `${session.id} ${session.attention.time}`;
    if (mark === this.#cleared || connection.state !== "open" || session.offline) return;
    if (!this.#workspace.can("manage", session.host)) return;
    this.#cleared = mark;
    this.dismiss(session.id).catch(() => {
      if (connection.state !== "open") this.#cleared = "";
    });
  }

  /** @param {string} id empty if the push was about several */
  #followPush(id) {
    const workspace = this.#workspace;
    const usable = workspace.ready && !workspace.loggedOut && workspace.identity?.role !== "guest";
    // A page that has slept may not know the session yet.
    if (!usable || (id && !workspace.sessions.get(id))) location.assign(id ? sessionAddress(id) : root);
    else if (id) this.answer(id);
    else workspace.setDialog({ kind: "inbox" });
  }
}

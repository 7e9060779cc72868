import { drafted } from "../model/drafts.js";
import { needsLogin } from "../model/login.js";
import { attempt } from "../model/notices.js";
import { redraw, redrawSoon } from "../model/redraw.js";
import { hasFinished } from "../model/sessions.js";
import { sessionsOf } from "../model/tree.js";
import { linkedSession } from "../net/site.js";

/** @import { ListEvent } from "../model/sessions.js" */
/** @import { Identity, SessionEvent, SessionInfo } from "../net/types.js" */
/** @import { Workspace } from "./workspace.js" */

/**
 * @typedef {object} Stage what news can do to the panes on screen
 * @property {() => void} restore shows the first view
 * @property {() => void} settle brings them into line with the lists
 * @property {() => void} moveOn leaves the focused one, whose program has finished
 * @property {() => void} askForLogin
 */

/** Follows the server: greets it on each link, and decides what each of its events means for the page. */
export class News {
  /** @type {Identity | null} */
  identity = null;
  /** Whether the first lists have come. */
  ready = false;

  #workspace;
  #stage;
  /** @type {Set<string>} sessions that have gone, and hold their place until their successor is announced */
  #restarting = new Set();

  /**
   * @param {Workspace} workspace
   * @param {Stage} stage
   */
  constructor(workspace, stage) {
    this.#workspace = workspace;
    this.#stage = stage;
  }

  follow() {
    const { connection } = this.#workspace;
    connection.onChange = () => this.#onLinkChange();
    connection.whenOpen(() => this.#greet());
    addEventListener("online", () => this.#wake());
    addEventListener("pageshow", () => this.#wake());
    document.addEventListener("visibilitychange", () => this.#wake());
  }

  /** @param {string} id */
  awaitsSuccessor(id) {
    return this.#restarting.has(id);
  }

  /** @param {ListEvent} event */
  onEvent(event) {
    const { shares, needs, hosts } = this.#workspace;
    // Restart tells of the shares that it would end.
    if (["snapshot", "exited"].includes(event.type) && this.#workspace.can("share")) shares.refresh();
    if (event.type === "snapshot") {
      this.#restarting.clear();
      needs.reset();
      this.catchUp();
    } else if (event.type === "hosts") {
      hosts.set(event.hosts); // they follow each snapshot too
      this.#outdateArchive();
      this.catchUp();
    } else {
      if (event.type === "removed") this.#outdateArchive();
      if (this.ready) this.#onSessionEvent(event);
    }
  }

  /** For when a whole list has come. */
  catchUp() {
    if (this.ready) return this.#stage.settle();
    const { sessions, hosts, layouts, archive } = this.#workspace;
    if (!sessions.known || !hosts.known || !layouts.known) return;
    const ref = linkedSession();
    this.ready = !ref || Boolean(sessions.find(ref)) || this.#isGuest || archive.known;
    if (this.ready) this.#stage.restore();
    else if (archive.stale) archive.refresh();
  }

  /** A guest's share ends with its session: it reaches neither the archive nor a successor. */
  get #isGuest() {
    return this.identity?.role === "guest";
  }

  #outdateArchive() {
    if (!this.#isGuest) this.#workspace.archive.outdate();
  }

  #wake() {
    if (document.hidden) return;
    this.#workspace.connection.wake();
    if (this.ready) this.#outdateArchive();
    redraw();
  }

  async #onLinkChange() {
    redraw();
    // A browser does not say why a WebSocket was refused, so ask by other means. A guest keeps their last screen.
    const { state } = this.#workspace.connection;
    const suspect = state === "retrying" || (state === "stopped" && !this.#isGuest);
    if (suspect && (await needsLogin())) this.#stage.askForLogin();
  }

  #greet() {
    const { sessions, layouts, push } = this.#workspace;
    return attempt(async () => {
      const identified = this.#identify();
      // All in one round trip, though what is done with the sessions depends on who the user is.
      sessions.follow(identified);
      layouts.follow();
      await identified;
      if (!this.#workspace.can("share")) return;
      // The next connection tries again.
      push.reconcile().catch((error) => console.warn("panemux cannot renew push:", error));
    });
  }

  async #identify() {
    const before = this.identity;
    this.identity = await this.#workspace.connection.json("identity");
    // Panes were made for what the user could do then.
    if (before && JSON.stringify(before.can) !== JSON.stringify(this.identity?.can)) location.reload();
  }

  /** @param {SessionEvent} event */
  #onSessionEvent(event) {
    const { panes, needs, views } = this.#workspace;
    if (event.type === "removed" && event.successor && !this.#isGuest) return void this.#restarting.add(event.id);
    if (event.type === "created") for (const old of event.session.earlier ?? []) this.#restarting.delete(old);
    if (["removed", "created"].includes(event.type) && this.#movesPanes(event.session)) return this.#stage.settle();
    const pane = panes.get(event.id);
    if (pane) pane.attachment.hostAway = Boolean(event.session.offline);
    if (event.type === "attention") needs.announce(event.session);
    if (event.type === "exited" && event.id === views.focused && hasFinished(event.session)) this.#stage.moveOn();
    // A hidden tab's timers may wait a minute, and its title must not.
    if (document.hidden && needs.changed) redraw();
    else redrawSoon();
  }

  /** @param {SessionInfo} session one that has come or gone; on a hub, thousands of others may at once */
  #movesPanes({ id, earlier }) {
    const { views, layouts } = this.#workspace;
    const placed = views.open.includes(id) || layouts.all.some((tree) => sessionsOf(tree).includes(id));
    return placed || Boolean(earlier) || drafted().includes(id);
  }
}

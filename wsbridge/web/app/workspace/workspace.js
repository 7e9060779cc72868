import { alertAbout } from "../model/alerts.js";
import { attempt, notify } from "../model/notices.js";
import { redraw, redrawSoon } from "../model/redraw.js";
import { Sessions } from "../model/sessions.js";
import { compact } from "../model/settings.js";
import { load, save } from "../model/storage.js";
import { Views } from "../model/views.js";
import { Connection } from "../net/connection.js";
import { dial, linkedSession, needsLogin, root, sessionAddress } from "../net/site.js";
import { Pane } from "../terminal/pane.js";
import { createSession, dropFiles } from "./actions.js";

/** @import { ListEvent } from "../model/sessions.js" */
/** @import { Identity, Permission, SessionInfo } from "../net/types.js" */

/**
 * @typedef {object} OpenDialog
 * @property {"switcher" | "menu" | "drawer" | "settings" | "rename" | "close" | "connect" | "share" | "viewers"
 *   | "replay" | "text"} kind
 * @property {string} [id] the session that it is about
 * @property {DOMRect} [anchor] where a menu opens from
 */

/** All that the page shows once the user has logged in. */
export class Workspace {
  connection = new Connection(dial, () => this.#onLinkChange());
  sessions = new Sessions();
  views = new Views();
  /** @type {Map<string, Pane>} the open sessions that have been on screen */
  panes = new Map();
  /** @type {Set<string>} sessions that keep their place though they have gone, until their successor comes */
  restarting = new Set();
  /** @type {Identity | null} */
  identity = null;
  /** @type {OpenDialog | null} */
  dialog = null;
  /** @type {HTMLElement | null} the element that the panes fill */
  stage = null;
  /** Whether the first list of sessions has come. */
  ready = false;
  loggedOut;
  filesOpen = false;
  /** Whether the focused pane should take the keyboard when the page is next drawn. */
  wantsFocus = false;

  /** @param {boolean} loggedOut whether to wait for `resume` before connecting */
  constructor(loggedOut) {
    this.loggedOut = loggedOut;
    this.connection.whenOpen(() => this.#greet());
    if (!loggedOut) this.connection.connect();
    const wake = () => {
      if (document.hidden) return;
      this.connection.wake();
      this.#seeVisible();
      redraw();
    };
    addEventListener("online", wake);
    addEventListener("pageshow", wake);
    document.addEventListener("visibilitychange", wake);
    compact.addEventListener("change", () => this.rearrange(() => {}));
  }

  /** Carries on after a login. */
  resume() {
    this.loggedOut = false;
    this.wantsFocus = true;
    this.connection.connect();
    redraw();
  }

  /** @param {Permission} permission */
  can(permission) {
    return this.identity?.can[permission] ?? false;
  }

  get session() {
    return this.sessions.get(this.views.focused);
  }

  get pane() {
    return this.panes.get(this.views.focused);
  }

  /** The sessions on screen. */
  get visible() {
    return this.views.neighbours.filter((id) => !compact.matches || id === this.views.focused);
  }

  /**
   * Everyone attached to a session but this page.
   * @param {SessionInfo} session
   */
  othersIn(session) {
    const viewer = this.panes.get(session.id)?.attachment.viewer;
    return session.viewers.filter(({ id }) => id !== viewer);
  }

  /**
   * A path with the server's home directory as ~.
   * @param {string} path
   */
  shorten(path) {
    const home = this.identity?.home;
    return home && `${path}/`.startsWith(`${home}/`) ? `~${path.slice(home.length)}` : path;
  }

  /** @param {string} id */
  show(id) {
    if (compact.matches) this.filesOpen = false;
    if (this.dialog?.kind === "drawer") this.dialog = null;
    this.rearrange((views) => views.show(id));
  }

  /** @param {OpenDialog | null} dialog */
  setDialog(dialog) {
    this.dialog = dialog;
    this.wantsFocus = !dialog;
    redraw();
  }

  /** @param {boolean} open */
  setFilesOpen(open) {
    this.filesOpen = open;
    this.wantsFocus = !open;
    redraw();
  }

  /**
   * Changes the views at the user's request, and gives the keyboard to the focused pane.
   * @param {(views: Views) => void} change
   */
  rearrange(change) {
    this.#seeVisible();
    change(this.views);
    this.wantsFocus = true;
    this.#settle();
  }

  saveLayout() {
    save(this.#layoutName, this.views);
  }

  /** A guest's link opened in an owner's browser must not replace the owner's layout. */
  get #layoutName() {
    return `${this.identity?.role} layout`;
  }

  /** Brings the panes, the address and the stored layout into line with the views. */
  #settle() {
    const { focused } = this.views;
    this.views.keep((id) => this.restarting.has(id) || Boolean(this.sessions.get(id)));
    this.wantsFocus ||= focused !== this.views.focused;
    const open = new Set(this.views.open);
    for (const [id, pane] of this.panes) {
      if (open.has(id)) continue;
      pane.dispose();
      this.panes.delete(id);
    }
    for (const id of this.visible) {
      if (this.panes.has(id)) continue;
      const onFiles = (/** @type {File[]} */ files) => attempt(() => dropFiles(this, id, files));
      this.panes.set(id, new Pane(this.connection, id, { readOnly: !this.can("type"), onFiles }));
    }
    const here = this.views.focused ? sessionAddress(this.views.focused) : root.href;
    if (here !== location.href) history.replaceState(null, "", here);
    this.#seeVisible();
    this.saveLayout();
    redraw();
  }

  #seeVisible() {
    if (document.hidden) return;
    for (const id of this.visible) this.sessions.see(id, this.panes.get(id)?.attachment.offset ?? 0);
  }

  async #onLinkChange() {
    redraw();
    // A browser does not say why a WebSocket was refused, so ask by other means.
    if (this.connection.state !== "retrying" || !(await needsLogin())) return;
    this.connection.stop();
    this.loggedOut = true;
    this.setDialog(null);
  }

  #greet() {
    return attempt(async () => {
      const before = this.identity;
      this.identity = await this.connection.json("identity");
      // Panes were made for what the user could do then.
      if (before && JSON.stringify(before.can) !== JSON.stringify(this.identity?.can)) location.reload();
      this.sessions.follow(this.connection, (event) => this.#onEvent(event));
    });
  }

  /** @param {ListEvent} event */
  #onEvent(event) {
    if (event.type === "snapshot") return this.ready ? this.#settle() : this.#restore();
    if (event.type === "removed") return this.#settle();
    const inSight = this.visible.includes(event.id) && !document.hidden && document.hasFocus();
    if (!inSight) attempt(() => alertAbout(event, () => this.show(event.id)));
    this.#seeVisible();
    redrawSoon();
  }

  /** Opens what the address names, else what was open last time, else something useful. */
  #restore() {
    this.ready = true;
    this.views = new Views(load(this.#layoutName));
    const ref = linkedSession();
    const linked = ref && this.sessions.find(ref);
    if (ref && !linked) notify(`There is no session “${ref}”.`, "error");
    this.rearrange((views) => linked && views.show(linked.id));
    if (ref || this.views.focused) return;
    const [latest] = this.sessions.all.toSorted((a, b) => Date.parse(b.last_activity) - Date.parse(a.last_activity));
    if (latest) this.show(latest.id);
    else if (this.can("create")) attempt(() => createSession(this));
  }
}

import { alertAbout } from "../model/alerts.js";
import { keepDrafts, moveDraft } from "../model/drafts.js";
import { connect, needsLogin } from "../model/login.js";
import { attempt, notify } from "../model/notices.js";
import { redraw, redrawSoon } from "../model/redraw.js";
import { Sessions } from "../model/sessions.js";
import { compact } from "../model/settings.js";
import { Shares } from "../model/shares.js";
import { load, save } from "../model/storage.js";
import { Views } from "../model/views.js";
import { Connection } from "../net/connection.js";
import { linkedSession, root, sessionAddress } from "../net/site.js";
import { Pane } from "../terminal/pane.js";
import { createSession, dropFiles } from "./actions.js";
import { catchBack, onBack, setAddress } from "./address.js";

/** @import { Direction } from "../model/layout.js" */
/** @import { Picked } from "../model/picked.js" */
/** @import { ListEvent } from "../model/sessions.js" */
/** @import { Identity, Permission, SessionInfo, Size } from "../net/types.js" */

/**
 * @typedef {object} OpenDialog
 * @property {"switcher" | "menu" | "drawer" | "settings" | "rename" | "close" | "connect" | "share" | "viewers"
 *   | "replay" | "restart" | "text"} kind
 * @property {string} [id] the session that it is about
 * @property {DOMRect} [anchor] where a menu opens from
 */

/** All that the page shows once the user has logged in. */
export class Workspace {
  connection = new Connection(connect, () => this.#onLinkChange());
  sessions = new Sessions();
  shares = new Shares(this.connection);
  views = new Views();
  /** @type {Map<string, Pane>} the open sessions that have been on screen */
  panes = new Map();
  /** @type {Identity | null} */
  identity = null;
  /** @type {OpenDialog | null} */
  dialog = null;
  /** Whether the first list of sessions has come. */
  ready = false;
  loggedOut;
  filesOpen = false;
  /** Whether the focused pane should take the keyboard when the page is next drawn. */
  wantsFocus = false;

  /** @type {Set<string>} what stands in the views for the id of each session that is being started */
  #starting = new Set();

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
    onBack(() => this.#uncover());
  }

  /** Carries on after a login. */
  resume() {
    this.loggedOut = false;
    this.wantsFocus = true;
    this.connection.connect();
    for (const { attachment } of this.panes.values()) if (attachment.state === "stopped") attachment.start();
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
   * A path with the home directory of the server's user as ~.
   * @param {string} path
   */
  shorten(path) {
    const home = this.identity?.user_home;
    return home && `${path}/`.startsWith(`${home}/`) ? `~${path.slice(home.length)}` : path;
  }

  /** @param {string} id */
  show(id) {
    this.#clearStage();
    this.rearrange((views) => views.show(id));
  }

  /** @param {OpenDialog | null} dialog */
  setDialog(dialog) {
    this.dialog = dialog;
    this.wantsFocus = !dialog;
    this.#catchBack();
    redraw();
  }

  /** @param {boolean} open */
  setFilesOpen(open) {
    this.filesOpen = open;
    this.wantsFocus = !open;
    this.#catchBack();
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

  /**
   * Starts a session. Its pane comes first and takes the keyboard, so that what is typed meanwhile is for it.
   * @param {(size: Size) => string[]} verb
   * @param {{direction?: Direction, instead?: string}} [place] beside the focused pane, in another's place, or alone
   */
  async start(verb, { direction, instead } = {}) {
    const slot = `starting ${Math.random()}`;
    this.#starting.add(slot);
    let heir = instead;
    try {
      this.#clearStage();
      this.rearrange((views) => {
        if (instead) views.swap(instead, slot);
        else if (direction) views.showBeside(slot, direction);
        else views.show(slot);
      });
      const pane = /** @type {Pane} */ (this.panes.get(slot));
      const session = await this.connection.json(...verb(await pane.firstSize));
      this.sessions.adopt(session);
      heir = session.id;
      if (!this.panes.delete(slot)) return;
      this.panes.get(session.id)?.dispose();
      this.panes.set(session.id, pane);
      pane.attachment.assign(session.id);
    } finally {
      this.#starting.delete(slot);
      if (heir) this.#succeed(slot, heir);
      this.#settle();
    }
  }

  saveLayout() {
    save(this.#layoutName, this.views);
  }

  /** A guest's link opened in an owner's browser must not replace the owner's layout. */
  get #layoutName() {
    return `${this.identity?.role} layout`;
  }

  #clearStage() {
    if (compact.matches) this.filesOpen = false;
    if (this.dialog?.kind === "drawer") this.dialog = null;
  }

  #catchBack() {
    if (compact.matches && (this.dialog || this.filesOpen)) catchBack();
  }

  #uncover() {
    const covered = Boolean(this.dialog) || this.filesOpen;
    if (this.dialog) this.setDialog(null);
    else this.setFilesOpen(false);
    return covered;
  }

  /**
   * @param {string} old
   * @param {string} id the session that takes its place, and its draft
   */
  #succeed(old, id) {
    this.views.replace(old, id);
    moveDraft(old, id);
  }

  /** A session that has been restarted, from anywhere, keeps its place, its draft and the keyboard. */
  #followRestarts() {
    const open = new Set(this.views.open);
    for (const { id, earlier = [] } of this.sessions.all) {
      for (const old of earlier) {
        moveDraft(old, id);
        if (!open.has(old) || open.has(id)) continue;
        this.wantsFocus ||= this.panes.get(old)?.hasKeyboard ?? false;
        this.views.replace(old, id);
      }
    }
  }

  /**
   * Brings the panes, the address and the stored layout into line with the views. If the focused session
   * has gone, its neighbour does not get the keyboard: only the user moves that, or keys would go astray.
   */
  #settle() {
    const exists = (/** @type {string} */ id) => this.#starting.has(id) || Boolean(this.sessions.get(id));
    this.#followRestarts();
    this.views.keep(exists);
    keepDrafts(exists);
    const open = new Set(this.views.open);
    for (const [id, pane] of this.panes) {
      if (open.has(id)) continue;
      pane.dispose();
      this.panes.delete(id);
    }
    for (const id of this.visible) {
      if (!this.panes.has(id)) this.panes.set(id, this.#newPane(id));
    }
    if (!this.#starting.has(this.views.focused)) setAddress(this.session ? sessionAddress(this.session.id) : root.href);
    this.#seeVisible();
    this.saveLayout();
    redraw();
  }

  /** @param {string} id */
  #newPane(id) {
    const onFiles = (/** @type {Promise<Picked[]>} */ files) => attempt(async () => dropFiles(this, pane, await files));
    const pane = new Pane(this.connection, this.#starting.has(id) ? "" : id, { readOnly: !this.can("type"), onFiles });
    return pane;
  }

  #seeVisible() {
    if (document.hidden) return;
    for (const id of this.visible) this.sessions.see(id, this.panes.get(id)?.attachment.offset ?? 0);
  }

  async #onLinkChange() {
    redraw();
    // A browser does not say why a WebSocket was refused, so ask by other means. A guest keeps their last screen.
    const { state } = this.connection;
    const suspect = state === "retrying" || (state === "stopped" && this.identity?.role !== "guest");
    if (!suspect || !(await needsLogin())) return;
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
    // Restart tells of the shares that it would end.
    if (["snapshot", "exited"].includes(event.type) && this.can("share")) this.shares.refresh();
    if (event.type === "snapshot") return this.ready ? this.#settle() : this.#restore();
    // A guest's share does not reach a successor.
    if (event.type === "removed" && event.successor && this.identity?.role !== "guest") return;
    if (event.type === "removed" || (event.type === "created" && event.session.earlier)) return this.#settle();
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

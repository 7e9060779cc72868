import { Archive } from "../model/archive.js";
import { drafted, keepDrafts, moveDraft } from "../model/drafts.js";
import { describeHost, Hosts, hostOf } from "../model/hosts.js";
import { Layouts } from "../model/layouts.js";
import { connection } from "../model/login.js";
import { migrateLayouts } from "../model/migration.js";
import { attempt, notify } from "../model/notices.js";
import { Push } from "../model/push.js";
import { redraw } from "../model/redraw.js";
import { SearchAll } from "../model/search-all.js";
import { Sessions } from "../model/sessions.js";
import { compact } from "../model/settings.js";
import { Shares } from "../model/shares.js";
import { load, save } from "../model/storage.js";
import { Views } from "../model/views.js";
import { linkedSession, root, sessionAddress } from "../net/site.js";
import { ArchivedPane } from "../terminal/archived-pane.js";
import { Pane } from "../terminal/pane.js";
import { canStartOn, createSession, dropFiles } from "./actions.js";
import { catchBack, onBack, setAddress } from "./address.js";
import { Needs } from "./needs.js";
import { News } from "./news.js";

/** @import { Picked } from "../model/picked.js" */
/** @import { Permission, SessionInfo, Size, Tree } from "../net/types.js" */

/**
 * @typedef {object} OpenDialog
 * @property {"switcher" | "menu" | "drawer" | "settings" | "rename" | "close" | "connect" | "share" | "viewers"
 *   | "replay" | "restart" | "text" | "search" | "commands" | "erase" | "inbox" | "hosts" | "port" | "keys"} kind
 * @property {string} [id] the session that it is about
 * @property {boolean} [archived] whether that one was closed already; `setDialog` fills it in
 * @property {DOMRect} [anchor] where a menu opens from
 */

/**
 * @typedef {object} Start
 * @property {(size: Size) => string[]} verb
 * @property {string} host where it will run; with none, that is up to the server
 * @property {(id: string) => Tree} [place] the layout that it will be in; by default it is alone
 * @property {(id: string, tree: Tree) => Promise<unknown>} [afterwards] puts it there, where the verb does not
 * @property {string} [instead] the session that has the focus back if it fails
 * @property {string} [parent] the session whose paired terminal it is
 */

/** @typedef {Pane | ArchivedPane} LogPane either has a reader, Find and prompts */

/** All that the page shows once the user has logged in. */
export class Workspace {
  connection = connection;
  sessions = new Sessions(this.connection, (event) => this.#news.onEvent(event));
  hosts = new Hosts(this.connection);
  layouts = new Layouts(this.connection, this.sessions, () => this.#news.catchUp());
  shares = new Shares(this.connection);
  archive = new Archive(this.connection, this.hosts, () => this.#news.catchUp());
  search = new SearchAll(this.connection);
  views = new Views();
  push = new Push(this.connection);
  needs = new Needs(this);
  /** @type {ArchivedPane | null} a closed session is open only while it has the focus */
  archivedPane = null;
  /** @type {Map<string, Pane>} the open sessions that have been on screen */
  panes = new Map();
  /** @type {OpenDialog | null} */
  dialog = null;
  loggedOut;
  filesOpen = false;
  /** Whether the focused pane should take the keyboard when the page is next drawn. */
  wantsFocus = false;
  /** Whether a touch screen's keyboard should come up as it does. */
  wantsKeyboard = false;

  #news = new News(this, {
    restore: () => this.#restore(),
    settle: () => this.#settle(),
    moveOn: () => this.#moveOn(),
    askForLogin: () => this.#askForLogin(),
  });
  /** @type {Map<string, string>} what stands for the id of each session that is being started, and its parent if any */
  #starting = new Map();
  /** Whether the page began with those that need the user, and has yet to show a session. */
  #postponed = false;

  /** @param {boolean} loggedOut whether to wait for `resume` before connecting */
  constructor(loggedOut) {
    this.loggedOut = loggedOut;
    this.#news.follow();
    compact.onChange(() => this.rearrange(() => {}));
    onBack(() => this.#uncover());
  }

  get identity() {
    return this.#news.identity;
  }

  /** Whether the first lists of sessions, hosts and layouts have come. */
  get ready() {
    return this.#news.ready;
  }

  /** Carries on after a login. */
  resume() {
    this.loggedOut = false;
    this.wantsFocus = true;
    this.connection.connect();
    for (const { attachment } of this.panes.values()) if (attachment.state === "stopped") attachment.start();
    redraw();
  }

  /**
   * @param {Permission} permission
   * @param {string} [host] where it is needed, if the hub leaves that to a host
   */
  can(permission, host = "") {
    return Boolean(this.identity?.can[permission]) && !this.hosts.get(host)?.read_only;
  }

  get session() {
    return this.sessions.get(this.views.focused);
  }

  get pane() {
    return this.panes.get(this.views.focused);
  }

  /** The focused session, even if it is archived. */
  get shownSession() {
    return this.archivedPane?.session ?? this.session;
  }

  /** @returns {LogPane | undefined} its pane */
  get logPane() {
    return this.archivedPane ?? this.pane;
  }

  /** @param {string} id */
  liveOrArchived(id) {
    return this.sessions.get(id) ?? this.archive.get(id);
  }

  /** The sessions on screen. */
  get visible() {
    return this.views.neighbours.filter((id) => !compact.matches || id === this.views.focused);
  }

  /**
   * The session whose paired terminal this is, or is about to be.
   * @param {string} id
   */
  parentOf(id) {
    const parent = this.#starting.get(id) ?? this.sessions.get(id)?.paired_with ?? "";
    return this.#exists(parent) ? parent : "";
  }

  /**
   * Everyone attached to a session but this page. Who was when its host went offline is no longer news.
   * @param {SessionInfo} session
   */
  othersIn(session) {
    const viewer = this.panes.get(session.id)?.attachment.viewer;
    return session.offline ? [] : session.viewers.filter(({ id }) => id !== viewer);
  }

  /**
   * A path with the home directory of its machine's user as ~.
   * @param {string} path
   * @param {string} host
   */
  shorten(path, host) {
    const home = host ? this.hosts.homeOf(host) : this.identity?.user_home;
    return home && `${path}/`.startsWith(`${home}/`) ? `~${path.slice(home.length)}` : path;
  }

  /** @param {string} id */
  show(id) {
    this.#postponed = false;
    this.#clearStage();
    this.rearrange((views) => views.show(id));
  }

  /** @param {SessionInfo} session live or archived */
  showAny(session) {
    if (session.state === "archived" && this.archivedPane?.session.id !== session.id) {
      this.archivedPane?.dispose();
      this.archivedPane = new ArchivedPane(this.connection, session);
    }
    this.show(session.id);
  }

  /** @param {OpenDialog | null} dialog */
  setDialog(dialog) {
    this.dialog = dialog && { ...dialog, archived: !this.sessions.get(dialog.id ?? "") };
    this.wantsFocus = !dialog;
    this.#catchBack();
    if (!dialog && this.#postponed) this.#showUsual();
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
    change(this.views);
    this.wantsFocus = true;
    this.#settle();
    this.#remember();
  }

  /**
   * Starts a session. Its pane comes first and takes the keyboard, so that what is typed meanwhile is for it.
   * @param {Start} start
   */
  async start({ verb, host, place = (session) => ({ session }), afterwards, instead = "", parent = "" }) {
    const standIn = `${host}/starting ${Math.random()}`;
    this.#starting.set(standIn, parent);
    const tree = place(standIn);
    const started = this.layouts.change(tree, async () => {
      try {
        const size = await pane.firstSize();
        const session = await this.connection.json(...verb(size));
        this.#assign(standIn, host ? await this.sessions.confirm(host, session.id) : session);
      } finally {
        this.#starting.delete(standIn);
        if (this.panes.has(standIn) && instead) this.#succeed(standIn, instead);
      }
      this.#settle();
      this.#remember();
      await afterwards?.(this.layouts.idOf(standIn), tree);
    });
    this.show(standIn);
    const pane = /** @type {Pane} */ (this.panes.get(standIn));
    await started;
  }

  /**
   * Gives a stand-in's place and pane to the session that has started.
   * @param {string} standIn
   * @param {SessionInfo} session
   */
  #assign(standIn, session) {
    const { id } = session;
    this.sessions.adopt(session);
    this.layouts.started(standIn, id);
    this.#succeed(standIn, id);
    for (const [other, parent] of this.#starting) if (parent === standIn) this.#starting.set(other, id);
    const pane = this.panes.get(standIn);
    if (!pane) return;
    this.panes.delete(standIn);
    this.panes.get(id)?.dispose();
    this.panes.set(id, pane);
    pane.attachment.assign(id);
  }

  #exists = (/** @type {string} */ id) =>
    this.#starting.has(id) || this.#news.awaitsSuccessor(id) || Boolean(this.sessions.get(id)) || this.#isArchived(id);

  #isArchived = (/** @type {string} */ id) => id === this.archivedPane?.session.id;

  /** Notes where the next visit should start. A guest's link must not change that for the browser's owner. */
  #remember() {
    if (this.session && this.identity?.role !== "guest") save("last session", this.session.id);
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
    for (const old of new Set([...open, ...drafted()])) {
      const id = this.sessions.successorOf(old)?.id;
      if (!id) continue;
      moveDraft(old, id);
      if (!open.has(old) || open.has(id) || this.#isArchived(old)) continue;
      this.wantsFocus ||= this.panes.get(old)?.hasKeyboard ?? false;
      this.views.replace(old, id);
    }
  }

  /**
   * Brings the views, the panes and the address into line with the server. If the focused session
   * has gone, its neighbour does not get the keyboard: only the user moves that, or keys would go astray.
   */
  #settle() {
    if (!this.#isArchived(this.views.focused) || !this.archive.get(this.views.focused)) {
      this.archivedPane?.dispose();
      this.archivedPane = null;
    }
    this.#followRestarts();
    this.views.update(this.layouts.all, this.#exists);
    keepDrafts(this.#exists);
    const open = new Set(this.views.open);
    for (const [id, pane] of this.panes) {
      if (open.has(id)) continue;
      pane.dispose();
      this.panes.delete(id);
    }
    for (const id of this.visible) {
      if (!this.panes.has(id) && !this.#isArchived(id)) this.panes.set(id, this.#newPane(id));
    }
    for (const [id, { attachment }] of this.panes) attachment.hostAway = Boolean(this.sessions.get(id)?.offline);
    const shown = this.shownSession;
    if (!this.#starting.has(this.views.focused)) setAddress(shown ? sessionAddress(shown.id) : root.href);
    redraw();
  }

  /** @param {string} id */
  #newPane(id) {
    const onFiles = (/** @type {Promise<Picked[]>} */ files) => attempt(async () => dropFiles(this, pane, await files));
    const readOnly = !this.can("type", hostOf(id));
    const pane = new Pane(this.connection, this.#starting.has(id) ? "" : id, { readOnly, onFiles });
    return pane;
  }

  #askForLogin() {
    this.connection.stop();
    this.loggedOut = true;
    this.setDialog(null);
  }

  /** The keyboard goes along only between lines, as after `exit`: the rest of a line is not for another session. */
  #moveOn() {
    const { pane } = this;
    if (!this.views.moveOn()) return;
    if (pane?.hasKeyboard && pane.lineEnded) this.wantsFocus = true;
    this.#settle();
  }

  /** Opens what the address names. Without that, a phone begins with the sessions that need its owner. */
  #restore() {
    if (this.can("manage")) attempt(() => migrateLayouts(this.layouts, this.sessions));
    const ref = linkedSession();
    const linked = ref && (this.sessions.find(ref) ?? this.archive.find(ref));
    if (linked) return this.showAny(linked);
    if (ref) notify(this.#whyNotFound(ref), "error");
    this.rearrange(() => {});
    if (ref) return;
    this.#postponed = compact.matches && this.identity?.role === "owner" && this.needs.sessions.length > 0;
    if (this.#postponed) this.setDialog({ kind: "inbox" });
    else if (!this.#showUsual() && canStartOn(this, "") && !this.hosts.any) attempt(() => createSession(this, ""));
  }

  /** @param {string} ref */
  #whyNotFound(ref) {
    const host = this.hosts.get(hostOf(ref));
    if (host && !host.online) return `“${ref}” is not listed, and its host is away: ${describeHost(host)}.`;
    const namesakes = this.sessions.all.filter(({ name }) => name === ref).length;
    return namesakes > 1 ? `${namesakes} hosts have a session “${ref}”.` : `There is no session “${ref}”.`;
  }

  /** Shows what was focused last time, else what was active last, and reports whether there was either. */
  #showUsual() {
    const last = load("last session");
    const [latest] = this.sessions.all.sort(
      (a, b) => Number(!!a.offline) - Number(!!b.offline) || Date.parse(b.last_activity) - Date.parse(a.last_activity),
    );
    const usual = (last && this.sessions.find(last)) || latest;
    if (usual) this.show(usual.id);
    return Boolean(usual);
  }
}

import { Feed } from "../net/feed.js";
import { keep, rebuild, sameShape, sessionsOf } from "./tree.js";

/** @import { Connection } from "../net/connection.js" */
/** @import { Tree } from "../net/types.js" */
/** @import { Sessions } from "./sessions.js" */

/** The server's layouts, with this page's changes shown before the server has made them. */
export class Layouts {
  /** Whether the server has listed them yet. */
  known = false;

  #connection;
  #sessions;
  #onChange;
  #feed;
  /** @type {Tree[]} */
  #listed = [];
  /** @type {{tree: Tree, made: boolean}[]} the changes that `#listed` may lack, oldest first */
  #changes = [];
  /** @type {Tree | null} */
  #preview = null;
  /** @type {Map<string, string>} the session that each stand-in in `#changes` has become */
  #heirs = new Map();
  /** @type {Promise<unknown>} each change builds on the one before, so they are sent in turn */
  #turn = Promise.resolve();

  /**
   * @param {Connection} connection
   * @param {Sessions} sessions
   * @param {() => void} onChange
   */
  constructor(connection, sessions, onChange) {
    this.#connection = connection;
    this.#sessions = sessions;
    this.#onChange = onChange;
    // Not the feed of the sessions: this one starts again after each change, which would lose their bells.
    this.#feed = new Feed(connection, ["events", "--layouts", "--only-lists"], ({ type, layouts }) => {
      if (type === "layouts") this.#onList(layouts);
    });
  }

  /** Follows the server for as long as the link stays up. */
  follow() {
    this.#feed.start();
  }

  /** They may name sessions that have gone, or that the page has yet to hear of. */
  get all() {
    let all = this.#listed;
    for (const change of [...this.#changes.map(({ tree }) => tree), this.#preview]) {
      const tree = change && this.#withHeirs(change);
      if (!tree) continue;
      const moved = sessionsOf(tree);
      all = [...all.flatMap((other) => keep(other, (id) => !moved.includes(id)) ?? []), tree];
    }
    return all;
  }

  /**
   * Shows a tree without telling the server, as during a drag, until the next change from anywhere.
   * @param {Tree} tree
   */
  preview(tree) {
    this.#preview = tree;
    this.#onChange();
  }

  /**
   * Shows a tree at once, and until the server's list has caught up or `send` has failed.
   * @param {Tree} tree its sessions leave any other
   * @param {() => Promise<unknown>} send asks the server for it
   */
  async change(tree, send) {
    const change = { tree, made: false };
    this.#changes.push(change);
    this.#preview = null;
    const sent = this.#turn.then(send);
    this.#turn = sent.catch(() => {});
    this.#onChange();
    try {
      await sent;
      change.made = true;
    } catch (error) {
      this.#changes = this.#changes.filter((other) => other !== change);
      this.#onChange();
      throw error;
    } finally {
      // A reply and a list come in either order. Only a list asked for after the reply is sure to have the change.
      if (this.#changes.every(({ made }) => made)) this.follow();
    }
  }

  /**
   * Replaces a session's layout. Of a run of new sizes, as from a held key, only the last need be sent.
   * @param {string} id
   * @param {Tree} tree
   */
  set(id, tree) {
    return this.change(tree, async () => {
      const next = this.#changes[this.#changes.findIndex((change) => change.tree === tree) + 1];
      if (next && sameShape(next.tree, tree)) return;
      await this.send(id, tree);
    });
  }

  /**
   * The server's part of `set`, for a change that is having its turn.
   * @param {string} id
   * @param {Tree} tree
   */
  async send(id, tree) {
    const whole = this.#withHeirs(tree);
    const present = whole && keep(whole, (session) => Boolean(this.#sessions.get(session)));
    if (present) await this.#connection.text("layout", this.idOf(id), `--set=${JSON.stringify(present)}`);
  }

  /**
   * @param {string} standIn what a change has called a session that was being started
   * @param {string} id
   */
  started(standIn, id) {
    this.#heirs.set(standIn, id);
  }

  /**
   * What to call a session, or a stand-in, in a change that is having its turn.
   * @param {string} ref
   */
  idOf(ref) {
    const id = this.#heirs.get(ref) ?? ref;
    if (!this.#sessions.get(id)) throw new Error("That session has gone.");
    return id;
  }

  /** @param {Tree} tree */
  #withHeirs(tree) {
    return rebuild(tree, (ref) => ({ session: this.#heirs.get(ref) ?? ref }));
  }

  /** @param {Tree[]} layouts */
  #onList(layouts) {
    this.known = true;
    this.#listed = layouts;
    this.#preview = null;
    if (this.#changes.every(({ made }) => made)) {
      this.#changes = [];
      this.#heirs.clear();
    }
    this.#onChange();
  }
}

import { redraw } from "./redraw.js";

/** @import { Connection } from "../net/connection.js" */
/** @import { Viewer } from "../net/types.js" */

/** @typedef {{id: string, session: string, write: boolean, expires_at: string}} Share */
/** @typedef {Share & {url: string, ssh: string, warning?: string}} Invitation a new share, with its secret */

/** The server's shares, as of the last `refresh`: it sends no events about them. */
export class Shares {
  /** @type {Share[]} */
  #all = [];
  /** Counts requests, so that a slow reply does not replace a newer one. */
  #asked = 0;
  #asking = false;
  #due = false;
  #connection;

  /** @param {Connection} connection */
  constructor(connection) {
    this.#connection = connection;
  }

  /** @param {string} session */
  of(session) {
    return this.#all.filter((share) => share.session === session);
  }

  /** @param {Viewer} viewer */
  usedBy(viewer) {
    return this.#all.find(({ id }) => viewer.name === `guest-${id}`);
  }

  /** A list that cannot be fetched stays as it was; the banner tells of a lost link. One request is under way at most. */
  async refresh() {
    this.#due = true;
    while (this.#due && !this.#asking) {
      [this.#due, this.#asking] = [false, true];
      const asked = ++this.#asked;
      const shares = await this.#connection.json("shares").catch(() => this.#all);
      if (asked === this.#asked) this.#set(shares);
      this.#asking = false;
    }
  }

  /**
   * @param {string} session
   * @param {string} lifetime
   * @param {boolean} write
   * @returns {Promise<Invitation>}
   */
  async create(session, lifetime, write) {
    const made = await this.#connection.json("share", session, `--expires=${lifetime}`, `--write=${write}`);
    const share = { id: made.id, session, write, expires_at: made.expires_at };
    this.#set([...this.#all.filter(({ id }) => id !== made.id), share]);
    return made;
  }

  /** @param {string} id */
  async revoke(id) {
    await this.#connection.text("revoke", id);
    this.#set(this.#all.filter((share) => share.id !== id));
  }

  /** @param {Share[]} shares */
  #set(shares) {
    this.#asked++;
    this.#all = shares;
    redraw();
  }
}

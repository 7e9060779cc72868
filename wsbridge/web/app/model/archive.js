import { findAmong } from "./sessions.js";

/** @import { Connection } from "../net/connection.js" */
/** @import { SessionInfo } from "../net/types.js" */
/** @import { Hosts } from "./hosts.js" */

/** The closed sessions whose output the server or a host still has, as of the last `refresh`. */
export class Archive {
  /** @type {SessionInfo[]} the last to have been active first */
  all = [];
  /** Whether the server has been asked yet. */
  known = false;
  /** Whether it may have changed since. */
  stale = false;

  #connection;
  #hosts;
  #onChange;
  /** @type {Promise<void>} */
  #latest = Promise.resolve();
  #waiting = false;

  /**
   * @param {Connection} connection
   * @param {Hosts} hosts
   * @param {() => void} onChange
   */
  constructor(connection, hosts, onChange) {
    this.#hosts = hosts;
    this.#onChange = onChange;
    this.#connection = connection;
  }

  /** @param {string} id */
  get(id) {
    return this.all.find((session) => session.id === id);
  }

  /** @param {string} ref */
  find(ref) {
    return findAmong(this.all, ref);
  }

  /** For when it may have changed. Asking again takes an answer from every host, so with many that waits for the user. */
  outdate() {
    if (this.#hosts.few) this.refresh();
    else this.stale = true;
  }

  /** Asks again. However many sessions close at once, one request is under way and one waits. */
  refresh() {
    if (!this.#waiting) this.#latest = this.#latest.then(() => this.#fetch());
    this.#waiting = true;
    return this.#latest;
  }

  /** @param {string} id */
  async erase(id) {
    try {
      await this.#connection.text("close", "--forget", id);
    } finally {
      await this.refresh();
    }
  }

  /** A list that cannot be fetched stays as it was; the banner tells of a lost link. So does an offline host's part. */
  async #fetch() {
    this.#waiting = this.stale = false;
    /** @type {SessionInfo[]} */
    const listed = await this.#connection.json("list", "--all").catch(() => this.all);
    const kept = this.all.filter(({ host }) => this.#hosts.get(host)?.online === false);
    this.all = [...new Map([...kept, ...listed].map((session) => [session.id, session])).values()]
      .filter(({ state }) => state === "archived")
      .sort((a, b) => Date.parse(b.last_activity) - Date.parse(a.last_activity));
    this.known = true;
    this.#onChange();
  }
}

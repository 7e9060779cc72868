/** @import { Connection } from "../net/connection.js" */
/** @import { SessionInfo } from "../net/types.js" */

/** The closed sessions whose output the server still has, as of the last `refresh`. */
export class Archive {
  /** @type {SessionInfo[]} the last to have been active first */
  all = [];
  /** Whether the server has been asked yet. */
  known = false;

  #connection;
  #onChange;
  /** @type {Promise<void>} */
  #latest = Promise.resolve();
  #waiting = false;

  /**
   * @param {Connection} connection
   * @param {() => void} onChange
   */
  constructor(connection, onChange) {
    this.#onChange = onChange;
    this.#connection = connection;
  }

  /** @param {string} id */
  get(id) {
    return this.all.find((session) => session.id === id);
  }

  /** @param {string} ref an id, a name, or a unique prefix of an id */
  find(ref) {
    const prefixed = this.all.filter(({ id }) => id.startsWith(ref));
    return this.get(ref) ?? this.all.find(({ name }) => name === ref) ?? (prefixed.length === 1 ? prefixed[0] : null);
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

  /** A list that cannot be fetched stays as it was; the banner tells of a lost link. */
  async #fetch() {
    this.#waiting = false;
    /** @type {SessionInfo[]} */
    const listed = await this.#connection.json("list", "--all").catch(() => this.all);
    this.all = listed
      .filter(({ state }) => state === "archived")
      .sort((a, b) => Date.parse(b.last_activity) - Date.parse(a.last_activity));
    this.known = true;
    this.#onChange();
  }
}

import { Feed } from "../net/feed.js";

/** @import { Connection } from "../net/connection.js" */
/** @import { SessionEvent, SessionInfo } from "../net/types.js" */

/** @typedef {SessionEvent | {type: "snapshot", sessions: SessionInfo[]}} ListEvent */

/** The server's sessions, kept current. */
export class Sessions {
  /** Whether the server has listed them yet. */
  known = false;

  /** @type {Map<string, SessionInfo>} */
  #byID = new Map();
  #feed;

  /**
   * @param {Connection} connection
   * @param {(event: ListEvent) => void} onEvent called after the list has changed
   */
  constructor(connection, onEvent) {
    this.#feed = new Feed(connection, ["events", "--snapshot"], (event) => {
      this.#apply(event);
      onEvent(event);
    });
  }

  /** Follows the server's events for as long as the link stays up. */
  follow() {
    this.#feed.start();
  }

  /** In the server's order, each paired terminal after its session. */
  get all() {
    const sessions = [...this.#byID.values()];
    const families = Map.groupBy(sessions, (session) => (this.parentOf(session) ?? session).id);
    return [...families.values()].flatMap((family) =>
      family.sort((a, b) => Number(!!a.paired_with) - Number(!!b.paired_with)),
    );
  }

  /** @param {string} id */
  get(id) {
    return this.#byID.get(id);
  }

  /** @param {string} ref an id, one from before a restart, a name, or a unique prefix of an id */
  find(ref) {
    const prefixed = this.all.filter(({ id }) => id.startsWith(ref));
    const named = this.all.find(({ name, earlier }) => name === ref || earlier?.includes(ref));
    return this.get(ref) ?? named ?? (prefixed.length === 1 ? prefixed[0] : null);
  }

  /** @param {SessionInfo} session */
  parentOf(session) {
    return this.get(session.paired_with);
  }

  /** @param {SessionInfo} session */
  pairedWith({ id }) {
    return [...this.#byID.values()].filter((other) => other.paired_with === id);
  }

  /**
   * Adds a session unless it is known: a verb's reply and its event come in either order.
   * @param {SessionInfo} session
   */
  adopt(session) {
    if (this.#byID.has(session.id)) return;
    const sessions = [...this.#byID.values(), session];
    if (session.earlier) sessions.sort((a, b) => Date.parse(a.listed_at) - Date.parse(b.listed_at));
    this.#byID = new Map(sessions.map((each) => [each.id, each]));
  }

  /**
   * Applies a new name ahead of its event.
   * @param {string} id
   * @param {string} name
   */
  rename(id, name) {
    const session = this.get(id);
    if (session) session.name = name;
  }

  /** @param {string} id */
  forget(id) {
    this.#byID.delete(id);
  }

  /** @param {ListEvent} event */
  #apply(event) {
    if (event.type === "snapshot") {
      this.known = true;
      this.#byID = new Map(event.sessions.map((session) => [session.id, session]));
    } else if (event.type === "removed") {
      this.forget(event.id);
    } else if (event.session) {
      this.adopt(event.session);
      this.#byID.set(event.id, event.session);
    }
  }
}

/** @param {Pick<SessionInfo, "name" | "id" | "paired_with">} session one with no name goes by the start of its id, which verbs accept too */
export const nameOf = ({ name, id, paired_with }) => name || (paired_with ? "paired" : id.slice(0, 6));

/** @param {SessionInfo} session */
export const isConfined = (session) => Boolean(session.sandbox || session.container);

/** @param {SessionInfo} session one that has exited with status 0 leaves its layout, and can join no other */
export const hasFinished = (session) => session.exit_code === 0;

/** @param {SessionInfo} session its status is unknown if nobody saw it exit, as in a reboot */
export const describeExit = ({ exit_code }) => `Process exited${exit_code === null ? "" : ` with status ${exit_code}`}`;

import { Feed } from "../net/feed.js";
import { hostOf } from "./hosts.js";
import { redraw } from "./redraw.js";

/** @import { Connection } from "../net/connection.js" */
/** @import { Host, SessionEvent, SessionInfo } from "../net/types.js" */

/** @typedef {SessionEvent | {type: "snapshot", sessions: SessionInfo[]} | {type: "hosts", hosts: Host[]}} ListEvent */

/** The sessions of the server and of its hosts, kept current. An event costs the same however many there are. */
export class Sessions {
  /** Whether the server has listed them yet. */
  known = false;

  #connection;
  /** @type {Map<string, Map<string, SessionInfo>>} by host, and then by id */
  #byHost = new Map();
  /** @type {Map<string, SessionInfo>} those that have a mark */
  #marked = new Map();
  /** @type {Map<string, {name: string, actual: string}>} by id, the new names that the server has yet to answer */
  #renamings = new Map();
  #feed;

  /**
   * @param {Connection} connection
   * @param {(event: ListEvent) => void} onEvent called after the list has changed
   */
  constructor(connection, onEvent) {
    this.#connection = connection;
    this.#feed = new Feed(connection, ["events", "--snapshot", "--hosts"], (event) => {
      this.#apply(event);
      onEvent(event);
    });
  }

  /**
   * Follows the server's events for as long as the link stays up.
   * @param {Promise<unknown>} first they wait for this
   */
  follow(first) {
    this.#feed.start(first);
  }

  /** The server's own, and then each host's. */
  get all() {
    return [...this.#byHost.keys()].sort().flatMap((host) => this.on(host));
  }

  get any() {
    return this.#byHost.size > 0;
  }

  get marked() {
    return [...this.#marked.values()];
  }

  /** @param {string} host its sessions come in the server's order, each paired terminal after its session */
  on(host) {
    const families = Map.groupBy(this.#listOf(host), (session) => (this.parentOf(session) ?? session).id);
    return [...families.values()].flatMap((family) =>
      family.sort((a, b) => Number(!!a.paired_with) - Number(!!b.paired_with)),
    );
  }

  /** @param {string} host */
  countOn(host) {
    return this.#byHost.get(host)?.size ?? 0;
  }

  /** @param {string} id */
  get(id) {
    return this.#byHost.get(hostOf(id))?.get(id);
  }

  /** @param {string} ref as for `findAmong`, or an id from before a restart */
  find(ref) {
    return this.get(ref) ?? this.successorOf(ref) ?? findAmong(this.all, ref);
  }

  /** @param {string} id one that a session had before it was restarted */
  successorOf(id) {
    return this.#listOf(hostOf(id)).find(({ earlier }) => earlier?.includes(id));
  }

  /** @param {SessionInfo} session */
  parentOf(session) {
    return this.get(session.paired_with);
  }

  /** @param {SessionInfo} session */
  pairedWith({ id }) {
    return this.#listOf(hostOf(id)).filter((other) => other.paired_with === id);
  }

  /**
   * The hub's description of a session that a host says it has started. The host's own word could name another's session.
   * @param {string} host
   * @param {string} id
   */
  async confirm(host, id) {
    const known = this.#byHost.get(host)?.get(id);
    if (known) return known;
    /** @type {SessionInfo[]} */
    const listed = await this.#connection.json("list", `--on=${host}`);
    const session = listed.find((each) => each.id === id);
    if (!session) throw new Error(`Host ${host} does not list the session that it has started.`);
    return session;
  }

  /**
   * Adds a session unless it is known: a verb's reply and its event come in either order.
   * @param {SessionInfo} session
   */
  adopt(session) {
    if (this.get(session.id)) return;
    this.#put(session);
    if (!session.earlier) return;
    const host = hostOf(session.id);
    const sorted = this.#listOf(host).sort((a, b) => Date.parse(a.listed_at) - Date.parse(b.listed_at));
    this.#byHost.set(host, new Map(sorted.map((each) => [each.id, each])));
  }

  /**
   * Shows a new name at once, and the server's again if it refuses.
   * @param {string} id
   * @param {string} name
   */
  async rename(id, name) {
    const old = this.#renamings.get(id)?.actual ?? this.get(id)?.name ?? "";
    const renaming = { name, actual: old };
    this.#renamings.set(id, renaming);
    this.#setName(id, name);
    try {
      await this.#connection.text("modify", id, `--name=${name}`);
      if (renaming.actual === old) renaming.actual = name; // its event is yet to come
    } finally {
      if (this.#renamings.get(id) === renaming) {
        this.#renamings.delete(id);
        this.#setName(id, renaming.actual);
      }
    }
  }

  /** @param {string} id */
  forget(id) {
    const host = hostOf(id);
    this.#byHost.get(host)?.delete(id);
    if (this.countOn(host) === 0) this.#byHost.delete(host);
    this.#marked.delete(id);
  }

  /**
   * @param {string} id
   * @param {string} name
   */
  #setName(id, name) {
    const session = this.get(id);
    if (session) session.name = name;
    redraw();
  }

  /** @param {string} host */
  #listOf(host) {
    return [...(this.#byHost.get(host)?.values() ?? [])];
  }

  /** @param {SessionInfo} session */
  #put(session) {
    const { id, attention } = session;
    const host = hostOf(id);
    const renaming = this.#renamings.get(id);
    if (renaming) [renaming.actual, session.name] = [session.name, renaming.name];
    this.#byHost.set(host, (this.#byHost.get(host) ?? new Map()).set(id, session));
    if (attention) this.#marked.set(id, session);
    else this.#marked.delete(id);
  }

  /** @param {ListEvent} event */
  #apply(event) {
    if (event.type === "snapshot") {
      this.known = true;
      this.#byHost.clear();
      this.#marked.clear();
      for (const session of event.sessions) this.#put(session);
    } else if (event.type === "removed") {
      this.forget(event.id);
    } else if ("session" in event) {
      this.adopt(event.session);
      this.#put(event.session);
    }
  }
}

/**
 * Finds a session as verbs do: by its id, by a name on the server, by HOST/NAME, by a name that only one host has, or by
 * the start of just one id.
 * @param {SessionInfo[]} sessions
 * @param {string} ref
 */
export function findAmong(sessions, ref) {
  const named = sessions.filter(({ name }) => name === ref);
  // A link from before a hub became one of several has an id without its host.
  const owning = sessions.filter(({ host, id }) => id === `${host}/${ref}`);
  const prefixed = sessions.filter(({ id }) => id.startsWith(ref) && hostOf(id) === hostOf(ref));
  return (
    sessions.find(({ id }) => id === ref) ??
    named.find(({ host }) => !host) ??
    sessions.find(({ host, name }) => host && name && `${host}/${name}` === ref) ??
    (owning.length === 1 ? owning[0] : undefined) ??
    (named.every(({ host }) => host === named[0].host) ? named[0] : undefined) ??
    (prefixed.length === 1 ? prefixed[0] : undefined)
  );
}

/** @typedef {Pick<SessionInfo, "name" | "id" | "paired_with">} Named */

/** @param {Named} session one with no name goes by the start of its id, which verbs accept too */
export const ownNameOf = ({ name, id, paired_with }) =>
  name || (paired_with ? "paired" : id.slice(id.indexOf("/") + 1).slice(0, 6));

/** @param {Named} session wherever its host is not plain to see, that comes first */
export const nameOf = (session) => [hostOf(session.id), ownNameOf(session)].filter(Boolean).join("/");

/** @param {SessionInfo} session */
export const isConfined = (session) => Boolean(session.sandbox || session.container);

/** @param {SessionInfo} session one that has exited with status 0 leaves its layout, and can join no other */
export const hasFinished = (session) => session.exit_code === 0;

/** @param {SessionInfo} session its status is unknown if nobody saw it exit, as in a reboot */
export const describeExit = ({ exit_code }) => `Process exited${exit_code === null ? "" : ` with status ${exit_code}`}`;

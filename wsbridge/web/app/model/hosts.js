import { readJSONLines } from "../net/json-lines.js";
import { formatMoment } from "./format.js";
import { redraw } from "./redraw.js";

/** @import { Connection } from "../net/connection.js" */
/** @import { Host } from "../net/types.js" */

/** Up to this many hosts can all be shown at once, and asked for their archives whenever those may have changed. */
const FEW = 10;
/** In milliseconds. */
const HOME_PATIENCE = 10_000;

/** The machines that have joined the server, as it last listed them. */
export class Hosts {
  /** Whether the server has listed them yet. */
  known = false;
  /** @type {Host[]} by name */
  all = [];

  #connection;
  /** @type {Map<string, Host>} */
  #byName = new Map();
  /** @type {Map<string, string>} the home directory of each that has been asked, or "" until it says */
  #homes = new Map();

  /** @param {Connection} connection */
  constructor(connection) {
    this.#connection = connection;
  }

  get any() {
    return this.all.length > 0;
  }

  get few() {
    return this.all.length <= FEW;
  }

  /** @param {string} name */
  get(name) {
    return this.#byName.get(name);
  }

  /** @param {Host[]} all */
  set(all) {
    this.known = true;
    this.all = all;
    this.#byName = new Map(all.map((host) => [host.name, host]));
    for (const name of this.#homes.keys()) if (!this.get(name)) this.#homes.delete(name);
  }

  /** @param {string} name */
  homeOf(name) {
    return this.#homes.get(name);
  }

  /** @param {string} name a host whose paths are on screen; without its home, they are only longer */
  async askForHome(name) {
    if (this.#homes.has(name) || !this.get(name)?.online) return;
    this.#homes.set(name, "");
    const args = ["identity", `--on=${name}`, "--json"];
    await readJSONLines(this.#connection, args, AbortSignal.timeout(HOME_PATIENCE), ({ user_home }) => {
      this.#homes.set(name, String(user_home));
      redraw();
      return false;
    }).catch(() => this.#homes.delete(name));
  }
}

/** @param {string} id a session's; the server's own have the host "" */
export const hostOf = (id) => id.slice(0, Math.max(id.indexOf("/"), 0));

/** What the page calls the machine that its hosts have joined. */
export const HUB = "This hub";

/** @param {Host} host what keeps it from taking new sessions, or "" */
export function describeHost({ online, last_seen, read_only }) {
  if (online) return read_only ? "read-only" : "";
  return last_seen ? `offline since ${formatMoment(last_seen)}` : "never joined";
}

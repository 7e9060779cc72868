import { expect } from "@playwright/test";
import { Relay } from "./relay.js";
import { Server } from "./server.js";

/** A real server that has joined a hub, by a link that can be made to fail. */
class Host extends Server {
  link;
  #flags = [];

  async join(hub, site, token, flags) {
    this.link = await Relay.to(hub.httpPort);
    this.write("join-token", token);
    const url = this.link.url + new URL(site).pathname.slice(1);
    this.#flags = [`--join=${url}`, "--join-token-file=join-token", ...flags];
    await this.start();
  }

  start() {
    return super.start(...this.#flags);
  }

  /** Takes its network away. Its programs run on. */
  goAway() {
    this.link.down = true;
    this.link.cut();
  }

  /** A new server dials at once, where the old one would be backing off. */
  async comeBack() {
    await this.kill("SIGTERM");
    this.link.down = false;
    await this.start();
  }
}

/** The hosts of one hub. */
export class Fleet {
  #hub;
  #hosts = [];

  constructor(hub) {
    this.#hub = hub;
  }

  /** Adds a host's token, with any flags of `token add`. */
  async invite(name, ...flags) {
    return (await this.#hub.json("token", "add", name, "--role=host", ...flags)).token;
  }

  /** Starts a host, and waits until the hub has it online. */
  async add(name, { site = this.#hub.url, flags = [], many = false } = {}) {
    const host = await Host.create();
    this.#hosts.push(host);
    await host.join(this.#hub, site, await this.invite(name, ...(many ? ["--many"] : [])), flags);
    const listed = async () => (await this.#hub.json("hosts")).find((each) => each.name.startsWith(name));
    await expect.poll(async () => (await listed())?.online).toBe(true);
    return host;
  }

  async dispose() {
    for (const host of this.#hosts) {
      await host.dispose();
      host.link?.close();
    }
  }
}

import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, writeFileSync } from "node:fs";
import { rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { repository } from "../../tools/libraries.js";
import { freePort } from "./ports.js";

export const run = promisify(execFile);

/** The real server, on loopback, with a home and a state directory of its own. */
export class Server {
  binary = fileURLToPath(new URL("bin/panemux", repository));
  token = "token-of-the-browser-tests";
  directory = realpathSync(mkdtempSync(join(tmpdir(), "panemux-")));
  home = join(this.directory, "home");
  log = "";
  httpPort = 0;
  sshPort = 0;
  env = {
    PATH: process.env.PATH,
    HOME: this.home,
    LANG: "C.UTF-8",
    PANEMUX_NO_START: "true", // or a verb would start a server in place of one that a test has killed
    PANEMUX_STATE_DIR: join(this.directory, "state"),
  };

  #key = join(this.directory, "key");
  #process = null;
  #clients = [];

  static async create() {
    const server = new this();
    [server.httpPort, server.sshPort] = [await freePort(), await freePort()];
    server.write(".bash_profile", "PS1='$ '; PROMPT_COMMAND=; HISTFILE=\n");
    await run("ssh-keygen", ["-q", "-t", "ed25519", "-N", "", "-C", "alice", "-f", server.#key]);
    return server;
  }

  get url() {
    return `http://127.0.0.1:${this.httpPort}/`;
  }

  /** Starts the server; after a stop, on the same ports. */
  async start(...flags) {
    const addresses = [`--http=127.0.0.1:${this.httpPort}`, `--ssh=127.0.0.1:${this.sshPort}`];
    const args = ["serve", ...addresses, `--authorized-keys=${this.#key}.pub`, "--shell=bash", ...flags];
    this.#process = spawn(this.binary, args, { cwd: this.home, env: { ...this.env, PANEMUX_TOKEN: this.token } });
    this.#process.stderr.on("data", (text) => {
      this.log += text;
    });
    let banner = "";
    for await (const text of this.#process.stdout.iterator({ destroyOnReturn: false })) {
      banner += text;
      if (banner.includes("State:")) return;
    }
    throw new Error(`The server did not start: ${banner}${this.log}`);
  }

  /** Writes a file, given its path from the home directory. */
  write(path, content) {
    mkdirSync(dirname(join(this.home, path)), { recursive: true });
    writeFileSync(join(this.home, path), content);
  }

  read(path) {
    return readFileSync(join(this.home, path), "utf8");
  }

  async kill(signal) {
    this.#process.kill(signal);
    await once(this.#process, "exit");
  }

  /** Runs a verb through the local socket, and returns what it printed. */
  async cli(...args) {
    return (await run(this.binary, args, { cwd: this.home, env: this.env })).stdout.trim();
  }

  async json(...args) {
    return JSON.parse(await this.cli(...args, "--json"));
  }

  /** Starts a session, and returns its id. */
  session(name, ...args) {
    return this.cli("new", "-d", `--name=${name}`, ...args);
  }

  /** Types a line into a session, from outside the page. */
  send(session, line) {
    return this.cli("send", session, line, "--enter");
  }

  async info(ref) {
    return (await this.json("list")).find(({ id, name }) => ref === id || ref === name);
  }

  /** A session's layout in one line, by names and percentages: `row(50 left, 50 right)`. */
  async layout(ref) {
    const names = new Map((await this.json("list")).map(({ id, name }) => [id, name || "unnamed"]));
    const describe = ({ session, split, children }) =>
      session
        ? names.get(session)
        : `${split}(${children.map((child) => `${Math.round(child.size * 100)} ${describe(child)}`).join(", ")})`;
    return describe(await this.json("layout", ref));
  }

  /** Runs OpenSSH with a terminal. What it prints gathers in `output`. */
  ssh(...command) {
    const options = ["IdentitiesOnly=yes", "StrictHostKeyChecking=no", "UserKnownHostsFile=/dev/null", "BatchMode=yes"];
    const args = ["-F/dev/null", "-tt", `-i${this.#key}`, `-p${this.sshPort}`, ...options.map((text) => `-o${text}`)];
    const client = spawn("ssh", [...args, "127.0.0.1", ...command], { env: { ...this.env, TERM: "xterm-256color" } });
    client.output = "";
    client.stdout.on("data", (text) => {
      client.output += text;
    });
    this.#clients.push(client);
    return client;
  }

  async dispose() {
    for (const client of this.#clients) client.kill();
    if (this.#process) {
      // Only a running server can close the sessions.
      if (this.#process.exitCode !== null || this.#process.signalCode) await this.start();
      await Promise.all([once(this.#process, "exit"), this.cli("stop", "--close-sessions")]);
    }
    await rm(this.directory, { recursive: true, maxRetries: 5 });
  }
}

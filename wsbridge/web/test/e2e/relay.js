import { once } from "node:events";
import { createServer, request } from "node:http";
import { connect } from "node:net";
import { pipeline, Transform } from "node:stream";

const PREFIX = "/a/b";

/** Passes each chunk on after some milliseconds, and meanwhile takes more. */
const delay = (time) =>
  new Transform({
    transform(chunk, _, next) {
      setTimeout(() => this.push(chunk), time);
      next();
    },
    flush: (done) => setTimeout(done, time),
  });

/** A reverse proxy that strips a path prefix, and whose WebSockets can be made to fail. */
export class Relay {
  /** The paths that were asked for outside the prefix. */
  strays = [];
  /** Whether new WebSockets are refused. */
  down = false;
  /** The milliseconds that new WebSockets add to a round trip. They cannot be frozen. */
  lag = 0;

  #port;
  #tunnels = [];
  #http = createServer((incoming, response) => this.#forward(incoming, response));

  static async to(port) {
    const relay = new Relay();
    relay.#port = port;
    relay.#http.on("upgrade", (incoming, browser) => relay.#tunnel(incoming, browser));
    await once(relay.#http.listen(0, "127.0.0.1"), "listening");
    return relay;
  }

  get url() {
    return `http://127.0.0.1:${this.#http.address().port}${PREFIX}/`;
  }

  /** Closes the WebSockets at both ends. */
  cut() {
    for (const socket of this.#tunnels.splice(0).flat()) socket.destroy();
  }

  /** Stops carrying the WebSockets' traffic, and tells neither end. */
  freeze() {
    for (const socket of this.#tunnels.flat()) socket.unpipe();
  }

  /** Delivers what `freeze` held up, as a slow link does in the end. */
  thaw() {
    for (const [browser, server] of this.#tunnels) browser.pipe(server).pipe(browser);
  }

  close() {
    this.cut();
    this.#http.closeAllConnections();
    this.#http.close();
  }

  #strip(url) {
    if (!url.startsWith(PREFIX)) this.strays.push(url);
    return url.startsWith(PREFIX) ? url.slice(PREFIX.length).replace(/^\/?/, "/") : "/outside";
  }

  #forward(incoming, response) {
    const { method, headers, url } = incoming;
    const outgoing = request({ host: "127.0.0.1", port: this.#port, method, headers, path: this.#strip(url) });
    outgoing.on("response", (answer) => answer.pipe(response.writeHead(answer.statusCode, answer.headers)));
    outgoing.on("error", () => response.destroy());
    pipeline(incoming, outgoing, () => {});
  }

  #tunnel({ url, headers }, browser) {
    if (this.down) return browser.destroy();
    const server = connect({ port: this.#port, host: "127.0.0.1", noDelay: true });
    const lines = Object.entries(headers).map(([name, value]) => `${name}: ${value}\r\n`);
    server.write(`GET ${this.#strip(url)} HTTP/1.1\r\n${lines.join("")}\r\n`);
    if (this.lag)
      browser
        .pipe(delay(this.lag / 2))
        .pipe(server)
        .pipe(delay(this.lag / 2))
        .pipe(browser);
    else browser.pipe(server).pipe(browser);
    for (const socket of [browser, server]) socket.on("error", () => {});
    this.#tunnels.push([browser, server]);
  }
}

import { once } from "node:events";
import { createServer } from "node:http";
import Provider from "oidc-provider";

const ACCOUNTS = {
  ann: { email: "ann@example.com", email_verified: true, groups: ["ops"] },
  eve: { email: "eve@example.com", email_verified: false, groups: ["ops"] },
  stranger: { email: "stranger@example.org", email_verified: true },
};

/** npm's oidc-provider, on loopback. It is down until `open`. */
export class CompanyProvider {
  client = { client_id: "panemux", client_secret: "s3cret: +/&=%" };
  #answer = (request) => request.socket.destroy();
  #server = createServer((request, response) => this.#answer(request, response));

  static async create() {
    const provider = new CompanyProvider();
    await once(provider.#server.listen(0, "127.0.0.1"), "listening");
    return provider;
  }

  get issuer() {
    return `http://127.0.0.1:${this.#server.address().port}`;
  }

  /** @param {string} site the server's address */
  open(site) {
    const provider = new Provider(this.issuer, {
      clients: [{ ...this.client, redirect_uris: [`${site}oidc-callback`] }],
      claims: { email: ["email", "email_verified"], groups: ["groups"] },
      pkce: { required: () => true },
      findAccount: (_, sub) => ({ accountId: sub, claims: () => ({ sub, ...ACCOUNTS[sub] }) }),
    });
    // Its pages would fetch a font from the web.
    provider.use(async (context, next) => {
      await next();
      if (typeof context.body === "string") context.body = context.body.replace(/@import url\(.*?\);/g, "");
    });
    this.#answer = provider.callback();
  }

  close() {
    this.#server.close();
    this.#server.closeAllConnections();
  }
}

import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { connect } from "node:net";
import { userInfo } from "node:os";
import { join } from "node:path";
import { expect } from "@playwright/test";
import { repository } from "../../tools/libraries.js";
import { run } from "../e2e/server.js";

/** Runs nginx with HTTPS in front of `server`, configured as the manual says. Returns what stops it. */
export async function startNginx(server, port) {
  const file = (name) => join(server.directory, name);
  const certificate = ["-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=127.0.0.1"];
  await run("openssl", ["req", ...certificate, "-keyout", file("tls.key"), "-out", file("tls.crt")]);
  const [, location] = readFileSync(new URL("docs/exposing.md", repository), "utf8").match(/```nginx\n([^`]+)```/);
  const temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map((use) => `${use}_temp_path ${file(use)};`);
  writeFileSync(
    file("nginx.conf"),
    `daemon off; master_process off; user ${userInfo().username}; pid ${file("nginx.pid")}; events {}
    http {
      access_log off; ${temporary.join(" ")}
      server {
        listen 127.0.0.1:${port} ssl http2; ssl_certificate ${file("tls.crt")}; ssl_certificate_key ${file("tls.key")};
        ${location.replace("127.0.0.1:8080", `127.0.0.1:${server.httpPort}`)}
      }
    }`,
  );
  const env = { PATH: `${process.env.PATH}:/usr/sbin` };
  const nginx = spawn("nginx", ["-e", "stderr", "-c", file("nginx.conf")], { env, stdio: "inherit" });
  await expect(async () => {
    const probe = connect(port, "127.0.0.1");
    await once(probe, "connect");
    probe.destroy();
  }).toPass();
  return () => nginx.kill() && once(nginx, "exit");
}

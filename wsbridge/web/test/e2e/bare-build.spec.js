// A binary built without `npm run vendor` loads its libraries from a CDN. Here node_modules stands in for it.

import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { libraries, repository } from "../../tools/libraries.js";
import { expect, test } from "./fixtures.js";
import { run } from "./server.js";

const CDN = "https://cdn.jsdelivr.net/npm/";
const vendored = fileURLToPath(new URL("../../app/third_party", import.meta.url));

async function restartAsBareBuild(server) {
  const entries = existsSync(vendored) ? readdirSync(vendored, { recursive: true, withFileTypes: true }) : [];
  const files = entries.filter((entry) => entry.isFile()).map(({ parentPath, name }) => join(parentPath, name));
  const overlay = join(server.directory, "overlay.json");
  writeFileSync(overlay, JSON.stringify({ Replace: Object.fromEntries(files.map((file) => [file, ""])) }));
  await server.kill("SIGTERM");
  server.binary = join(server.directory, "bare");
  // The Makefile's flags, so that its compiled packages are used again.
  const args = ["build", "-trimpath", "-ldflags=-s -w", `-overlay=${overlay}`, "-o", server.binary, "./cmd/panemux"];
  await run("go", args, { cwd: repository, env: { ...process.env, CGO_ENABLED: "0" } });
  await server.start();
}

test("a bare build checks what the CDN sends, and says what to do without it @slow", async ({ app, page, server }) => {
  test.slow();
  await restartAsBareBuild(server);
  const genuine = new Map(
    libraries().map(({ release, folder, file }) => [`${CDN}${release}/${file}`, readFileSync(new URL(file, folder))]),
  );
  const serve = (route, suffix) => {
    const url = route.request().url();
    const contentType = url.endsWith(".css") ? "text/css" : "text/javascript";
    route.fulfill({ body: genuine.get(url) + suffix, contentType, headers: { "Access-Control-Allow-Origin": "*" } });
  };

  for (const answer of [(route) => route.abort(), (route) => serve(route, "/* tampered */")]) {
    await page.route(`${CDN}**`, answer);
    await page.goto(server.url);
    await expect(page.getByText("build panemux with make build")).toBeVisible();
  }
  await page.route(`${CDN}**`, (route) => serve(route, ""));
  await page.goto("about:blank");
  await app.open();
  await app.prompt();
});

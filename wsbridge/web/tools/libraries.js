// The third-party files that the page loads, as installed from the lock file.

import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";

export const repository = new URL("../../../", import.meta.url);

/** The list that the Go handler embeds. */
export const pinsFile = new URL("../libraries.json", import.meta.url);

const files = [
  { specifier: "@xterm/xterm", name: "@xterm/xterm", file: "lib/xterm.mjs" },
  { specifier: "", name: "@xterm/xterm", file: "css/xterm.css" },
  { specifier: "@xterm/addon-image", name: "@xterm/addon-image", file: "lib/addon-image.mjs" },
  { specifier: "@xterm/addon-web-links", name: "@xterm/addon-web-links", file: "lib/addon-web-links.mjs" },
  { specifier: "@xterm/addon-webgl", name: "@xterm/addon-webgl", file: "lib/addon-webgl.mjs" },
  { specifier: "preact", name: "preact", file: "dist/preact.mjs" },
  { specifier: "preact/hooks", name: "preact", file: "hooks/dist/hooks.mjs" },
  { specifier: "htm", name: "htm", file: "dist/htm.mjs" },
];

/** Each file with its package's folder in node_modules and its locked `name@version`. */
export function libraries() {
  const lock = JSON.parse(readFileSync(new URL("package-lock.json", repository), "utf8"));
  return files.map(({ specifier, name, file }) => ({
    specifier,
    file,
    folder: new URL(`node_modules/${name}/`, repository),
    release: `${name}@${lock.packages[`node_modules/${name}`].version}`,
  }));
}

/** What libraries.json must hold. */
export function pins() {
  return libraries().map(({ specifier, file, folder, release }) => {
    const content = readFileSync(new URL(file, folder));
    const integrity = `sha384-${createHash("sha384").update(content).digest("base64")}`;
    return { specifier, path: `${release}/${file}`, integrity };
  });
}

// Joins the app's modules into two scripts, and its style sheets into one, where `go build` embeds them.
// Over HTTP/1.1 a browser fetches six files in a round trip, and the app has over a hundred.

import { createHash } from "node:crypto";
import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join, relative } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "rolldown";
import { libraries } from "./libraries.js";

const web = fileURLToPath(new URL("..", import.meta.url));
/** As deep as any module's folder, since net/site.js finds the top of the site from its own address. */
const TARGET = "app/bundle";

/** @type {{styles: string[], scripts: string[]}} */
const entries = JSON.parse(readFileSync(join(web, "entries.json"), "utf8"));
const read = (name) => readFileSync(join(web, name));
const digestOf = (content) => createHash("sha256").update(content).digest("hex").slice(0, 24);

rmSync(join(web, TARGET), { recursive: true, force: true });
mkdirSync(join(web, TARGET));

const { output } = await build({
  cwd: web,
  input: entries.scripts,
  external: libraries().map(({ specifier }) => specifier),
  preserveEntrySignatures: "allow-extension",
  output: { dir: TARGET, minify: true, entryFileNames: "[name]-[hash].js", chunkFileNames: "[name]-[hash].js" },
});
const addressOf = ({ fileName }) => `${TARGET}/${fileName}`;

const styles = Buffer.concat(entries.styles.map(read));
const sheet = `${TARGET}/styles-${digestOf(styles).slice(0, 8)}.css`;
writeFileSync(join(web, sheet), styles);

// An entry that another imports is left as a stub, which would cost a round trip before its code could run.
const scripts = entries.scripts.map((name) => output.find(({ moduleIds }) => moduleIds.includes(join(web, name))));
const modules = output.flatMap(({ moduleIds }) => moduleIds).map((id) => relative(web, id));
const contents = {
  styles: [sheet],
  scripts: scripts.map(addressOf),
  modules: output.filter((chunk) => !chunk.isEntry && !scripts.includes(chunk)).map(addressOf),
  sources: Object.fromEntries([...modules, ...entries.styles].map((name) => [name, digestOf(read(name))])),
};
writeFileSync(join(web, TARGET, "contents.json"), JSON.stringify(contents));

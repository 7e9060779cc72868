// Puts a Brotli copy beside each script and style sheet that the build has made. Go has no encoder, and a good one is slow.

import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { promisify } from "node:util";
import { brotliCompress } from "node:zlib";

const files = ["../app/third_party/", "../app/bundle/"].flatMap((path) => {
  const folder = new URL(path, import.meta.url);
  const names = readdirSync(folder, { recursive: true }).filter((name) => /\.(m?js|css)$/.test(name));
  return names.map((name) => new URL(`./${name}`, folder));
});

await Promise.all(
  files.map(async (file) => writeFileSync(new URL(`${file}.br`), await promisify(brotliCompress)(readFileSync(file)))),
);

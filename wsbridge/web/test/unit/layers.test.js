import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { test } from "node:test";

/** Each folder may import those before it. */
const LAYERS = ["net", "model", "terminal", "workspace", "ui"];
const app = new URL("../../app/", import.meta.url);

test("imports, of code and of types, point one way", () => {
  const folders = readdirSync(app, { withFileTypes: true }).filter((entry) => entry.isDirectory());
  const withCode = folders
    .map(({ name }) => name)
    .filter((name) => !["styles", "third_party", "bundle"].includes(name));
  assert.deepEqual(withCode, LAYERS.toSorted());

  const upward = LAYERS.flatMap((layer, depth) =>
    readdirSync(new URL(layer, app)).flatMap((file) =>
      [...readFileSync(new URL(`${layer}/${file}`, app), "utf8").matchAll(/"\.\.\/(\w+)\/[\w-]+\.js"/g)]
        .filter(([, folder]) => LAYERS.indexOf(folder) > depth)
        .map(([path]) => `${layer}/${file} imports ${path}`),
    ),
  );
  assert.deepEqual(upward, []);
});

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { pins, pinsFile } from "../../tools/libraries.js";

test("the pinned versions and hashes are those of the lock file", () => {
  assert.deepEqual(JSON.parse(readFileSync(pinsFile, "utf8")), pins(), "run `npm ci && npm run pin`");
});

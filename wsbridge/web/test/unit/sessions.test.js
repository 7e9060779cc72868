import assert from "node:assert/strict";
import { test } from "node:test";
import { Sessions } from "../../app/model/sessions.js";

test("a session's paired terminals are found from an older description of it", () => {
  const sessions = new Sessions(null, () => {});
  const paired = { id: "b", paired_with: "a" };
  sessions.adopt({ id: "a", paired_with: "", title: "new" });
  sessions.adopt(paired);
  assert.deepEqual(sessions.pairedWith({ id: "a", paired_with: "", title: "old" }), [paired]);
});

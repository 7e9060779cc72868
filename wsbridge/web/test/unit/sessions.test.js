import assert from "node:assert/strict";
import { test } from "node:test";
import { findAmong, nameOf, Sessions } from "../../app/model/sessions.js";
import { Frame } from "../../app/net/call.js";

test("a session's paired terminals are found from an older description of it", () => {
  const sessions = new Sessions(null, () => {});
  const paired = { id: "b", paired_with: "a" };
  sessions.adopt({ id: "a", paired_with: "", title: "new" });
  sessions.adopt(paired);
  assert.deepEqual(sessions.pairedWith({ id: "a", paired_with: "", title: "old" }), [paired]);
});

test("a reference finds what it finds in a verb, and no host can take another's name", () => {
  const listed = [
    { id: "gpu1/aa11", host: "gpu1", name: "web1/job" },
    { id: "gpu1/bb22", host: "gpu1", name: "job" },
    { id: "gpu1/bb33", host: "gpu1", name: "build" },
    { id: "web1/cc44", host: "web1", name: "job" },
    { id: "web1/dd55", host: "web1", name: "site" },
    { id: "ee66", host: "", name: "build" },
  ];
  const refs = { "web1/job": "web1/cc44", build: "ee66", site: "web1/dd55", "gpu1/a": "gpu1/aa11", e: "ee66" };
  for (const [ref, id] of Object.entries(refs)) assert.equal(findAmong(listed, ref)?.id, id, ref);
  for (const ref of ["job", "gpu1/bb", "web"]) assert.equal(findAmong(listed, ref), undefined, ref);
  assert.equal(nameOf({ id: "gpu1/0123456789ab", name: "" }), "gpu1/012345");
});

test("a whole id finds a host's session without the host's name, unless another host has it too", () => {
  const listed = [
    { id: "hub1/aa11", host: "hub1", name: "" },
    { id: "hub1/bb22", host: "hub1", name: "" },
    { id: "gpu1/bb22", host: "gpu1", name: "aa11" },
  ];
  assert.equal(findAmong(listed, "aa11")?.id, "hub1/aa11");
  for (const ref of ["aa", "bb22"]) assert.equal(findAmong(listed, ref), undefined, ref);
});

for (const [outcome, heard, shown] of [
  ["accepted", "first", "wanted"],
  ["accepted", "another's", "another's"],
  ["refused", "first", "first"],
  ["refused", "another's", "another's"],
]) {
  test(`a new name outlasts the event of "${heard}", and once ${outcome} leaves "${shown}"`, async () => {
    let onFrame, settle;
    const answer = new Promise((resolve, reject) => (settle = outcome === "accepted" ? resolve : reject));
    const call = { run: (listener) => new Promise(() => (onFrame = listener)) };
    const sessions = new Sessions({ state: "open", call: () => call, text: () => answer }, () => {});
    const hear = (name) =>
      onFrame(Frame.DATA, Buffer.from(`${JSON.stringify({ type: "updated", session: { id: "a", name } })}\n`));
    sessions.follow();
    hear("first");

    const renamed = sessions.rename("a", "wanted").then(() => "accepted", String);
    hear(heard);
    assert.equal(sessions.get("a").name, "wanted");
    settle(outcome);
    assert.equal(await renamed, outcome);
    assert.equal(sessions.get("a").name, shown);
    hear("last");
    assert.equal(sessions.get("a").name, "last");
  });
}

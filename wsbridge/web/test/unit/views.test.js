import assert from "node:assert/strict";
import { test } from "node:test";
import { MAX_OPEN, Views } from "../../app/model/views.js";

const row = (...ids) => ({ split: "row", children: ids.map((session) => ({ session, size: 1 / ids.length })) });
const all = () => true;

function showing(id, ...layouts) {
  const views = new Views();
  views.show(id);
  views.update(layouts, all);
  return views;
}

test("a layout is shown without the sessions that the page does not know", () => {
  const views = showing("a");
  views.update([row("a", "b", "c")], (id) => id !== "b");
  assert.deepEqual(views.shown, row("a", "c"));
});

test("a closed pane's focus goes to its neighbour, whichever news comes first", () => {
  for (const layoutFirst of [false, true]) {
    const views = showing("c", row("a", "b", "c"));
    if (layoutFirst) views.update([row("a", "b")], all);
    views.update([layoutFirst ? row("a", "b") : row("a", "b", "c")], (id) => id !== "c");
    assert.deepEqual([views.focused, views.neighbours], ["b", ["a", "b"]]);
  }
});

test("a pane that left its split long ago has no neighbour to move on to", ({ mock }) => {
  mock.timers.enable({ apis: ["Date"] });
  const views = showing("a", row("a", "b"));
  views.update([], all);
  mock.timers.tick(60_000);
  views.update([], all);
  assert.deepEqual([views.moveOn(), views.focused], [false, "a"]);
});

test("past the limit, the pane shown longest ago is closed", () => {
  const views = new Views();
  for (let i = 0; i < MAX_OPEN; i++) views.show(`s${i}`);
  views.update([row(views.focused, "beside")], all);
  assert.deepEqual([views.open.length, ...views.open.slice(-2)], [MAX_OPEN, "s1", "beside"]);
});

import assert from "node:assert/strict";
import { test } from "node:test";
import { arrange, moveDivider } from "../../app/model/layout.js";
import { MAX_OPEN, Views } from "../../app/model/views.js";

/** Each pane of the shown view as "id x,y widthxheight", in percent. */
function picture(views) {
  return [...arrange(views.shown).panes].map(([id, rect]) => {
    const [x, y, width, height] = [rect.x, rect.y, rect.width, rect.height].map((n) => Math.round(n * 100));
    return `${id} ${x},${y} ${width}x${height}`;
  });
}

function row(...ids) {
  const views = new Views();
  for (const id of ids) views.showBeside(id, "row");
  return views;
}

test("splits in one direction share the room equally, and others nest", () => {
  const views = row("a", "b", "c");
  views.show("b");
  views.showBeside("d", "column");
  assert.deepEqual(picture(views), ["a 0,0 33x100", "b 33,0 33x50", "d 33,50 33x50", "c 67,0 33x100"]);
});

test("a closed pane's room and focus go to its neighbours", () => {
  const views = row("a", "b", "c");
  views.keep((id) => id !== "c");
  assert.deepEqual([views.focused, ...picture(views)], ["b", "a 0,0 50x100", "b 50,0 50x100"]);
});

test("a divider moves only the panes beside it, and cannot squash them", () => {
  const views = row("a", "b", "c");
  moveDivider(arrange(views.shown).dividers[1], 0.5);
  assert.deepEqual(picture(views), ["a 0,0 33x100", "b 33,0 17x100", "c 50,0 50x100"]);
  moveDivider(arrange(views.shown).dividers[1], -3);
  assert.equal(picture(views)[1], "b 33,0 5x100");
});

test("a session is in one place at most", () => {
  const views = row("a", "b");
  views.show("c");
  views.showBeside("a", "column");
  views.swap("c", "b");
  assert.deepEqual(
    [views.neighbours, views.open],
    [
      ["b", "a"],
      ["b", "a", "c"],
    ],
  );
});

test("past the limit, the view shown longest ago is closed", () => {
  const views = new Views();
  for (let i = 0; i <= MAX_OPEN; i++) views.show(`s${i}`);
  assert.deepEqual([views.open.length, views.open.at(-1)], [MAX_OPEN, "s1"]);
});

test("a stored layout comes back, and a damaged one is ignored", () => {
  const views = row("a", "b");
  assert.deepEqual(new Views(JSON.parse(JSON.stringify(views))), views);
  for (const trees of [7, [null], [{ direction: "up", parts: [] }], [{ direction: "row", parts: [{ tree: "a" }] }]]) {
    assert.deepEqual(new Views({ trees, focused: "a" }), new Views());
  }
});

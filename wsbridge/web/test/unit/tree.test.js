import assert from "node:assert/strict";
import { test } from "node:test";
import { arrange, insert, keep, moveDivider, replace, sameShape } from "../../app/model/tree.js";

/** Each pane as "id x,y widthxheight", in percent. */
function picture(tree) {
  return [...arrange(tree).panes].map(([id, rect]) => {
    const [x, y, width, height] = [rect.x, rect.y, rect.width, rect.height].map((n) => Math.round(n * 100));
    return `${id} ${x},${y} ${width}x${height}`;
  });
}

const three = insert(insert({ session: "a" }, "a", "b", "row"), "b", "c", "row");

test("a new pane takes half of its neighbour, in the same split or a nested one", () => {
  assert.equal(three.children.length, 3);
  const nested = insert(three, "b", "d", "column");
  assert.deepEqual(picture(nested), ["a 0,0 50x100", "b 50,0 25x50", "d 50,50 25x50", "c 75,0 25x100"]);
});

test("the room of a pane that goes is shared out, and a split of one is that one", () => {
  const only = (ids) => keep(three, (id) => ids.includes(id));
  assert.deepEqual(picture(only("ab")), ["a 0,0 67x100", "b 67,0 33x100"]);
  assert.deepEqual([only("b"), only("")], [{ session: "b" }, null]);
});

test("a session is in one place at most", () => {
  assert.deepEqual(picture(insert(three, "c", "a", "column")), ["b 0,0 50x100", "c 50,0 50x50", "a 50,50 50x50"]);
  assert.deepEqual(picture(replace(three, "c", "a")), ["b 0,0 50x100", "a 50,0 50x100"]);
});

test("a divider moves only the panes beside it, and cannot squash them", () => {
  const moved = (to) => moveDivider(three, arrange(three).dividers[1], to, 0.05);
  assert.deepEqual(picture(moved(0.6)), ["a 0,0 50x100", "b 50,0 10x100", "c 60,0 40x100"]);
  assert.equal(picture(moved(-3))[1], "b 50,0 5x100");
  assert.ok(sameShape(moved(0.6), three));
  assert.ok(!sameShape(insert(three, "b", "c", "column"), three));
});

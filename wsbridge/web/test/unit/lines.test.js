import assert from "node:assert/strict";
import { test } from "node:test";
import xterm from "@xterm/headless";
import { cellOf, linesOf, wordAt } from "../../app/terminal/lines.js";

async function bufferOf(text) {
  const terminal = new xterm.Terminal({ cols: 6, rows: 5, allowProposedApi: true });
  await new Promise((parsed) => terminal.write(text, parsed));
  return terminal.buffer.active;
}

test("a wrapped line is one line, wherever its spaces and wide characters fall", async () => {
  const buffer = await bufferOf("abcde fghij漢e\u0301z\r\nnext");
  assert.deepEqual(
    [...linesOf(buffer, 1, 4)].map(({ y, text }) => `${y} ${text}`),
    ["0 abcde fghij漢e\u0301z", "3 next"],
  );
  const cells = [5, 6, 11, 14, 15].map((offset) => cellOf(buffer, 0, offset)).map(({ x, y }) => `${x},${y}`);
  assert.deepEqual(cells, ["5,0", "0,1", "0,2", "3,2", "4,2"]);
  assert.deepEqual(wordAt(buffer, { x: 1, y: 2 }), [
    { x: 0, y: 1 },
    { x: 4, y: 2 },
  ]);
});

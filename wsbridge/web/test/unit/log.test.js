import assert from "node:assert/strict";
import { test } from "node:test";
import { MAX_RUNS, plainText, runsOf } from "../../app/model/ansi.js";
import { excerptOf } from "../../app/model/excerpt.js";
import { Log } from "../../app/model/log.js";
import { LogWindow, MAX_ENTRIES } from "../../app/model/log-window.js";
import { encode } from "../../app/net/bytes.js";
import { Frame } from "../../app/net/call.js";

const { signal } = new AbortController();

/** A log whose server answers `logs` from these lines. */
function logOf(lines) {
  const call = (args) => ({
    cancel() {},
    async run(onFrame) {
      const flag = (name, usual) => Number(args.find((arg) => arg.startsWith(`--${name}=`))?.split("=")[1] ?? usual);
      const [since, until] = [flag("since", 0), flag("until", Infinity)];
      const range = lines.filter(({ offset }) => offset >= since && offset < until);
      for (const line of range.slice(-flag("tail", Infinity)).slice(0, flag("head", Infinity))) {
        onFrame(Frame.DATA, encode(`${JSON.stringify(line)}\n`));
      }
      return { status: 0 };
    },
  });
  return new Log({ call, expectAnswer() {} }, () => "id");
}

/** Goes from the end to the start and back, and checks that the window is always an unbroken run within `limit`. */
async function walk(lines, limit) {
  const window = await LogWindow.around(logOf(lines), Infinity, signal);
  function check() {
    const numbers = window.entries.map(({ text }) => Number.parseInt(text, 10));
    assert.ok(numbers.length <= limit && numbers.every((number, i) => number === numbers[0] + i));
    return numbers;
  }
  while (!window.atStart) {
    await window.older(signal);
    window.trim("end", undefined);
    check();
  }
  assert.equal(check()[0], 0);
  while (!window.atEnd) {
    await window.newer(signal);
    window.trim("start", undefined);
    check();
  }
  assert.equal(check().at(-1), lines.length - 1);
}

const linesOf = (length, line, offset) => Array.from({ length }, (_, i) => ({ line: line(i), offset: offset(i) }));

test("a window neither loses nor doubles lines that share an offset", () =>
  walk(
    linesOf(5000, String, (i) => Math.floor(i / 7)),
    MAX_ENTRIES,
  ));

test("a window holds few lines when they are long, and still reaches the one that is asked for", async () => {
  const lines = linesOf(
    12,
    (i) => `${i} `.padEnd(400_000, "x"),
    (i) => i * 400_001,
  );
  await walk(lines, 5);
  const window = await LogWindow.around(logOf(lines), lines[9].offset + 5, signal);
  assert.equal(window.at(lines[9].offset + 5).offset, lines[9].offset);
});

test("colours are read in each of their forms", () => {
  const pens = runsOf("\x1b[1;91ma\x1b[0;38;5;200;48;2;1;2;3mb\x1b[m\x1b[38:2::4:5:6;58;5;1;4:3mc").map(
    ({ pen }) => pen,
  );
  assert.deepEqual(JSON.parse(JSON.stringify(pens)), [
    { bold: true, foreground: 9 },
    { foreground: 200, background: "#010203" },
    { foreground: "#040506", underline: true },
  ]);
});

test("a line of too many colours keeps all its text", () => {
  const line = "\x1b[31ma\x1b[32mb".repeat(MAX_RUNS);
  const runs = runsOf(line);
  assert.equal(runs.length, MAX_RUNS + 1);
  assert.equal(runs.map(({ text }) => text).join(""), plainText(line));
});

test("an excerpt holds its match, and no pattern makes it backtrack for ever", () => {
  assert.equal(excerptOf(`${"x".repeat(5000)} A.b`, { query: "a.B", matchCase: false }).match, "A.b");
  assert.equal(excerptOf("took 25 s", { query: "\\d+ s", regex: true }).match, "25 s");
  assert.equal(excerptOf(`${"a".repeat(200)}!`, { query: "(a+)+$|!", regex: true }).match, "");
});

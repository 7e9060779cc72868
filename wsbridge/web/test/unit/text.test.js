// The small pure functions that turn one kind of text into another.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { test } from "node:test";
import { parseCast } from "../../app/model/asciicast.js";
import { formatSize } from "../../app/model/format.js";
import { freeName, parent, printable, shellQuote } from "../../app/model/paths.js";
import { describeKeys, withControl } from "../../app/terminal/keys.js";

test("a shell reads a quoted path back unchanged", () => {
  for (const path of ["/a b/it's", "/$HOME/`id`;*", "/back\\slash\\", "/!é"]) {
    assert.equal(String(execFileSync("sh", ["-c", `printf %s ${shellQuote(path)}`])), path);
  }
});

test("an upload's name overwrites nothing and holds no control character", () => {
  const taken = new Set(["a.tar.gz", "a-1.tar.gz", ".env", "notes"]);
  const names = ["a.tar.gz", ".env", "notes", "new\nline\x1b"].map((name) => freeName(printable(name), taken));
  assert.deepEqual(names, ["a-2.tar.gz", ".env-1", "notes-1", "new_line_"]);
});

test("the parent of the root is the root", () => {
  assert.deepEqual(["/a/b", "/a/b/", "/a", "/"].map(parent), ["/a", "/a", "/", "/"]);
});

test("Ctrl applies to the characters that have a control code", () => {
  assert.deepEqual([..."cC[ ?1é"].map(withControl), [..."\x03\x03\x1b\x00\x7f1é"]);
});

test("a recording keeps its output and resizes, less its long pauses", () => {
  const lines = ['{"version":2,"width":80,"height":24}', '[1,"o","a"]', '[1.5,"m",""]', '[900,"r","40x10"]', ""];
  assert.deepEqual(parseCast(lines.join("\r\n")), {
    size: { cols: 80, rows: 24 },
    events: [
      { time: 1, output: "a" },
      { time: 3.5, size: { cols: 40, rows: 10 } },
    ],
    duration: 3.5,
  });
  assert.throws(() => parseCast(`${lines[0]}\n[1,"o`), /Line 2/);
  assert.throws(() => parseCast(""), /asciicast v2/);
});

test("a size has at most three digits before its point", () => {
  const sizes = [0, 999, 1000, 999_949, 999_950, 2.5e9].map(formatSize);
  assert.deepEqual(sizes, ["0 B", "999 B", "1.0 kB", "999.9 kB", "1.0 MB", "2.5 GB"]);
});

test("unsent keys are written out", () => {
  assert.equal(describeKeys("a\x7f\x1b[200~b\x1b[201~\t\x03\x1b[A\r"), "a⌫b⇥^C^[[A⏎");
});

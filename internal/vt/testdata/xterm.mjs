// Plays the scripts on standard input on xterm.js, with the browser's widths, and prints what
// each leaves on the screen. A step is output in base64, or a size as [cols, rows].

import { readFileSync } from "node:fs";
import headless from "@xterm/headless";
import { unicodeProvider } from "../../../wsbridge/web/app/widths.js";

const flags = ["Bold", "Dim", "Italic", "Blink", "Inverse", "Invisible", "Strikethrough", "Overline"];

function color(mode, value) {
  return mode === 0 ? "" : `${["named", "indexed", "rgb"][(mode >> 24) - 1]}${value}`;
}

// xterm.js reports every link as underlined.
function underline(cell) {
  if (cell.hasExtendedAttrs() && cell.extended.urlId) return "link";
  return cell.isUnderline() ? cell.getUnderlineStyle() : 0;
}

function describeCell(cell) {
  const style = [
    color(cell.getFgColorMode(), cell.getFgColor()),
    color(cell.getBgColorMode(), cell.getBgColor()),
    flags.map((flag) => (cell[`is${flag}`]() ? 1 : 0)).join(""),
    underline(cell),
  ];
  return { Text: cell.getWidth() === 0 ? "" : cell.getChars() || " ", Style: style.join(",") };
}

function describe(terminal, replies) {
  const buffer = terminal.buffer.active;
  const rows = Array.from({ length: terminal.rows }, (_, y) => {
    const line = buffer.getLine(buffer.baseY + y);
    return Array.from({ length: terminal.cols }, (_, x) => describeCell(line.getCell(x)));
  });
  const normal = terminal.buffer.normal;
  const history = Array.from({ length: normal.baseY }, (_, y) => normal.getLine(y).translateToString().trimEnd());
  const alt = buffer.type === "alternate";
  return { Rows: rows, History: history, X: buffer.cursorX, Y: buffer.cursorY, Alt: alt, Replies: replies };
}

async function play(steps) {
  const terminal = new headless.Terminal({ allowProposedApi: true, logLevel: "off" });
  terminal.unicode.register(unicodeProvider);
  terminal.unicode.activeVersion = unicodeProvider.version;
  let replies = "";
  terminal.onData((data) => {
    replies += data;
  });
  for (const step of steps) {
    if (Array.isArray(step)) terminal.resize(step[0], step[1]);
    else await new Promise((done) => terminal.write(Buffer.from(step, "base64"), done));
  }
  return describe(terminal, replies);
}

const scripts = JSON.parse(readFileSync(0, "utf8"));
process.stdout.write(JSON.stringify(await Promise.all(scripts.map(play))));

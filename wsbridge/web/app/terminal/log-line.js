// One entry of a log as nodes of the page. Its text only ever becomes text nodes.

import { runsOf } from "../model/ansi.js";
import { formatSize } from "../model/format.js";
import { currentTheme } from "../model/settings.js";
import { styleOf } from "./pen-style.js";

/** @import { Pen } from "../model/ansi.js" */
/** @import { Entry } from "../model/log.js" */

/** @typedef {{from: number, to: number}} Span of a line's text */

/** Matches in one line past this many are neither marked nor stepped through. */
const MAX_MATCHES = 1000;
const WEB_ADDRESS = /(https?:\/\/[^\s"'<>`]{0,2000}[^\s"'<>`.,:;!?)\]}])/;

/**
 * @param {Entry} entry
 * @param {RegExp | null} pattern
 * @returns {Span[]}
 */
export function matchesIn({ text }, pattern) {
  const spans = [];
  for (const { index, 0: match } of pattern ? text.matchAll(pattern) : []) {
    if (spans.push({ from: index, to: index + match.length }) === MAX_MATCHES) break;
  }
  return spans;
}

/**
 * @param {HTMLElement} element
 * @param {Entry} entry
 * @param {Span[]} matches each becomes marks that have its index as `data-match`
 */
export function drawLine(element, entry, matches) {
  if (entry.missing) {
    element.className = "gap";
    element.textContent = `${formatSize(entry.missing)} of output is not in the archive`;
    return;
  }
  element.replaceChildren();
  let [at, next] = [0, 0];
  for (const { text, pen } of runsOf(entry.line).flatMap(withAddresses)) {
    const parent = holderFor(pen, element);
    const [start, end] = [at, at + text.length];
    while (at < end) {
      const match = matches[next];
      const marked = match && match.from <= at;
      const stop = Math.min(marked ? match.to : (match?.from ?? end), end);
      const part = text.slice(at - start, stop - start);
      parent.append(marked ? markOf(part, next) : part);
      if (marked && stop === match.to) next++;
      at = stop;
    }
  }
  // An empty element would have no height, and be left out of a copy.
  if (at === 0) element.append("\n");
}

/**
 * Cuts the web addresses out of a run, as links.
 * @param {{text: string, pen: Pen}} run
 */
function withAddresses({ text, pen }) {
  if (pen.link) return [{ text, pen }];
  const parts = text.split(WEB_ADDRESS).map((part, i) => ({ text: part, pen: i % 2 ? { ...pen, link: part } : pen }));
  return parts.filter((part) => part.text);
}

/**
 * @param {Pen} pen
 * @param {HTMLElement} line
 */
function holderFor(pen, line) {
  const style = styleOf(pen, currentTheme());
  const href = /^https?:\/\//i.test(pen.link ?? "") && pen.link;
  if (!style && !href) return line;
  const holder = document.createElement(href ? "a" : "span");
  holder.style.cssText = style;
  // The title shows where a link leads, since its text is the program's to choose.
  if (href) Object.assign(holder, { href, title: href, target: "_blank", rel: "noreferrer", draggable: false });
  return line.appendChild(holder);
}

/**
 * @param {string} text
 * @param {number} index
 */
function markOf(text, index) {
  const mark = document.createElement("mark");
  mark.dataset.match = String(index);
  mark.textContent = text;
  return mark;
}

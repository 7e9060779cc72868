// Where in a line a search has matched. The server says only which line.

/** @typedef {{query: string, matchCase: boolean, regex?: boolean}} Pattern */
/** @typedef {{before: string, match: string, after: string}} Excerpt */

/** How many characters of a line are kept before its match, and in all. */
const LEAD = 24;
const LENGTH = 300;

/** @param {string} text as a regular expression that matches it, here and on the server */
export const quoted = (text) => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");

/**
 * Matches a query's own text, everywhere.
 * @param {Pattern} pattern
 */
export const literally = ({ query, matchCase }) => new RegExp(quoted(query), matchCase ? "gu" : "giu");

/**
 * A short part of a line that holds its match, or the line's start where the page cannot tell.
 * @param {string} line
 * @param {Pattern} pattern
 * @returns {Excerpt}
 */
export function excerptOf(line, pattern) {
  const found = pattern.regex ? cautiously(pattern)?.exec(line.slice(0, LENGTH)) : literally(pattern).exec(line);
  const [at, match] = [found?.index ?? 0, found?.[0].slice(0, LENGTH) ?? ""];
  const before = at > LEAD + LEAD / 2 ? `…${line.slice(at - LEAD, at)}` : line.slice(0, at);
  // A slice would keep the whole of a long line in memory.
  return structuredClone({ before, match, after: line.slice(at + match.length, at + LENGTH) });
}

/**
 * The browser's engine backtracks, unlike the server's, so it gets no pattern that could hang the page.
 * @param {Pattern} pattern
 */
function cautiously({ query, matchCase }) {
  const bare = query.replace(/\\.|\[[^\]]*\]|\(\?/g, "");
  if (/\)[*+{]/.test(bare) || (bare.match(/[*+{]/g) ?? []).length > 2 || (bare.match(/[?(]/g) ?? []).length > 4) {
    return null;
  }
  try {
    return new RegExp(query, matchCase ? "" : "i");
  } catch {
    return null;
  }
}

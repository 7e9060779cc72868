// A line of `logs --ansi` as text, in runs that each have one look.

/** @typedef {number | string} Color one of the 256, or "#rrggbb" */

/**
 * @typedef {object} Pen
 * @property {Color} [foreground]
 * @property {Color} [background]
 * @property {boolean} [bold]
 * @property {boolean} [dim]
 * @property {boolean} [italic]
 * @property {boolean} [underline]
 * @property {boolean} [inverse]
 * @property {boolean} [hidden]
 * @property {boolean} [strike]
 * @property {boolean} [overline]
 * @property {string} [link]
 */

/** @typedef {{text: string, pen: Pen}} Run */

/** A line's text is plain after this many runs, since each becomes an element. */
export const MAX_RUNS = 2000;

// biome-ignore lint/suspicious/noControlCharactersInRegex: SGR and OSC 8 are what it looks for
const SEQUENCE = /\x1b\[([\d;:]*)m|\x1b\]8;[^;\x07\x1b]*;([^\x07\x1b]*)(?:\x07|\x1b\\)/g;

/** @type {Record<number, Pen>} */
const ATTRIBUTES = {
  1: { bold: true },
  2: { dim: true },
  3: { italic: true },
  7: { inverse: true },
  8: { hidden: true },
  9: { strike: true },
  21: { underline: true },
  22: { bold: false, dim: false },
  23: { italic: false },
  24: { underline: false },
  27: { inverse: false },
  28: { hidden: false },
  29: { strike: false },
  39: { foreground: undefined },
  49: { background: undefined },
  53: { overline: true },
  55: { overline: false },
};

/** @param {string} line */
export const plainText = (line) => line.replace(SEQUENCE, "");

/**
 * @param {string} line
 * @returns {Run[]}
 */
export function runsOf(line) {
  const runs = [];
  /** @type {Pen} */
  let pen = {};
  let from = 0;
  for (const { 0: sequence, 1: codes, 2: link, index } of line.matchAll(SEQUENCE)) {
    if (index > from) runs.push({ text: line.slice(from, index), pen });
    from = index + sequence.length;
    if (runs.length === MAX_RUNS) return [...runs, { text: plainText(line.slice(from)), pen: {} }];
    pen = codes === undefined ? { ...pen, link } : withCodes(pen, codes.split(";"));
  }
  return from < line.length ? [...runs, { text: line.slice(from), pen }] : runs;
}

/**
 * @param {Pen} old
 * @param {string[]} codes the parameters of SGR, which this uses up
 */
function withCodes(old, codes) {
  let pen = { ...old };
  for (let next = codes.shift(); next !== undefined; next = codes.shift()) {
    const [code, ...details] = next.split(":").map(Number);
    if (code === 0) pen = { link: pen.link };
    else if (code === 4) pen.underline = details[0] !== 0;
    else if (code === 38 || code === 48 || code === 58) {
      const color = extendedColor(details.length > 0 ? details : codes.splice(0, codes[0] === "5" ? 2 : 4).map(Number));
      if (code !== 58) pen[code === 38 ? "foreground" : "background"] = color;
    } else Object.assign(pen, ATTRIBUTES[code] ?? basicColor(code));
  }
  return pen;
}

/**
 * @param {number} code
 * @returns {Pen | undefined}
 */
function basicColor(code) {
  const index = code % 10;
  if (index > 7) return undefined;
  const tens = /** @type {Record<number, Pen>} */ ({
    30: { foreground: index },
    40: { background: index },
    90: { foreground: index + 8 },
    100: { background: index + 8 },
  });
  return tens[code - index];
}

/** @param {number[]} details 5 and an index, or 2 and at the end red, green and blue */
function extendedColor([kind, ...values]) {
  return kind === 5 ? values[0] & 0xff : hexColor([0, 0, 0, ...values].slice(-3));
}

/** @param {number[]} channels */
export const hexColor = (channels) =>
  `#${channels.map((channel) => (channel & 0xff).toString(16).padStart(2, "0")).join("")}`;

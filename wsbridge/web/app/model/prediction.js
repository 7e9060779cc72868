// What the keys that are on their way will do to the cursor's line. It has no terminal and no clock.

import { unicodeProvider } from "../widths.js";
import { RoundTrip } from "./round-trip.js";

/**
 * @typedef {object} Line the one that the cursor is on
 * @property {string} before its text up to the cursor
 * @property {string} after the rest of the cursor's row, with no spaces at the end
 * @property {number} x the cursor's column
 * @property {number} cols
 * @property {number} inkBefore stands for the colour of the cell before the cursor
 * @property {number} inkAfter and for that of the cell under it
 * @property {boolean} editor whether the program takes bracketed pastes, and so echoes keys by itself
 */

/**
 * @typedef {object} Guess how the cursor's row is about to look
 * @property {number} from the first column that changes
 * @property {number} to the one after the last
 * @property {string} typed what is at `from`. The cursor follows it
 * @property {string} pushed text that was after the cursor, and moves with it
 */

/** @typedef {{text: string, at: number}} Key a plain character, ERASE or OTHER, and when it was typed */

const ERASE = "\x7f";
/** Stands for Enter, Escape and all else that may change what the keys after it mean. */
const OTHER = "\0";

/** A line is trusted once it has echoed this many characters with no miss. One could be chance. */
const PROOF = 2;
/** Those that count: not a space, nor what a prompt shows in place of a password's. */
const TELLING = /[^ *#•●·]/gu;
/** Keys are forgotten when there are more than this many, or after this many milliseconds. */
const MAX_KEYS = 128;
const MAX_AGE = 5000;

/** Each of these takes cells of its own, whatever is beside it. */
const PLAIN = /^(?:[ -~]|(?!\p{Emoji})[\p{L}\p{N}\p{P}\p{S}])$/u;
const ASKS_FOR_SECRET = /pass(word|phrase|code)[^:]*:/i;
/** How a shell's or an interpreter's prompt ends, and a message or a percentage does not. */
const PROMPT = /(?:[$#>❯]|(?<!\d)%) ?$/;

export class Prediction {
  #trip = new RoundTrip();
  /** @type {Key[]} those whose echo has not been seen. Overdue ones stay, or a late echo would vouch for a newer key */
  #keys = [];
  /** What has been typed since the last OTHER. */
  #typed = "";
  /** The last prompt that was typed at. */
  #prompt = "";
  /** @type {Line | null} as it was last seen */
  #line = null;
  /** @type {Run | null} */
  #run = null;

  /** Whether output can tell it anything. */
  get waiting() {
    return this.#keys.length > 0;
  }

  /** When a guess that has not been confirmed is to go. */
  get deadline() {
    return (this.#keys[0]?.at ?? 0) + this.#trip.patience;
  }

  /**
   * @param {string} input one key, or what an input method or a paste gives at once
   * @param {Line} line
   * @param {number} now
   */
  type(input, line, now) {
    this.see(line, now);
    const texts = input.length <= MAX_KEYS ? [...input] : [OTHER];
    for (const text of texts.every((each) => each === ERASE || isPlain(each)) ? texts : [OTHER]) {
      this.#keys.push({ text, at: now });
      this.#typed = text === OTHER ? "" : (this.#typed + text).slice(-MAX_KEYS);
    }
    this.#prune(now);
  }

  /**
   * @param {Line} line as output has left it
   * @param {number} now
   */
  see(line, now) {
    this.#prune(now);
    const last = this.#line;
    this.#line = line;
    // A redraw may be seen half done, so a run outlasts lines that it cannot explain.
    if (!last || line.before === last.before || line.before === this.#run?.line.before) return;
    if (!this.#run || !this.#confirm(this.#run, 0, line, now)) {
      const run = new Run(last, (last.editor && line.editor) || this.#hasPrompt(last));
      if (this.#keys.some((_, skipped) => this.#confirm(run, skipped, line, now))) this.#run = run;
    }
    this.#prune(now);
  }

  /** For when the keys on their way may never arrive. */
  reset() {
    [this.#keys, this.#typed, this.#line, this.#run] = [[], "", null, null];
  }

  /**
   * @param {number} now
   * @returns {Guess | null}
   */
  guess(now) {
    const [line, run] = [this.#line, this.#run];
    if (!line || !run?.trusted || !this.#trip.slow || now >= this.deadline) return null;
    if (line.before !== run.line.before || ASKS_FOR_SECRET.test(line.before)) return null;
    const kept = [...line.before.slice(run.start)];
    const typed = [];
    let [from, x] = [line.x, line.x];
    // Programs differ in what they do at a margin, and none erases its prompt.
    for (const { text } of this.#keys) {
      const erased = typed.at(-1) ?? kept.at(-1) ?? "";
      const next = text === ERASE ? x - widthOf(erased) : x + widthOf(text);
      if (!isPlain(text === ERASE ? erased : text) || next < 0 || next >= line.cols) break;
      if (text === ERASE) typed.pop() ?? kept.pop();
      else typed.push(text);
      x = next;
      from = Math.min(from, x);
    }
    if (typed.length === 0 && x === line.x) return null;
    // What has appeared there since the last echo is a shell's suggestion.
    const pushed = run.pushes && line.after === run.line.after ? phraseOf(line.after) : "";
    const to = Math.min(Math.max(x, line.x) + Math.max(widthOf(pushed), 1), line.cols);
    return { from, to, typed: typed.join(""), pushed };
  }

  /** @param {Line} line */
  #hasPrompt({ before }) {
    if (PROMPT.test(before) && !this.#typed.includes(before)) this.#prompt = before;
    return this.#prompt !== "" && before.startsWith(this.#prompt);
  }

  /**
   * Takes off the keys whose echo has made `line` of a run's, and reports whether there are such.
   * @param {Run} run
   * @param {number} skipped how many keys to suppose had no echo
   * @param {Line} line
   * @param {number} now
   */
  #confirm(run, skipped, line, now) {
    const keys = this.#keys;
    let { before } = run.line;
    for (let i = skipped; i < keys.length && keys[i].text !== OTHER; i++) {
      before = keys[i].text === ERASE ? before.replace(/.$/u, "") : before + keys[i].text;
      if (before !== line.before) continue;
      this.#trip.add(now - keys[i].at);
      keys.splice(0, i + 1);
      run.advance(
        line,
        keys.every(({ text }) => text !== OTHER),
      );
      return true;
    }
    return false;
  }

  /** @param {number} now */
  #prune(now) {
    const keys = this.#keys;
    while (keys.length > 0 && (keys[0].text === OTHER || keys.length > MAX_KEYS || now - keys[0].at > MAX_AGE)) {
      keys.shift();
      this.#run = null;
    }
  }
}

/** A stretch of keys that one line has echoed, each in its turn. */
class Run {
  /** As the last echo left it. */
  line;
  /** Where in `line.before` the text begins that is known to be no prompt. */
  start;
  /** Whether typing moves the text after the cursor, rather than replaces it. */
  pushes = false;

  #prompted;
  #proof = 0;

  /**
   * @param {Line} line
   * @param {boolean} prompted with no prompt, it may be the kernel that echoes, ahead of a program that wants a password
   */
  constructor(line, prompted) {
    this.line = line;
    this.start = line.before.length;
    this.#prompted = prompted;
  }

  get trusted() {
    return this.#prompted && this.#proof >= PROOF;
  }

  /**
   * @param {Line} line with more keys echoed
   * @param {boolean} current whether those are of the line that is being typed. Others may be a password's
   */
  advance(line, current) {
    const { before, after, inkAfter } = this.line;
    const added = line.before.slice(before.length);
    // In vim, l on an l looks like an echo. Typing over a shell's suggestion changes at least its colour.
    const onlyMoved = (added + line.after).trimEnd() === after && inkAfter === line.inkBefore;
    if (current && !onlyMoved) this.#proof += added.match(TELLING)?.length ?? 0;
    this.pushes = phraseOf(line.after) === phraseOf(after);
    this.start = Math.min(this.start, line.before.length);
    this.line = line;
  }
}

/**
 * How many cells some text takes.
 * @param {string} text
 */
export function widthOf(text) {
  return [...text].reduce((sum, character) => sum + unicodeProvider.wcwidth(character.codePointAt(0) ?? 0), 0);
}

/** @param {string} character */
const isPlain = (character) => PLAIN.test(character) && widthOf(character) > 0;

/**
 * Text up to its first gap, past which is a prompt on the right or another window.
 * @param {string} text
 */
const phraseOf = (text) => text.split("  ", 1)[0];

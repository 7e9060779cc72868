import { ImageAddon } from "@xterm/addon-image";
import { WebLinksAddon } from "@xterm/addon-web-links";
import { Terminal } from "@xterm/xterm";
import { currentTheme, onSettings, settings } from "../model/settings.js";
import { unicodeProvider } from "../widths.js";
import { guardEraseAbove } from "./erase-guard.js";
import { cellSize, cellsIn, FONT_FAMILY, fontToFit, sameSize, textMetrics } from "./fit.js";
import { lineStart, linesOf } from "./lines.js";
import { MINIMUM_CONTRAST } from "./pen-style.js";
import { Follower, keepingPlace } from "./place.js";
import { Renderer } from "./renderer.js";
import { themes } from "./themes.js";

/** @import { Size } from "../net/types.js" */

/** In rows of the widest that a terminal has been. */
const SCROLLBACK = 10_000;
/** A narrowed terminal keeps up to this many times the rows, since its lines wrap onto more. */
const MAX_REWRAP = 10;
const IMAGE_MEGABYTES = 32;

/**
 * An xterm.js terminal in a box. Its size in cells is always set from outside.
 * Where that is more than fits, it is scaled down or panned.
 */
export class Screen {
  element = document.createElement("div");
  terminal = new Terminal({
    allowProposedApi: true,
    fontFamily: FONT_FAMILY,
    macOptionClickForcesSelection: true,
    overviewRuler: { width: 10 },
    scrollback: SCROLLBACK,
  });

  follower = new Follower(this.element, this.terminal, () => this.cell);

  /** @type {"clip" | "scale" | "pan"} what to do when the terminal is larger than its box */
  #overflow = "clip";
  /** The font size that the user has zoomed a panned terminal to, or 0 for their usual one. */
  #zoom = 0;
  #widest = 0;
  #renderer = new Renderer(this.terminal, () => this.#layOut());
  #observer = new ResizeObserver(() => this.#layOut());
  #stopFollowingSettings = onSettings(() => this.#applySettings());
  #onLayout;

  /** @param {() => void} [onLayout] called when the number of cells that fit may have changed */
  constructor(onLayout = () => {}) {
    this.#onLayout = onLayout;
    this.element.className = "screen";
    const { terminal } = this;
    terminal.unicode.register(unicodeProvider);
    terminal.unicode.activeVersion = unicodeProvider.version;
    guardEraseAbove(terminal);
    terminal.loadAddon(new WebLinksAddon((_, url) => terminal.hasSelection() || open(url, "_blank", "noreferrer")));
    // The server answers a program's questions about size.
    terminal.loadAddon(new ImageAddon({ enableSizeReports: false, storageLimit: IMAGE_MEGABYTES }));
    this.#applySettings();
  }

  get visible() {
    return this.element.offsetWidth > 0 && this.element.offsetHeight > 0;
  }

  /** How many cells of the user's font fit. */
  get capacity() {
    return cellsIn(this.#box, cellSize(settings.fontSize, this.#renderer.webgl));
  }

  /** The size of the text as it is shown. */
  get fontSize() {
    return this.terminal.options.fontSize ?? settings.fontSize;
  }

  get cell() {
    return cellSize(this.fontSize, this.#renderer.webgl);
  }

  /** For text that is to look as the terminal's does in the user's font. */
  get metrics() {
    return textMetrics(this.element, settings.fontSize, this.#renderer.webgl);
  }

  get #box() {
    return { width: this.element.offsetWidth, height: this.element.offsetHeight };
  }

  /**
   * Call each time the screen comes into view.
   * @param {HTMLElement} parent
   */
  show(parent) {
    if (!this.terminal.element) {
      parent.append(this.element);
      this.terminal.open(this.element);
      this.#observer.observe(this.element);
    }
    this.#renderer.accelerate();
    this.#layOut();
  }

  /**
   * @param {Size} size
   * @param {"clip" | "scale" | "pan"} overflow
   */
  resize(size, overflow) {
    this.#overflow = overflow;
    this.element.dataset.overflow = overflow;
    if (overflow !== "pan") this.#zoom = 0;
    if (!sameSize(size, this.terminal)) keepingPlace(this.terminal, () => this.#rewrap(size));
    this.#widest = Math.max(this.#widest, size.cols);
    this.#layOut();
  }

  /**
   * Shows the terminal at another font size, and pans it. Its cells and the user's settings stay as they are.
   * @param {number} fontSize
   */
  zoom(fontSize) {
    this.#zoom = fontSize;
    this.resize(this.terminal, "pan");
  }

  /** The scrollback and the screen with wrapped lines joined, cut in two at the top of the view. */
  text() {
    const buffer = this.terminal.buffer.active;
    const top = lineStart(buffer, buffer.viewportY);
    const between = (/** @type {number} */ from, /** @type {number} */ to) =>
      Array.from(linesOf(buffer, from, to), ({ text }) => `${text}\n`).join("");
    return { above: between(0, top), rest: between(top, buffer.length).trimEnd() };
  }

  /**
   * The cell at a point of the window, or the nearest.
   * @param {{clientX: number, clientY: number}} point
   */
  cellAt({ clientX, clientY }) {
    const { cols, rows, buffer } = this.terminal;
    const { left, top, width, height } = (
      this.element.querySelector(".xterm-screen") ?? this.element
    ).getBoundingClientRect();
    const index = (/** @type {number} */ fraction, /** @type {number} */ count) =>
      Math.min(Math.max(Math.floor(fraction * count), 0), count - 1);
    return {
      x: index((clientX - left) / width, cols),
      y: index((clientY - top) / height, rows) + buffer.active.viewportY,
    };
  }

  dispose() {
    this.#stopFollowingSettings();
    this.#observer.disconnect();
    this.#renderer.release();
    this.terminal.dispose();
  }

  #applySettings() {
    const { options } = this.terminal;
    options.theme = themes[currentTheme()];
    options.minimumContrastRatio = MINIMUM_CONTRAST[currentTheme()];
    options.screenReaderMode = settings.screenReader;
    this.#layOut();
  }

  /** @param {Size} size */
  #rewrap({ cols, rows }) {
    const { options } = this.terminal;
    const scrollback = SCROLLBACK * Math.min(Math.max(Math.ceil(this.#widest / cols), 1), MAX_REWRAP);
    options.scrollback = Math.max(scrollback, options.scrollback ?? 0);
    this.terminal.resize(cols, rows);
    options.scrollback = scrollback;
  }

  #layOut() {
    if (!this.visible) return;
    const { terminal } = this;
    const fontSize =
      this.#overflow === "scale"
        ? fontToFit(terminal, this.#box, settings.fontSize, this.#renderer.webgl)
        : this.#zoom || settings.fontSize;
    if (fontSize !== this.fontSize) keepingPlace(terminal, () => Object.assign(terminal.options, { fontSize }));
    this.follower.follow();
    this.#onLayout();
  }
}

import { WebLinksAddon } from "@xterm/addon-web-links";
import { Terminal } from "@xterm/xterm";
import { currentTheme, onSettings, settings } from "../model/settings.js";
import { unicodeProvider } from "../widths.js";
import { guardEraseAbove } from "./erase-guard.js";
import { cellSize, cellsIn, FONT_FAMILY, fontToFit } from "./fit.js";
import { Renderer } from "./renderer.js";
import { themes } from "./themes.js";

/** @import { Size } from "../net/types.js" */

const SCROLLBACK = 10_000;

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

  /** @type {"clip" | "scale" | "pan"} what to do when the terminal is larger than its box */
  #overflow = "clip";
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
    this.#applySettings();
  }

  get visible() {
    return this.element.offsetWidth > 0 && this.element.offsetHeight > 0;
  }

  /** How many cells of the user's font fit. */
  get capacity() {
    return cellsIn(this.#box, cellSize(settings.fontSize, this.#renderer.webgl));
  }

  get cell() {
    return cellSize(this.terminal.options.fontSize ?? settings.fontSize, this.#renderer.webgl);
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
  resize({ cols, rows }, overflow) {
    this.#overflow = overflow;
    this.element.dataset.overflow = overflow;
    this.terminal.resize(cols, rows);
    this.#layOut();
  }

  /** The scrollback and the screen, with wrapped lines joined. */
  text() {
    const buffer = this.terminal.buffer.active;
    let text = "";
    for (let y = 0; y < buffer.length; y++) {
      const continues = buffer.getLine(y + 1)?.isWrapped;
      text += `${buffer.getLine(y)?.translateToString(!continues)}${continues ? "" : "\n"}`;
    }
    return text.trimEnd();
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
    // Programs mostly choose their colours for a dark background.
    options.minimumContrastRatio = currentTheme() === "light" ? 4.5 : 1;
    options.screenReaderMode = settings.screenReader;
    this.#layOut();
  }

  #layOut() {
    if (!this.visible) return;
    const { terminal } = this;
    terminal.options.fontSize =
      this.#overflow === "scale"
        ? fontToFit(terminal, this.#box, settings.fontSize, this.#renderer.webgl)
        : settings.fontSize;
    this.#panToCursor();
    this.#onLayout();
  }

  #panToCursor() {
    const { element, cell } = this;
    const below = (this.terminal.buffer.active.cursorY + 2) * cell.height - element.clientHeight;
    element.scrollTop = this.#overflow === "clip" ? 0 : below;
    if (this.#overflow === "clip") element.scrollLeft = 0;
  }
}

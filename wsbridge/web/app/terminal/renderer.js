import { WebglAddon } from "@xterm/addon-webgl";

/** @import { Terminal } from "@xterm/xterm" */

/** Browsers allow about 16 WebGL contexts, and destroy the oldest to make another. */
const MAX_CONTEXTS = 12;

/** @type {Set<Renderer>} those that hold a context */
const accelerated = new Set();
let webglWorks = true;

/** Draws a terminal with WebGL where it can, and otherwise leaves it to xterm.js's DOM renderer. */
export class Renderer {
  #terminal;
  #onChange;
  /** @type {WebglAddon | null} */
  #addon = null;

  /**
   * @param {Terminal} terminal
   * @param {() => void} onChange called when the context is lost, which changes the size of a cell
   */
  constructor(terminal, onChange) {
    this.#terminal = terminal;
    this.#onChange = onChange;
  }

  get webgl() {
    return this.#addon !== null;
  }

  /** Starts using WebGL, with a hidden terminal's context if there are no others. */
  accelerate() {
    if (this.#addon || !webglWorks) return;
    if (accelerated.size >= MAX_CONTEXTS) {
      [...accelerated].find((other) => !other.#terminal.element?.offsetParent)?.release();
      if (accelerated.size >= MAX_CONTEXTS) return;
    }
    try {
      const addon = new WebglAddon();
      this.#terminal.loadAddon(addon);
      addon.onContextLoss(() => {
        this.release();
        this.#onChange();
      });
      this.#addon = addon;
      accelerated.add(this);
    } catch {
      webglWorks = false;
    }
  }

  release() {
    if (!this.#addon) return;
    const canvases = [...(this.#terminal.element?.querySelectorAll("canvas") ?? [])];
    this.#addon.dispose();
    this.#addon = null;
    accelerated.delete(this);
    // Otherwise the context counts against the browser's limit until it is collected.
    for (const canvas of canvases) canvas.getContext("webgl2")?.getExtension("WEBGL_lose_context")?.loseContext();
  }
}

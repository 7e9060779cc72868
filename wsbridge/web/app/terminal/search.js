import { SearchAddon } from "@xterm/addon-search";
import { redraw } from "../model/redraw.js";
import { currentTheme } from "../model/settings.js";
import { matchColors } from "./themes.js";

/** @import { Terminal } from "@xterm/xterm" */

/** Matches past this many are found, but not counted or highlighted. */
export const MAX_MATCHES = 1000;

/** Finds text in a terminal's scrollback, from the newest line upwards. */
export class Search {
  /** How many times the user has asked for the search box since it was last closed. */
  requests = 0;
  query = "";
  matchCase = false;
  results = { resultIndex: -1, resultCount: 0 };

  #terminal;
  #addon = new SearchAddon({ highlightLimit: MAX_MATCHES });

  /** @param {Terminal} terminal */
  constructor(terminal) {
    this.#terminal = terminal;
    terminal.loadAddon(this.#addon);
    this.#addon.onDidChangeResults((results) => {
      this.results = results;
      redraw();
    });
  }

  open() {
    if (this.requests++ === 0) this.change({});
    redraw();
  }

  close() {
    this.requests = 0;
    this.#addon.clearDecorations();
    this.#terminal.focus();
    redraw();
  }

  /** @param {{query?: string, matchCase?: boolean}} changes */
  change(changes) {
    Object.assign(this, changes);
    this.#addon.clearDecorations();
    this.#terminal.clearSelection();
    this.step("up");
  }

  /** @param {"up" | "down"} direction */
  step(direction) {
    const { match, active, border } = matchColors[currentTheme()];
    const options = {
      caseSensitive: this.matchCase,
      decorations: {
        matchBackground: match,
        matchOverviewRuler: active,
        activeMatchBackground: active,
        activeMatchBorder: border,
        activeMatchColorOverviewRuler: border,
      },
    };
    if (direction === "up") this.#addon.findPrevious(this.query, options);
    else this.#addon.findNext(this.query, options);
    redraw();
  }
}

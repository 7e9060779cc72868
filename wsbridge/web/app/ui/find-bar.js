import { IconButton, Toggle } from "./controls.js";
import { useElement } from "./hooks.js";
import { html, withValue } from "./html.js";

/** @import { Find } from "../terminal/find.js" */

/** @param {{find: Find}} props */
export function FindBar({ find }) {
  const input = useElement(
    (/** @type {HTMLInputElement} */ element) => {
      element.focus();
      element.select();
    },
    [find.requests],
  );
  /** @param {KeyboardEvent} event */
  function onKeyDown({ key, shiftKey, target }) {
    if (key === "Escape") find.close();
    if (key === "Enter" && target === input.current) find.step(shiftKey ? "down" : "up");
  }
  return html`
    <div class="note find" role="search" data-repeats onKeyDown=${onKeyDown}>
      <input ref=${input} aria-label="Find" placeholder="Find" autocapitalize="off" spellcheck=${false}
        value=${find.query} onInput=${withValue((query) => find.change({ query }))} />
      <output class="hint">${find.query && find.tally}</output>
      <${Toggle} text="Aa" label="Match case" on=${find.matchCase}
        onClick=${() => find.change({ matchCase: !find.matchCase })} />
      <${IconButton} icon="up" label="Older match" onClick=${() => find.step("up")} />
      <${IconButton} icon="down" label="Newer match" onClick=${() => find.step("down")} />
      <${IconButton} icon="close" label="Close search" onClick=${() => find.close()} />
    </div>`;
}

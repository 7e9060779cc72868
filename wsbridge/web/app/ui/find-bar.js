import { MAX_MATCHES } from "../terminal/search.js";
import { IconButton } from "./controls.js";
import { useElement } from "./hooks.js";
import { html, withValue } from "./html.js";

/** @import { Search } from "../terminal/search.js" */

/** @param {{search: Search}} props */
export function FindBar({ search }) {
  const input = useElement(
    (/** @type {HTMLInputElement} */ element) => {
      element.focus();
      element.select();
    },
    [search.requests],
  );
  /** @param {KeyboardEvent} event */
  function onKeyDown({ key, shiftKey, target }) {
    if (key === "Escape") search.close();
    if (key === "Enter" && target === input.current) search.step(shiftKey ? "down" : "up");
  }
  return html`
    <div class="note find" role="search" data-repeats onKeyDown=${onKeyDown}>
      <input ref=${input} aria-label="Find" placeholder="Find" autocapitalize="off" spellcheck=${false}
        value=${search.query} onInput=${withValue((query) => search.change({ query }))} />
      <output class="hint">${search.query && tally(search)}</output>
      <button type="button" class="icon-button" aria-label="Match case" title="Match case"
        aria-pressed=${search.matchCase} onClick=${() => search.change({ matchCase: !search.matchCase })}>Aa</button>
      <${IconButton} icon="up" label="Older match" onClick=${() => search.step("up")} />
      <${IconButton} icon="down" label="Newer match" onClick=${() => search.step("down")} />
      <${IconButton} icon="close" label="Close search" onClick=${() => search.close()} />
    </div>`;
}

/** @param {Search} search */
function tally({ index, matches: { length } }) {
  return length === 0 ? "No results" : `${index + 1} of ${length}${length === MAX_MATCHES ? "+" : ""}`;
}

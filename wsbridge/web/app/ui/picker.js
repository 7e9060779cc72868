import { useState } from "preact/hooks";
import { useListKeys } from "./hooks.js";
import { html, withValue } from "./html.js";
import { Modal } from "./modal.js";

/** @import { ComponentChildren } from "preact" */

/**
 * @typedef {object} Option
 * @property {string} label
 * @property {string} detail
 * @property {string} [also] more text that finds it
 * @property {boolean} [disabled]
 * @property {() => ComponentChildren} draw
 * @property {(shift: boolean) => unknown} choose
 */

/**
 * A dialog that chooses one of a list, which typing narrows.
 * @param {object} props
 * @param {string} props.label
 * @param {string} props.listLabel
 * @param {string} props.hint
 * @param {(query: string) => {options: Option[], more: number}} props.find `more` counts the matches that it has left out
 * @param {() => void} props.close
 */
export function Picker({ label, listLabel, hint, find, close }) {
  const [query, setQuery] = useState("");
  const [wanted, setWanted] = useState(0);
  const { options, more } = find(query);
  const active = Math.min(wanted, options.length - 1);

  /** @param {string} text */
  function search(text) {
    setQuery(text);
    setWanted(0);
  }
  /**
   * @param {Option} option
   * @param {{shiftKey: boolean}} event
   */
  function choose(option, { shiftKey }) {
    if (option.disabled) return;
    close();
    option.choose(shiftKey);
  }
  const { list, onKeyDown } = useListKeys({
    count: options.length,
    active,
    move: setWanted,
    choose: (index, event) => choose(options[index], event),
  });

  const rows = options.map(
    (option, index) => html`
      <div class="item" role="option" id="option-${index}" aria-selected=${index === active} aria-disabled=${option.disabled}
        onClick=${(/** @type {MouseEvent} */ event) => choose(option, event)}>
        ${option.draw()}
      </div>`,
  );
  return html`
    <${Modal} kind="switcher" label=${label} close=${close}>
      <div>
        <input role="combobox" aria-label=${label}
          aria-expanded="true" aria-controls="options" aria-activedescendant="option-${active}"
          placeholder=${label} autocapitalize="off" spellcheck=${false}
          value=${query} onInput=${withValue(search)} onKeyDown=${onKeyDown} />
        <div id="options" role="listbox" aria-label=${listLabel} ref=${list}>${rows}</div>
        <p class="hint">${rows.length > 0 ? hint : "Nothing matches."}</p>
        ${more > 0 && html`<p class="hint">${more.toLocaleString()} more. Type to narrow the list.</p>`}
      </div>
    <//>`;
}

/**
 * The options that hold every word of the query; first, those with the most of them in their label.
 * @template {Option} O
 * @param {O[]} options
 * @param {string} query
 */
export function matching(options, query) {
  const words = query.toLowerCase().split(/\s+/).filter(Boolean);
  if (words.length === 0) return options;
  /** @param {string} text */
  function held(text) {
    const lower = text.toLowerCase();
    return words.filter((word) => lower.includes(word)).length;
  }
  return options
    .filter(({ label, detail, also = "" }) => held(`${label} ${detail} ${also}`) === words.length)
    .map((option) => ({ option, rank: held(option.label) }))
    .sort((a, b) => b.rank - a.rank)
    .map(({ option }) => option);
}

import { useEffect } from "preact/hooks";
import { formatMoment } from "../model/format.js";
import { attempt } from "../model/notices.js";
import { redraw } from "../model/redraw.js";
import { MAX_RESULTS } from "../model/search-all.js";
import { nameOf } from "../model/sessions.js";
import { openResult } from "../workspace/log-actions.js";
import { Problem, Toggle } from "./controls.js";
import { useElement, useListKeys } from "./hooks.js";
import { html, keepFocus, withValue } from "./html.js";
import { Modal } from "./modal.js";

/** @import { Group, Result, SearchAll } from "../model/search-all.js" */
/** @import { DialogProps } from "./modal.js" */

/**
 * Searches the output of every session, live or archived, and opens a hit in its place.
 * @param {DialogProps} props
 */
export function SearchDialog({ workspace, close }) {
  const { search } = workspace;
  const { query, matchCase, regex } = search.pattern;
  const label = workspace.identity?.role === "guest" ? "Search this session" : "Search all sessions";
  const input = useElement((/** @type {HTMLInputElement} */ element) => element.select());
  useEffect(() => {
    search.resume();
    return () => search.stop();
  }, []);

  const room = search.count < MAX_RESULTS;
  const rowsOf = (/** @type {Group} */ group) => [...group.results, ...(group.more && room ? [group] : [])];
  const rows = search.groups.flatMap(rowsOf);
  /** @param {number} index */
  function choose(index) {
    const row = rows[index];
    search.active = index;
    if ("results" in row) return search.more(row);
    close();
    attempt(() => openResult(workspace, row));
  }
  /** @param {number} index */
  function move(index) {
    search.active = index;
    redraw();
  }
  const { list, onKeyDown } = useListKeys({ count: rows.length, active: search.active, move, choose });

  let drawn = 0;
  /** @param {Result | Group} row */
  function option(row) {
    const index = drawn++;
    return html`
      <div class="item" role="option" id="result-${index}" aria-selected=${index === search.active}
        onClick=${() => choose(index)}>
        ${"results" in row ? html`<span class="link-text">Older matches…</span>` : html`<${Line} result=${row} />`}
      </div>`;
  }
  const groups = search.groups.map((group) => {
    const session = workspace.sessions.get(group.id);
    const name = nameOf(session ?? { paired_with: "", ...group });
    return html`
      <div role="group" aria-label=${name}>
        <div class="group-name" aria-hidden="true">
          <strong class="clip">${name}</strong>${!session && html`<span class="tag">archived</span>`}
        </div>
        ${rowsOf(group).map(option)}
      </div>`;
  });
  function searchAgain() {
    input.current?.focus();
    search.change({});
  }
  const again = html`<button type="button" class="link" onClick=${searchAgain}>Search again</button>`;
  return html`
    <${Modal} kind="switcher finder" label=${label} close=${close}>
      <div>
        <div class="query">
          <input ref=${input} role="combobox" aria-label=${label} placeholder=${label} aria-expanded="true"
            aria-controls="results" aria-activedescendant=${rows.length > 0 ? `result-${search.active}` : undefined}
            autocapitalize="off" spellcheck=${false} value=${query}
            onInput=${withValue((query) => search.change({ query }))} onKeyDown=${onKeyDown} />
          <${Toggle} text="Aa" label="Match case" on=${matchCase} onMouseDown=${keepFocus}
            onClick=${() => search.change({ matchCase: !matchCase })} />
          <${Toggle} text=".*" label="Regular expression" on=${regex} onMouseDown=${keepFocus}
            onClick=${() => search.change({ regex: !regex })} />
        </div>
        <div id="results" role="listbox" aria-label="Matching lines" ref=${list} onMouseDown=${keepFocus}>${groups}</div>
        <${Problem} text=${search.problem} />
        ${search.lacking && html`<p class="lacking" role="status" tabindex="0">${search.lacking}.</p>`}
        ${!search.problem && html`<footer><output class="hint">${summary(search)}</output>${search.asOf && again}</footer>`}
      </div>
    <//>`;
}

/** @param {{result: Result}} props */
function Line({ result: { before, match, after, time } }) {
  return html`
    <code class="clip grow">${before}<mark>${match}</mark>${after}</code>
    <span class="hint when">${formatMoment(time)}</span>`;
}

/** @param {SearchAll} search */
function summary({ pattern, busy, count, groups, asOf }) {
  if (!pattern.query) return "Finds lines in everything that has been printed, newest first.";
  if (busy) return "Searching…";
  if (count === 0) return "Nothing matches.";
  if (count >= MAX_RESULTS) return `The first ${count} lines. A longer query reaches the rest.`;
  const lines = `${count}${groups.some(({ more }) => more) ? "+" : ""} ${count === 1 ? "line" : "lines"}`;
  return asOf ? `${lines}, as of ${formatMoment(asOf)}` : lines;
}

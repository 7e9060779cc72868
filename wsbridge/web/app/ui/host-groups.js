import { useEffect, useState } from "preact/hooks";
import { describeNeed } from "../model/attention.js";
import { describeHost, HUB, hostOf } from "../model/hosts.js";
import { attempt } from "../model/notices.js";
import { load, save } from "../model/storage.js";
import { canStartOn, createSession } from "../workspace/actions.js";
import { IconButton } from "./controls.js";
import { useElement } from "./hooks.js";
import { arrowsMoveAmong, html, withValue } from "./html.js";
import { Icon } from "./icons.js";
import { SessionRows } from "./session-rows.js";

/** @import { Host } from "../net/types.js" */
/** @import { Workspace } from "../workspace/workspace.js" */

/** The filter reaches the other hosts, and the switcher the other sessions. */
const MAX_GROUPS = 50;
const MAX_ROWS = 100;
/** How many of the user's choices to fold or unfold a group are remembered. */
const MAX_CHOICES = 100;

/** @type {Host} */
const OWN = { name: "", online: true, last_seen: null, read_only: false };

/**
 * The list of sessions on a hub: a group for each machine.
 * @param {{workspace: Workspace}} props
 */
export function HostGroups({ workspace }) {
  const { hosts, sessions, views } = workspace;
  const [filter, setFilter] = useState("");
  const [choices, setChoices] = useState(() => /** @type {Map<string, boolean>} */ (new Map(load("unfolded hosts"))));
  const list = useElement(
    (element) => element.querySelector("[aria-current=true]")?.scrollIntoView({ block: "nearest" }),
    [views.focused],
  );
  /**
   * @param {string} name
   * @param {boolean} unfolded
   */
  function choose(name, unfolded) {
    const others = [...choices].filter(([other]) => other !== name).slice(1 - MAX_CHOICES);
    const latest = new Map(others).set(name, unfolded);
    save("unfolded hosts", [...latest]);
    setChoices(latest);
  }

  const query = hosts.few ? "" : filter.trim().toLowerCase();
  const machines = sessions.countOn("") > 0 ? [OWN, ...hosts.all] : hosts.all;
  const found = machines.filter(
    ({ name, online }) => (name || HUB.toLowerCase()).includes(query) || (!online && query === "offline"),
  );
  const inUse = new Set(views.open.map(hostOf));
  const onScreen = new Set(views.neighbours.map(hostOf));
  const listed = found.filter(({ name }, index) => index < MAX_GROUPS || inUse.has(name));
  const marked = Map.groupBy(sessions.marked, ({ host }) => host);
  const groups = listed.map((host) => {
    const { name } = host;
    const unfolded = choices.get(name) ?? (hosts.few || onScreen.has(name) || found.length === 1);
    return html`
      <${Group} key=${name} workspace=${workspace} host=${host} marks=${marked.get(name)?.length ?? 0}
        unfolded=${unfolded} toggle=${() => choose(name, !unfolded)} />`;
  });
  const more = found.length - listed.length;
  return html`
    ${!hosts.few && html`<${Filter} hosts=${hosts.all} filter=${filter} setFilter=${setFilter} />`}
    <div class="hosts" ref=${list} onKeyDown=${arrowsMoveAmong(".host-name, .session")}>
      ${groups}
      ${more > 0 && html`<p class="hint detail">${more.toLocaleString()} more hosts. Use the filter.</p>`}
      ${found.length === 0 && html`<p class="hint detail">No host matches.</p>`}
    </div>`;
}

/** @param {{hosts: Host[], filter: string, setFilter: (text: string) => void}} props */
function Filter({ hosts, filter, setFilter }) {
  const offline = hosts.filter(({ online }) => !online).length;
  const on = filter === "offline";
  const toggle = html`
    <button type="button" class="link" aria-pressed=${on} onClick=${() => setFilter(on ? "" : "offline")}>
      ${offline.toLocaleString()} offline
    </button>`;
  return html`
    <div class="host-filter">
      <input class="grow" aria-label="Filter hosts" placeholder="Filter ${hosts.length.toLocaleString()} hosts"
        autocapitalize="off" spellcheck=${false} value=${filter} onInput=${withValue(setFilter)} />
      ${(offline > 0 || on) && toggle}
    </div>`;
}

/** @param {{workspace: Workspace, host: Host, marks: number, unfolded: boolean, toggle: () => void}} props */
function Group({ workspace, host, marks, unfolded, toggle }) {
  const { name, online } = host;
  const label = name || HUB;
  const state = describeHost(host);
  const count = workspace.sessions.countOn(name);
  const showsRows = unfolded && count > 0;
  useEffect(() => void (showsRows && workspace.hosts.askForHome(name)), [showsRows, online]);
  const start = html`
    <${IconButton} icon="plus" label="New session on ${label}" onClick=${() => attempt(() => createSession(workspace, name))} />`;
  const needs = html`<span class="needs" role="img" aria-label=${describeNeed(marks)}><span>${marks}</span></span>`;
  return html`
    <div class="host" role="group" aria-label=${label} data-online=${online}>
      <div class="host-bar">
        <button type="button" class="host-name" aria-expanded=${unfolded} onClick=${toggle}>
          <span class="line">
            <${Icon} name="unfold" /><strong class="clip" title=${label}>${label}</strong>
            <span class="hint grow">${!unfolded && count > 0 && count}</span>
            ${!unfolded && marks > 0 && needs}
          </span>
          ${state && html`<span class="host-state detail">${state}</span>`}
        </button>
        ${canStartOn(workspace, name) && start}
      </div>
      ${showsRows && html`<${Rows} workspace=${workspace} host=${name} />`}
    </div>`;
}

/** @param {{workspace: Workspace, host: string}} props */
function Rows({ workspace, host }) {
  const all = workspace.sessions.on(host);
  const listed = all.filter(({ id }, index) => index < MAX_ROWS || workspace.panes.has(id));
  const more = all.length - listed.length;
  return html`
    <ul>
      <${SessionRows} workspace=${workspace} sessions=${listed} />
      ${more > 0 && html`<li class="hint detail">Find the other ${more} by name in the switcher.</li>`}
    </ul>`;
}

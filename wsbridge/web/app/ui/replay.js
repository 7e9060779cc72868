import { useEffect, useMemo, useState } from "preact/hooks";
import { parseCast } from "../model/asciicast.js";
import { nameOf } from "../model/sessions.js";
import { download } from "../net/site.js";
import { Player } from "../terminal/player.js";
import { Choice, IconButton, Problem } from "./controls.js";
import { useElement, useLoaded, useRefresh } from "./hooks.js";
import { html, withValue } from "./html.js";
import { Sheet } from "./modal.js";

/** @import { Cast } from "../model/asciicast.js" */
/** @import { DialogProps } from "./modal.js" */

const SPEEDS = [1, 2, 8].map((speed) => [speed, `${speed}×`]);

/** @param {DialogProps} props */
export function Replay({ workspace, session, close }) {
  const [id, setID] = useState(session.id);
  const { value, error } = useLoaded(async () => {
    const text = await workspace.connection.text("recording", id);
    return { key: id, cast: parseCast(text), file: new File([text], `${nameOf(session)}.cast`) };
  }, [id]);
  const runs = [session.id, ...(session.earlier ?? [])].map(
    (run, age) => html`<option value=${run}>${age === 0 ? "This run" : `${age} before this one`}</option>`,
  );
  return html`
    <${Sheet} wide title="Recording of ${nameOf(session)}" close=${close}>
      ${runs.length > 1 && html`<select aria-label="Run" value=${id} onChange=${withValue(setID)}>${runs}</select>`}
      <${Problem} text=${error} />
      ${value ? html`<${Playback} ...${value} />` : !error && html`<p class="hint" tabindex="-1" autofocus>Loading…</p>`}
    <//>`;
}

/** @param {{cast: Cast, file: File}} props */
function Playback({ cast, file }) {
  const refresh = useRefresh();
  const player = useMemo(() => new Player(cast, refresh), []);
  useEffect(() => () => player.dispose(), []);
  const host = useElement((element) => {
    player.screen.show(element);
    player.toggle();
  });
  const frame = useElement((element) => element.focus());
  /** @param {KeyboardEvent} event Space on a button is that button's */
  function onKeyDown(event) {
    if (event.key !== " " || event.target instanceof HTMLButtonElement) return;
    event.preventDefault();
    player.toggle();
  }
  /** @param {number} speed */
  function setSpeed(speed) {
    player.speed = speed;
    refresh();
  }
  const [icon, label] = player.playing ? ["pause", "Pause"] : ["play", "Play"];
  // The slider holds a fraction: it would round a number of seconds, and could stop short of the last event.
  return html`
    <div class="playback" ref=${host} onKeyDown=${onKeyDown} />
    <div class="transport" tabindex="-1" ref=${frame} onKeyDown=${onKeyDown}>
      <${IconButton} icon=${icon} label=${label} data-repeats onClick=${() => player.toggle()} />
      <input type="range" aria-label="Position" max="1" step="any" value=${player.time / cast.duration || 0}
        onInput=${withValue((fraction) => player.seek(Number(fraction) * cast.duration))} />
      <span class="hint">${clock(player.time)} / ${clock(cast.duration)}</span>
      <${Choice} label="Speed" options=${SPEEDS} value=${player.speed} onChange=${setSpeed} />
      <${IconButton} icon="download" label="Download recording" onClick=${() => save(file)} />
    </div>`;
}

/** @param {number} seconds */
const clock = (seconds) => `${Math.floor(seconds / 60)}:${String(Math.floor(seconds % 60)).padStart(2, "0")}`;

/** @param {File} file */
function save(file) {
  const url = URL.createObjectURL(file);
  download(url, file.name);
  URL.revokeObjectURL(url);
}

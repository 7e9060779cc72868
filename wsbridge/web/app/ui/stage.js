import { useLayoutEffect, useRef } from "preact/hooks";
import { attempt } from "../model/notices.js";
import { compact, settings } from "../model/settings.js";
import { arrange, moveDivider, sameShape, slice, WHOLE } from "../model/tree.js";
import { leastBox } from "../terminal/fit.js";
import { commandsFor, runCommand } from "../workspace/commands.js";
import { shortcutOf } from "../workspace/shortcuts.js";
import { ArchivedView } from "./archived-view.js";
import { html } from "./html.js";
import { PaneView } from "./pane-view.js";

/** @import { Divider, Rect } from "../model/tree.js" */
/** @import { Tree } from "../net/types.js" */
/** @import { Workspace } from "../workspace/workspace.js" */

const KEY_STEP = 0.02;
/** The most that a pane's header takes, in pixels. */
const HEADER = 44;

/**
 * Every open pane. They are siblings, placed by their styles, so that no
 * change of layout moves a terminal in the document or mounts it again.
 * @param {{workspace: Workspace}} props
 */
export function Stage({ workspace }) {
  useLayoutEffect(() => {
    if (!workspace.wantsFocus || workspace.dialog) return;
    workspace.wantsFocus = false;
    if (workspace.wantsKeyboard) workspace.pane?.setKeyboard(true);
    else workspace.logPane?.focus();
    workspace.wantsKeyboard = false;
  });

  const { shown, focused } = workspace.views;
  const { archivedPane } = workspace;
  const { panes, dividers } =
    shown && !compact.matches ? arrange(shown) : { panes: new Map([[focused, WHOLE]]), dividers: [] };
  const paneViews = [...workspace.panes]
    .sort(([, a], [, b]) => a.serial - b.serial)
    .map(([id, pane]) => {
      const rect = panes.get(id);
      return html`
      <${PaneView} key=${pane.serial} workspace=${workspace} id=${id} pane=${pane} place=${rect && styleOf(rect)} />`;
    });
  // The dividers come first, since Tab does not lead out of a terminal.
  return html`
    <main class="stage" data-split=${dividers.length > 0}>
      ${dividers.map((divider) => html`<${Handle} workspace=${workspace} tree=${shown} divider=${divider} />`)}
      ${paneViews}
      ${archivedPane && html`<${ArchivedView} key=${focused} workspace=${workspace} pane=${archivedPane} />`}
      ${workspace.ready && !shown && html`<${Empty} workspace=${workspace} />`}
    </main>`;
}

/** @param {Rect} rect */
function styleOf({ x, y, width, height }) {
  return { left: `${x * 100}%`, top: `${y * 100}%`, width: `${width * 100}%`, height: `${height * 100}%` };
}

/** @param {{workspace: Workspace, tree: Tree, divider: Divider}} props */
function Handle({ workspace, tree, divider }) {
  const { layouts } = workspace;
  const { split, rect, at } = divider;
  const upright = split.split === "row";
  const dragged = useRef(/** @type {Tree | null} */ (null));

  /** @param {Element} handle */
  const stageOf = (handle) => /** @type {Element} */ (handle.parentElement).getBoundingClientRect();
  /**
   * @param {number} to
   * @param {DOMRect} stage
   */
  function movedTo(to, { width, height }) {
    const box = leastBox(settings.fontSize);
    const least = upright ? box.width / width / rect.width : (box.height + HEADER) / height / rect.height;
    return moveDivider(tree, divider, to, least);
  }
  /** @param {Tree} moved */
  const commit = (moved) => attempt(() => layouts.set(workspace.views.focused, moved));
  /** @param {PointerEvent & {currentTarget: Element}} event */
  function grab(event) {
    event.preventDefault();
    event.currentTarget.setPointerCapture(event.pointerId);
  }
  /** @param {PointerEvent & {currentTarget: Element}} event */
  function drag({ currentTarget, pointerId, clientX, clientY }) {
    if (!currentTarget.hasPointerCapture(pointerId)) return;
    const stage = stageOf(currentTarget);
    const [x, y] = [(clientX - stage.left) / stage.width, (clientY - stage.top) / stage.height];
    dragged.current = movedTo(upright ? (x - rect.x) / rect.width : (y - rect.y) / rect.height, stage);
    layouts.preview(dragged.current);
  }
  function drop() {
    // A split that someone has made meanwhile must not be undone.
    if (dragged.current && sameShape(dragged.current, tree)) commit(dragged.current);
    dragged.current = null;
  }
  /** @param {KeyboardEvent & {currentTarget: Element}} event */
  function nudge({ key, currentTarget }) {
    const step = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1 }[key];
    if (step) commit(movedTo(at + step * KEY_STEP, stageOf(currentTarget)));
  }

  const style = styleOf(slice(rect, split.split, at, 0));
  const orientation = upright ? "vertical" : "horizontal";
  if (!workspace.can("manage")) {
    return html`<div class="divider" role="separator" aria-orientation=${orientation} style=${style} />`;
  }
  return html`
    <div class="divider" role="separator" tabindex="0" aria-label="Resize panes"
      aria-orientation=${orientation} aria-valuenow=${Math.round(at * 100)} style=${style}
      onPointerDown=${grab} onPointerMove=${drag} onLostPointerCapture=${drop} onKeyDown=${nudge} />`;
}

/** @param {{workspace: Workspace}} props */
function Empty({ workspace }) {
  if (workspace.identity?.role === "guest") return html`<div class="empty"><p>The shared session has ended.</p></div>`;
  const anySessions = workspace.sessions.any;
  const offers = commandsFor(workspace)
    .filter(({ id }) => id === "new" || (id === "switcher" && anySessions))
    .map(
      (command) => html`
        <button type="button" class="item" onClick=${() => runCommand(command)}>
          <span class="grow">${command.label}</span><kbd>${shortcutOf(command)}</kbd>
        </button>`,
    );
  const news = anySessions ? "No session is open." : "There are no sessions.";
  return html`<div class="empty"><p>${news}</p>${offers}</div>`;
}

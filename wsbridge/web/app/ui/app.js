import { useLayoutEffect } from "preact/hooks";
import { onRedraw } from "../model/redraw.js";
import { compact, settings, touch } from "../model/settings.js";
import { commandsFor, handleShortcut } from "../workspace/commands.js";
import { CommandButton } from "./controls.js";
import { Dialogs } from "./dialogs.js";
import { ignoreSecondPresses } from "./double-press.js";
import { Files } from "./files.js";
import { useRefresh } from "./hooks.js";
import { html } from "./html.js";
import { KeyBar } from "./key-bar.js";
import { Login } from "./login.js";
import { NeedsButton } from "./marks.js";
import { PhoneBar } from "./phone-bar.js";
import { Sidebar } from "./sidebar.js";
import { Stage } from "./stage.js";
import { Banner, Toasts } from "./status.js";
import { useTab } from "./tab.js";

/** @import { Workspace } from "../workspace/workspace.js" */

/** @param {{workspace: Workspace, refusal: string}} props */
export function App({ workspace, refusal }) {
  const refresh = useRefresh();
  useLayoutEffect(() => {
    onRedraw(refresh);
    addEventListener("keydown", (event) => handleShortcut(workspace, event), { capture: true });
    ignoreSecondPresses();
    // A file dropped beside its target would replace the page.
    for (const type of ["dragover", "drop"]) addEventListener(type, (event) => event.preventDefault());
    fitVisualViewport();
    visualViewport?.addEventListener("resize", fitVisualViewport);
  }, []);
  useLayoutEffect(() => workspace.needs.update());
  useTab(workspace);

  const { pane, session, loggedOut } = workspace;
  const filesOpen = workspace.filesOpen && session;
  const showsKeys = (touch.matches || compact.matches) && pane && !pane.readOnly;
  // The terminals stay mounted behind the login form, so that they carry on afterwards.
  return html`
    <div class="workspace" data-compact=${compact.matches} hidden=${loggedOut}>
      <${Navigation} workspace=${workspace} />
      <div class="main">
        <div class="terminals" inert=${Boolean(filesOpen) && compact.matches}>
          <${Stage} workspace=${workspace} />
          ${showsKeys && html`<${KeyBar} id=${workspace.views.focused} pane=${pane} />`}
        </div>
        ${filesOpen && html`<${Files} key=${session.id} workspace=${workspace} session=${session} />`}
        <${Banner} connection=${workspace.connection} />
        <${Toasts} />
      </div>
      <${Dialogs} workspace=${workspace} />
    </div>
    ${loggedOut && html`<${Login} refusal=${workspace.ready ? "" : refusal} onDone=${() => workspace.resume()} />`}`;
}

/** @param {{workspace: Workspace}} props */
function Navigation({ workspace }) {
  if (compact.matches) return html`<${PhoneBar} workspace=${workspace} />`;
  if (!workspace.identity || workspace.identity.role === "guest") return null;
  if (settings.sidebar) return html`<${Sidebar} workspace=${workspace} />`;
  const commands = commandsFor(workspace);
  return html`
    <nav class="rail" aria-label="Sessions">
      <${CommandButton} commands=${commands} id="sidebar" icon="sidebar" />
      <${CommandButton} commands=${commands} id="new" icon="plus" />
      <${CommandButton} commands=${commands} id="switcher" icon="search" />
      <${CommandButton} commands=${commands} id="search" icon="history" />
      <${NeedsButton} workspace=${workspace} />
    </nav>`;
}

/** Safari's keyboard covers the page instead of shrinking it. */
function fitVisualViewport() {
  if (!visualViewport) return;
  document.body.style.height = `${visualViewport.height * visualViewport.scale}px`;
  if (visualViewport.scale === 1) scrollTo(0, 0);
}

import { useLayoutEffect } from "preact/hooks";
import { CommandList } from "./command-list.js";
import { HostPicker, Port } from "./host-dialogs.js";
import { html } from "./html.js";
import { Inbox } from "./inbox.js";
import { Menu } from "./menu.js";
import { Modal } from "./modal.js";
import { OwnKeys } from "./own-keys.js";
import { Replay } from "./replay.js";
import { SearchDialog } from "./search-dialog.js";
import { Close, Connect, Erase, Rename, Restart, TextView, Viewers } from "./session-dialogs.js";
import { Settings } from "./settings.js";
import { Share } from "./share.js";
import { Sidebar } from "./sidebar.js";
import { Switcher } from "./switcher.js";

/** @import { Workspace } from "../workspace/workspace.js" */
/** @import { DialogProps } from "./modal.js" */

const DIALOGS = {
  close: Close,
  commands: CommandList,
  connect: Connect,
  drawer: Drawer,
  erase: Erase,
  hosts: HostPicker,
  inbox: Inbox,
  keys: OwnKeys,
  menu: Menu,
  port: Port,
  rename: Rename,
  replay: Replay,
  restart: Restart,
  search: SearchDialog,
  settings: Settings,
  share: Share,
  switcher: Switcher,
  text: TextView,
  viewers: Viewers,
};

/**
 * The dialog that is open, if any.
 * @param {{workspace: Workspace}} props
 */
export function Dialogs({ workspace }) {
  const { dialog } = workspace;
  // A dialog about a live session must not outlast it, though the archive has it by then.
  const session = dialog?.id ? (dialog.archived ? workspace.archive : workspace.sessions).get(dialog.id) : undefined;
  const orphaned = dialog?.id && !session;
  const close = () => workspace.dialog === dialog && workspace.setDialog(null);
  useLayoutEffect(() => {
    if (!orphaned) return;
    const { wantsFocus } = workspace;
    close();
    workspace.wantsFocus = wantsFocus; // whoever was typing in it did not mean another session
  });
  if (!dialog || orphaned) return null;
  return html`<${DIALOGS[dialog.kind]} workspace=${workspace} session=${session} close=${close} />`;
}

/** @param {DialogProps} props */
function Drawer({ workspace, close }) {
  return html`<${Modal} kind="drawer" label="Sessions" close=${close}><${Sidebar} workspace=${workspace} /><//>`;
}

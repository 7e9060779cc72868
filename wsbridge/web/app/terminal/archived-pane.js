import { Log } from "../model/log.js";
import { notify } from "../model/notices.js";
import { settings } from "../model/settings.js";
import { copyAndTell } from "./clipboard.js";
import { Find } from "./find.js";
import { textMetrics } from "./fit.js";
import { Prompts } from "./prompts.js";
import { Reader } from "./reader.js";
import { handleReaderInput, scrollByKey } from "./reader-input.js";

/** @import { Connection } from "../net/connection.js" */
/** @import { SessionInfo } from "../net/types.js" */

/** A closed session in the page: a reader, with no terminal behind it. */
export class ArchivedPane {
  session;
  reader;
  find;
  prompts;

  #stopOpening = () => {};

  /**
   * @param {Connection} connection
   * @param {SessionInfo} session
   */
  constructor(connection, session) {
    this.session = session;
    const log = new Log(connection, () => session.id);
    const reader = new Reader(log, { metrics: () => textMetrics(element, settings.fontSize, false) });
    const { element } = reader.view;
    this.reader = reader;
    this.find = new Find(reader, () => this.focus());
    this.prompts = new Prompts(reader, async () => Infinity);
    element.hidden = false;
    handleReaderInput(reader, () => {});
    element.addEventListener("keydown", (event) => {
      const typed = event.key.length === 1 && !event.ctrlKey && !event.metaKey && !event.altKey;
      if (!scrollByKey(reader, event, true) && typed) notify("Not sent: this session is closed.");
    });
  }

  /** @param {HTMLElement} parent */
  show(parent) {
    const { reader } = this;
    parent.append(reader.view.element);
    this.#stopOpening = reader.log.whenReachable(() => reader.open || reader.travelling || reader.goTo(Infinity));
  }

  focus() {
    this.reader.view.element.focus({ preventScroll: true });
  }

  copySelection() {
    const { selection, match } = this.reader.view;
    return selection || match ? copyAndTell(selection || match) : notify("Nothing is selected");
  }

  dispose() {
    this.#stopOpening();
    this.reader.dispose();
  }
}

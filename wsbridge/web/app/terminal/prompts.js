import { notify } from "../model/notices.js";
import { redraw } from "../model/redraw.js";
import { copyAndTell } from "./clipboard.js";
import { Steps } from "./steps.js";

/** @import { Entry } from "../model/log.js" */
/** @import { ShellCommand } from "../net/types.js" */
/** @import { Reader } from "./reader.js" */

export const NO_COMMANDS = "No commands are known: they need a shell with prompt marks.";

/** A session's commands in its reader: marks their prompts, jumps between them, and copies their output. */
export class Prompts {
  /** @type {ShellCommand[]} oldest first */
  #commands = [];
  /** The last line that the reader had when it last asked for them. */
  #askedFor = -1;
  /** @type {Promise<ShellCommand[]> | null} */
  #asking = null;
  /** @type {{since: number, top: Entry | undefined} | null} the last one jumped to, and where that left the view */
  #chosen = null;
  #reader;
  #locateView;
  #steps;

  /**
   * @param {Reader} reader
   * @param {(signal: AbortSignal) => Promise<number>} locateView the offset that the pane is at while the reader is closed
   */
  constructor(reader, locateView) {
    this.#reader = reader;
    this.#locateView = locateView;
    this.#steps = new Steps(reader, (up, signal) => this.#step(up, signal));
    reader.onDraw = () => this.#onDraw();
  }

  get any() {
    return this.#commands.length > 0;
  }

  /** @returns {ShellCommand | undefined} the one that was jumped to or holds the match, or else is at the top of the view */
  get current() {
    const { view } = this.#reader;
    const chosen = this.#commands.find(({ since }) => since === this.#chosen?.since);
    if (chosen && view.first === this.#chosen?.top) return chosen;
    const entry = view.spot && view.shows(view.spot.entry) ? view.spot.entry : view.first;
    return entry && this.#commandOf(entry);
  }

  /** Asks the server, unless it is being asked already. */
  async refresh() {
    this.#asking ??= this.#reader.log.commands().finally(() => {
      this.#asking = null;
    });
    this.#commands = await this.#asking;
    this.#mark();
    redraw();
    return this.#commands;
  }

  /** Asks how the last command has ended, if it was running. An answer that is on its way may be too old to say. */
  async catchUp() {
    await this.#asking;
    if (this.#commands.at(-1)?.exit_code === null) await this.refresh();
  }

  /** @param {"up" | "down"} direction */
  step(direction) {
    this.#steps.add(direction);
  }

  /** @param {ShellCommand} command */
  show(command) {
    return this.#reader.travel((signal) => this.#show(command, signal));
  }

  /** @param {ShellCommand} [command] by default the current one, or on the live screen the last */
  async copy(command = this.#reader.open ? this.current : undefined) {
    // One that was still running has printed more since.
    const all = await this.refresh();
    const wanted = command ? (all.find(({ since }) => since === command.since) ?? command) : all.at(-1);
    if (!wanted) return notify(NO_COMMANDS, "error");
    const output = await this.#reader.log.outputOf(wanted);
    return output ? copyAndTell(output) : notify("That command printed nothing");
  }

  /**
   * @param {boolean} up
   * @param {AbortSignal} signal
   */
  async #step(up, signal) {
    const reader = this.#reader;
    const atLast = this.current === this.#commands.at(-1);
    if (!reader.open || atLast || this.#commands.length === 0) await this.refresh();
    const offset = reader.open ? 0 : await this.#locateView(signal);
    signal.throwIfAborted();
    const commands = this.#commands;
    const next = reader.open
      ? this.#neighbour(up)
      : commands[up ? "findLast" : "find"](({ since }) => since <= offset === up);
    if (next) await this.#show(next, signal);
    else if (commands.length === 0) notify(NO_COMMANDS, "error");
    else if (up) notify("No earlier command");
    else reader.goToEnd();
    return Boolean(next);
  }

  /** @param {boolean} up from within a command's output, that leads first to its own prompt */
  #neighbour(up) {
    const { current } = this;
    if (!current) return up ? undefined : this.#commands[0];
    const prompt = this.#promptOf(current);
    const inOutput = !prompt || !this.#reader.view.shows(prompt);
    return up && inOutput ? current : this.#commands[this.#commands.indexOf(current) + (up ? -1 : 1)];
  }

  /**
   * @param {ShellCommand} command
   * @param {AbortSignal} signal
   */
  async #show(command, signal) {
    const { view } = this.#reader;
    const entry = await this.#reader.reach(command.since, signal);
    if (!entry) return;
    view.put({ entry: this.#promptOf(command) ?? entry, y: 0 });
    this.#chosen = { since: command.since, top: view.first };
    redraw();
  }

  /** @param {Entry} entry */
  #commandOf({ offset }) {
    const commands = this.#commands;
    let index = commands.findLastIndex(({ since }) => since <= offset);
    while (commands[index + 1] && (this.#promptOf(commands[index + 1])?.offset ?? Infinity) <= offset) index++;
    return commands[index];
  }

  /** @param {ShellCommand} command */
  #promptOf({ command, since }) {
    const { entries = [], atEnd = false } = this.#reader.window ?? {};
    const last = entries.at(-1);
    if (!last || since < entries[0].offset) return undefined;
    // Past the last line's start, only the next command can have its prompt here.
    const next = atEnd && this.#commands.find((each) => each.since > last.offset);
    if (since > last.offset && !(next && next.since === since)) return undefined;
    // Its output begins within a line, and the prompt is the one before, unless that line is not there.
    const index = entries.findLastIndex(({ offset }) => offset <= since);
    const [before, within] = [entries[index - 1], entries[index]];
    const typed = command.trim().split("\n").at(-1) ?? "";
    return within.text.endsWith(typed) && !before?.text.includes(typed) ? within : before;
  }

  #onDraw() {
    this.#mark();
    const reached = this.#reader.window?.entries.at(-1)?.offset ?? -1;
    const known = Math.max(this.#commands.at(-1)?.since ?? -1, this.#askedFor);
    if (reached <= known) return;
    this.#askedFor = reached;
    // The marks are an extra: the reader tells of a server that cannot be asked.
    this.refresh().catch(() => {
      this.#askedFor = -1;
    });
  }

  #mark() {
    for (const command of this.#commands) {
      const prompt = this.#promptOf(command);
      const row = prompt && !prompt.missing && this.#reader.view.rowOf(prompt);
      if (!row) continue;
      row.dataset.prompt = command.exit_code ? "failed" : "";
      if (command.exit_code) row.dataset.status = `exit ${command.exit_code}`;
    }
  }
}

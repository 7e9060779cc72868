import { expect } from "@playwright/test";

/** The page, as a user sees it. */
export class WorkspacePage {
  constructor(page, server) {
    this.page = page;
    this.server = server;
    this.panes = page.locator(".pane:visible");
    this.pane = page.locator(".pane[data-focused=true]");
    this.screen = this.pane.locator(".xterm-rows");
    this.lines = this.screen.locator("> div");
    this.dialog = page.getByRole("dialog");
    this.toasts = page.locator(".toasts");
    this.banner = page.locator(".banner");
  }

  /** Opens a session's link as the owner, and waits for its terminal. */
  async open(session = "", base = this.server.url) {
    await this.page.goto(`${base}${session && `s/${session}`}#token=${this.server.token}`);
    await this.live();
  }

  /** Starts a session, opens it, and waits for its prompt. */
  async start(name, ...args) {
    const id = await this.server.session(name, ...args);
    await this.open(id);
    await this.prompt();
    return id;
  }

  async live(name) {
    if (name) await expect(this.pane).toHaveAccessibleName(name);
    await expect(this.pane).toHaveAttribute("data-state", "live");
  }

  /** Waits until the screen ends with an empty prompt. */
  prompt() {
    return expect(this.screen).toHaveText(/\$\s*$/);
  }

  async run(line) {
    // In Firefox, inserted text changes the field without the event that a terminal listens for.
    const firefox = this.page.context().browser().browserType().name() === "firefox";
    await this.page.keyboard[firefox ? "type" : "insertText"](line);
    await this.page.keyboard.press("Enter");
  }

  /** Makes the terminal show every byte that it sends, after setting some modes. */
  async echoKeys(modes = "") {
    await this.run(`clear; stty raw -echo; printf '${modes}%s:' keys; cat -v`);
    await expect(this.screen).toHaveText("keys:");
  }

  shortcut(key) {
    return this.page.keyboard.press(`Control+Shift+${key}`);
  }

  /** Chooses the first match in the switcher. */
  async command(query, key = "Enter") {
    await this.shortcut("K");
    await this.page.getByRole("combobox").fill(query);
    await this.page.keyboard.press(key);
  }

  button(name, within = this.page) {
    return within.getByRole("button", { name, exact: true });
  }

  /** A session's row in the list. */
  row(name) {
    return this.page.locator(".session").filter({ has: this.page.getByText(name, { exact: true }) });
  }

  paneOf(name) {
    return this.page.getByRole("region", { name, exact: true });
  }

  clipboard() {
    return this.page.evaluate(() => navigator.clipboard.readText());
  }

  /** Pastes or drops text and files on the focused terminal. */
  transfer(type, { text = {}, files = {} }) {
    return this.pane.locator("textarea").evaluate(
      (target, { type, text, files }) => {
        const data = new DataTransfer();
        for (const [format, value] of Object.entries(text)) data.setData(format, value);
        for (const [name, content] of Object.entries(files)) data.items.add(new File([content], name));
        const init = { bubbles: true, cancelable: true, clipboardData: data, dataTransfer: data };
        target.dispatchEvent(type === "paste" ? new ClipboardEvent(type, init) : new DragEvent(type, init));
      },
      { type, text, files },
    );
  }

  /** Waits until the whole terminal is inside its pane. */
  async fits() {
    await expect(async () => {
      const [box, terminal] = await Promise.all([this.pane.boundingBox(), this.screen.boundingBox()]);
      expect(terminal.x + terminal.width).toBeLessThanOrEqual(box.x + box.width);
      expect(terminal.y + terminal.height).toBeLessThanOrEqual(box.y + box.height);
    }).toPass();
  }
}

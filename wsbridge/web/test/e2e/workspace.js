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
    this.reader = this.pane.getByRole("document", { name: "Log" });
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

  /** Waits until the focused pane has attached, and its terminal has the screen and the program's modes. */
  async live(name) {
    if (name) await expect(this.pane).toHaveAccessibleName(name);
    await expect(this.pane).toHaveAttribute("data-state", "live");
    await expect(this.pane).toHaveAttribute("aria-busy", "false");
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

  /** A machine's part of the list. */
  group(name) {
    return this.page.getByRole("navigation").getByRole("group", { name, exact: true });
  }

  paneOf(name) {
    return this.page.getByRole("region", { name, exact: true });
  }

  /** Waits until these panes are on screen, each as "x,y widthxheight" in percent of the stage. */
  shows(places) {
    const measure = (panes) =>
      panes.map((pane) => {
        const { left, top, width, height } = pane.style;
        const [x, y, w, h] = [left, top, width, height].map((length) => Math.round(Number.parseFloat(length)));
        return [pane.ariaLabel.replace(/^[0-9a-f]{6}$/, "unnamed"), `${x},${y} ${w}x${h}`];
      });
    return expect.poll(async () => Object.fromEntries(await this.panes.evaluateAll(measure))).toEqual(places);
  }

  /** Takes hold of the upright divider, and moves it to a fraction of the stage's width. */
  async holdDivider(to) {
    const stage = await this.page.getByRole("main").boundingBox();
    const { x, y } = await this.page.locator("[role=separator][aria-orientation=vertical]").boundingBox();
    await this.page.mouse.move(x, y + 100);
    await this.page.mouse.down();
    await this.page.mouse.move(stage.x + to * stage.width, y + 100, { steps: 3 });
  }

  /** What the server says to a verb that the page does not offer, sent with the page's login. */
  refusalOf(...args) {
    return this.page.evaluate(async (args) => {
      const [{ Connection }, { dial }] = await Promise.all([
        import("/app/net/connection.js"),
        import("/app/net/site.js"),
      ]);
      const connection = new Connection(dial);
      connection.connect();
      await new Promise((resolve) => connection.whenOpen(resolve));
      return connection.text(...args).catch((error) => error.message);
    }, args);
  }

  /** The reader's lines that are in view, each with its distance from the top of the window. */
  reading() {
    return this.reader.evaluateAll(([reader]) => {
      if (!reader) return [];
      const { top, bottom } = reader.getBoundingClientRect();
      return [...reader.firstChild.children]
        .map((row) => ({ text: row.textContent.trimEnd(), box: row.getBoundingClientRect() }))
        .filter(({ box }) => box.bottom > top + 5 && box.top < bottom)
        .map(({ text, box }) => ({ text, y: Math.round(box.top) }));
    });
  }

  /** Waits until the reader's top line is this. */
  readsFrom(pattern) {
    return expect.poll(async () => (await this.reading())[0]?.text).toMatch(pattern);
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

import { expect, phone, test } from "./fixtures.js";

const LAG = 200;
/** No other text that is typed has any of these. */
const SECRET_LETTERS = "QWZXJK789";
const COMMAND_KEYS = /[A-Z0$]/;

/** The same numbers below a limit for the same seed. */
function dice(seed) {
  let state = seed;
  return (limit) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return Math.floor((state / 2 ** 32) * limit);
  };
}

/** A person at the keyboard, with a record of every guess that the page has drawn for them. */
class Typist {
  constructor(app, seed = 1) {
    this.app = app;
    this.roll = dice(seed);
  }

  async open(session, base) {
    await this.app.page.addInitScript(() => {
      window.guesses = [];
      new MutationObserver((changes) => {
        for (const node of changes.flatMap(({ addedNodes }) => [...addedNodes])) {
          const guess = node.matches?.(".predicted-echo") ? node : node.querySelector?.(".predicted-echo");
          if (guess) window.guesses.push(guess.textContent);
        }
      }).observe(document, { childList: true, subtree: true });
    });
    await this.app.open(session, base);
    await this.app.prompt();
  }

  /** The guesses since the last call. */
  drawn() {
    return this.app.page.evaluate(() => window.guesses.splice(0));
  }

  text(length, letters = "abcdefghilmnoprstu") {
    return Array.from({ length }, () => letters[this.roll(letters.length)]).join("");
  }

  /** Words with a slip in them, which is taken back. */
  words() {
    return `${this.text(3)} ${this.text(3)}${"\b".repeat(1 + this.roll(2))}${this.text(2)}`;
  }

  /** Types at an uneven pace, and never waits for an echo. */
  async type(keys) {
    const names = { "\b": "Backspace", "\x1b": "Escape", "\n": "Enter", "←": "ArrowLeft" };
    for (const key of keys) await this.app.page.keyboard.press(names[key] ?? key, { delay: this.roll(40) });
  }

  /** Types, and waits for the echo. The program may still be drawing as the first key goes, so that goes alone. */
  async typeAndSee(keys) {
    const shown = await this.app.screen.textContent();
    await this.type(keys[0]);
    await expect(this.app.screen).not.toHaveText(shown);
    await this.type(keys.slice(1));
    await expect(this.app.screen).toContainText(keys);
  }
}

const PROGRAMS = `
edit() { vim -u NONE -i NONE -Nn $$.txt; cat $$.txt; }
quiet() { read -rsp 'Key: ' key; echo "got \${#key}."; }
stars() {
  stty -echo -icanon; printf 'Stars: '
  while read -rn1 key && [ "$key" ]; do printf '*'; done
  stty echo icanon; echo
}
late() { echo Wait; until [ -e "$PANEMUX_SESSION" ]; do sleep 0.05; done; stty -echo; read -r; stty echo; echo; }
`;

/** Types into bash, vim and three prompts for a password. Returns the last screen, and what was guessed in each. */
async function work(typist, name) {
  const { app } = typist;
  const { server } = app;
  const secret = () => typist.text(6, SECRET_LETTERS);

  await typist.typeAndSee("echo");
  await typist.type(` ${typist.words()}←←${typist.text(4)}\n`);
  await app.prompt();
  await app.run("edit");
  await expect(app.screen).toContainText("[New");
  const bash = await typist.drawn();

  await typist.type("i");
  await expect(app.screen).toContainText("INSERT");
  await typist.typeAndSee("hello");
  await typist.type(` ${typist.words()}\x1b0llD$A${typist.text(3)}\x1bZZ`);
  await app.prompt();
  const vim = await typist.drawn();

  await typist.type("quiet\n");
  await expect(app.screen).toContainText("Key:");
  await typist.type(`${secret()}\n`);
  await expect(app.screen).toContainText("got 6.");
  await app.prompt();
  await app.run("stars; late");
  await expect(app.screen).toContainText("Stars:");
  await typist.type(`**${secret()}\n`);
  // Typed ahead, so the kernel echoes it. Then echo goes off, with nothing on the screen to say so.
  await expect(app.screen).toContainText("********Wait");
  await typist.typeAndSee("ahead");
  const { id } = await server.info(name);
  server.write(id, "");
  await expect.poll(async () => (await server.json("capture", id)).password_prompt).toBe(true);
  await typist.type(`${secret()}\n`);
  await app.prompt();
  const prompts = await typist.drawn();

  await expect(app.pane.locator(".predicted-echo")).toHaveCount(0);
  const screen = (await app.lines.allTextContents()).map((line) => line.trimEnd());
  return { screen, bash, vim, prompts };
}

for (const seed of [1, 2, 3, 4, 5, 6]) {
  const title = `guesses change nothing on the screen, and show no password (seed ${seed})`;
  test(seed === 1 ? title : `${title} @slow`, async ({ app, other, page, server, relay }) => {
    relay.lag = LAG;
    server.write(".bash_profile", server.read(".bash_profile") + PROGRAMS);
    await other.page.setViewportSize(page.viewportSize());
    const typists = [app, other].map((each) => new Typist(each, seed));
    await Promise.all(typists.map(async (each, i) => each.open(await server.session(`s${i}`), relay.url)));
    await other.command("settings");
    await other.page.getByRole("checkbox", { name: "Predictive echo" }).uncheck();
    await other.page.keyboard.press("Escape");
    await expect(other.pane.locator("textarea")).toBeFocused();

    const [on, off] = await Promise.all(typists.map((each, i) => work(each, `s${i}`)));
    expect(on.screen).toEqual(off.screen);
    expect([...off.bash, ...off.vim, ...off.prompts]).toEqual([]);
    expect(on.bash.join("")).not.toBe("");
    expect(on.vim.join("")).not.toBe("");
    expect(on.vim.join("")).not.toMatch(COMMAND_KEYS);
    expect(on.prompts.join("")).not.toMatch(new RegExp(`[*${SECRET_LETTERS}]`));
  });
}

test("keys ahead of a password's prompt are not guessed at after a message, even on a full screen", async ({
  app,
  server,
  relay,
}) => {
  relay.lag = LAG;
  const script = "printf '$ '; read -r; printf '\\e[?1049hConnecting... '; read -r";
  const typist = new Typist(app);
  await typist.open(await server.session("one", "--", "bash", "-c", script), relay.url);
  await typist.typeAndSee("go");
  const size = await server.info("one");
  expect(await guessFor(app, "x", size)).toMatchObject({ text: "x" });
  await typist.type("\n");
  await expect(app.screen).toContainText("Connecting");
  await typist.typeAndSee("sec");
  expect(await guessFor(app, "r", size)).toBe(null);
});

/** Types a key, and says where its guess is drawn in that same task, in cells from the terminal's corner. */
function guessFor(app, key, { cols, rows }) {
  return app.pane.locator(".xterm-screen").evaluate(
    (screen, { key, cols, rows }) => {
      const event = new InputEvent("input", { data: key, inputType: "insertText" });
      screen.querySelector("textarea").dispatchEvent(event);
      const guess = screen.querySelector(".predicted-echo");
      if (!guess) return null;
      const [all, own] = [screen, guess].map((element) => element.getBoundingClientRect());
      const across = (pixels) => Math.round((10 * pixels * cols) / all.width) / 10;
      const y = Math.round(((own.y - all.y) * rows) / all.height);
      return { text: guess.textContent, x: across(own.x - all.x), y, width: across(own.width) };
    },
    { key, cols, rows },
  );
}

test("a guess is drawn at once in its cells, where the slow link is a host's @slow", async ({ app, fleet }) => {
  const host = await fleet.add("far");
  host.link.lag = LAG;
  await host.comeBack();
  await host.session("one");
  await expect.poll(async () => (await app.server.json("list")).map(({ offline }) => !offline)).toEqual([true]);
  const typist = new Typist(app);
  await typist.open("far/one");
  await typist.typeAndSee("echo");
  expect(await guessFor(app, "世", await host.info("one"))).toEqual({ text: "世", x: 6, y: 0, width: 2 });
  await expect(app.screen).toHaveText("$ echo世");
  await expect(app.pane.locator(".predicted-echo")).toHaveCount(0);
});

for (const shell of [["zsh", "-f"], ["fish"]]) {
  test.describe(() => {
    test.use(phone);

    test(`${shell[0]} on a phone is guessed at, and a guess goes with its link @slow`, async ({
      app,
      server,
      relay,
    }) => {
      relay.lag = LAG;
      server.write(".config/fish/config.fish", "set fish_greeting; function fish_prompt; printf '$ '; end");
      const id = await server.session("one", "--", "env", "PS1=$ ", ...shell);
      const typist = new Typist(app);
      await typist.open(id, relay.url);
      await typist.typeAndSee("echo first");
      const size = await server.info(id);
      expect(await guessFor(app, "x", size)).toMatchObject({ text: "x", x: 12, width: 1 });
      relay.down = true;
      relay.cut();
      await expect(app.pane).toHaveAttribute("data-state", "waiting");
      expect(await guessFor(app, "y", size)).toBe(null);
    });
  });
}

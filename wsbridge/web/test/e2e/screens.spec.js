// Every screen, at both sizes and in both themes. With SCREENS set to a directory, their pictures are saved there.

import { join } from "node:path";
import axe from "axe-core";
import { expect, phone, test } from "./fixtures.js";

const FINGER = 44;

/** Runs in the page: the controls that a finger could miss. A checkbox's target is its label. */
function smallTargets(least) {
  const controls = (document.querySelector("dialog") ?? document).querySelectorAll(
    "button, a, input, textarea, [role=option]",
  );
  return [...controls]
    .filter((control) => control.checkVisibility() && !control.closest(".xterm"))
    .filter((control) => {
      const { width, height } = (control.closest("label") ?? control).getBoundingClientRect();
      return Math.min(width, height) < least - 0.5;
    })
    .map((control) => control.ariaLabel ?? control.textContent);
}

/** Runs in the page. The colours inside a terminal are the program's. */
async function seriousViolations() {
  const { violations } = await window.axe.run({ exclude: [".xterm-rows"] }, { resultTypes: ["violations"] });
  return violations
    .filter(({ impact }) => impact === "serious" || impact === "critical")
    .flatMap(({ id, nodes }) => nodes.map(({ target, failureSummary }) => `${id} at ${target}: ${failureSummary}`));
}

for (const [device, options] of Object.entries({ desktop: {}, phone })) {
  test.describe(device, () => {
    test.use(options);

    test("every screen passes axe-core, and suits its pointer @slow", async ({
      app,
      page,
      other,
      server,
      relay,
      fleet,
    }) => {
      test.slow();
      const faults = [];
      async function check(screen, ready) {
        await ready.first().waitFor();
        for (const colorScheme of ["light", "dark"]) {
          await page.emulateMedia({ colorScheme });
          await expect(page.locator("html")).toHaveCSS("color-scheme", colorScheme);
          const found = await page.evaluate(seriousViolations);
          if (device === "phone") found.push(...(await page.evaluate(smallTargets, FINGER)));
          faults.push(...found.map((fault) => `${screen}, ${colorScheme}: ${fault}`));
          const { SCREENS } = process.env;
          if (SCREENS) await page.screenshot({ path: join(SCREENS, `${device}-${screen}-${colorScheme}.png`) });
        }
      }
      async function checkDialog(command, ready = app.dialog) {
        await app.command(command);
        await check(command.replaceAll(" ", "-"), ready);
        await page.keyboard.press("Escape");
      }

      await page.addInitScript(axe.source);
      await page.goto(relay.url);
      await check("login", app.button("Log in"));

      server.write("src/main.go", "package main\n");
      await server.session("done", "--", "sh", "-c", "echo failed; exit 1");
      await server.cli("share", "done");
      await app.open(await server.session("build", "--record"), relay.url);
      await app.run("seq 90; ls --color -a");
      await checkDialog("sessions that need", app.dialog.getByText("failed", { exact: true }));
      // While the window lacks the focus, the chosen row keeps its mark.
      await page.evaluate(() => void Object.assign(document, { hasFocus: () => false }));
      if (device === "desktop") await app.command("done", "Shift+Enter");
      else await app.command("done");
      await check("exited", app.button("Restart"));
      await page.evaluate(() => delete document.hasFocus);
      await checkDialog("restart");
      await app.command("build");
      await app.command("find");
      await page.keyboard.type("12");
      await check("find", app.button("Back to live"));
      await page.keyboard.press("Escape");
      await app.shortcut("Home");
      await check("log", app.button("Previous command"));
      await app.button("Back to live").click();
      await checkDialog("list commands", app.dialog.getByRole("option"));
      await app.shortcut("G");
      await page.keyboard.type("fail");
      await check("search", app.dialog.getByRole("option"));
      await page.keyboard.press("Escape");

      await app.command("share");
      await app.button("Watch and type").click();
      await app.button("Create link").click();
      const link = app.dialog.getByRole("textbox", { name: "Link" });
      await check("share", link);
      await other.page.goto(await link.inputValue());
      await page.keyboard.press("Escape");
      await checkDialog("who is", app.button("Revoke link"));
      await checkDialog("replay", app.button("Download recording"));
      for (const command of ["ssh command", "rename", "close session", "view as text", "settings"]) {
        await checkDialog(command);
      }
      await app.shortcut("K");
      await check("switcher", app.dialog);
      await page.keyboard.press("Escape");
      await app.button("More actions", device === "phone" ? page : app.pane).click();
      await check("menu", app.dialog);
      await page.keyboard.press("Escape");
      await app.shortcut("E");
      await check("files", app.button("src"));
      await app.button("Close files").click();
      if (device === "phone") {
        await app.button("Sessions").tap();
        await check("drawer", app.dialog);
        await page.keyboard.press("Escape");
      }

      await other.run("echo guest");
      await check("borrowed", app.button("Actual size").or(app.pane.getByText("Type to take it")));
      relay.down = true;
      relay.cut();
      await app.banner.waitFor();
      await page.keyboard.type("make test");
      if (device === "phone") await app.button("Compose").tap();
      await check("outage", app.button("Discard"));
      relay.down = false;
      await server.cli("close", "build", "done");
      await check("empty", page.getByText("There are no sessions"));
      await app.command("done archived");
      await check("archived", app.reader.getByText("failed"));

      const gpu = await fleet.add("gpu1");
      await gpu.session("train");
      await app.open("gpu1/train", relay.url);
      await checkDialog("open a port");
      gpu.goAway();
      await check("host-away", app.pane.getByText("offline since"));
      await checkDialog("new session on a host");
      if (device === "phone") {
        await app.button("Sessions").tap();
        await check("hosts", app.group("gpu1"));
      }

      await page.goto((await server.json("share", await server.session("lent"))).url);
      await check("guest", app.screen.getByText("$"));
      await server.cli("close", "lent");
      await check("ended", page.getByText("The shared session has ended"));
      expect(faults).toEqual([]);
    });
  });
}

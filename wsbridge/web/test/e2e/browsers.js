// The browsers that the tests drive: the system's own, kept off the network.

import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";

/** A name for this machine that browsers do not trust as they do localhost. */
export const PLAIN_HOST = "panemux.test";

function find(variable, names) {
  const directories = process.env.PATH.split(delimiter);
  const paths = names.flatMap((name) => directories.map((directory) => join(directory, name)));
  const found = process.env[variable] || paths.find(existsSync);
  if (!found) throw new Error(`${names[0]} is not on PATH. Install it, or set ${variable} to its path.`);
  return found;
}

const DISABLED_FEATURES = [
  // Each new window would load these pages of the browser's own, which takes a third of a short test's time.
  ...["WebUIOmniboxPopup", "WebUIOmniboxAimPopup", "SpareRendererForSitePerProcess"],
  // This list replaces Playwright's, so it repeats those that use the network or disturb automation.
  ...["DialMediaRouteProvider", "MediaRouter", "NetworkTimeServiceQuerying", "OptimizationHints", "Translate"],
  ...["AimEnabled", "AvoidUnnecessaryBeforeUnloadCheckSync", "DestroyProfileOnBrowserClose", "HttpsUpgrades"],
  ...["GlobalMediaControls", "LensOverlay", "PaintHolding"],
];

export const chromiumOptions = (...flags) => ({
  executablePath: find("CHROMIUM", ["chromium", "chromium-browser", "google-chrome"]),
  args: [
    "--disable-gpu",
    "--enable-unsafe-swiftshader", // WebGL without a GPU
    "--disable-quic",
    `--disable-features=${DISABLED_FEATURES}`,
    `--host-resolver-rules=MAP ${PLAIN_HOST} 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1`,
    ...flags,
  ],
});

/** A stock Firefox, by WebDriver BiDi. Playwright 1.65 needs a command that Firefox ESR 153 lacks. */
export const firefoxOptions = () => ({
  channel: "moz-firefox",
  executablePath: find("FIREFOX", ["firefox-esr", "firefox"]),
  firefoxUserPrefs: { "network.dns.disabled": true, "network.dns.localDomains": PLAIN_HOST },
});

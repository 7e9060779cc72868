import { defineConfig } from "@playwright/test";
import { firefoxOptions } from "../e2e/browsers.js";
import quick from "../playwright.config.js";

export default defineConfig(quick, {
  testDir: "..",
  outputDir: "../../../../test-results",
  projects: [
    { name: "chromium", testMatch: "slow/*.spec.js" },
    {
      name: "firefox",
      testMatch: "*.spec.js",
      grep: /@firefox/,
      use: { browserName: "firefox", channel: "moz-firefox", launchOptions: firefoxOptions() },
    },
  ],
});

import { defineConfig } from "@playwright/test";
import { chromiumOptions } from "./e2e/browsers.js";

export default defineConfig({
  testDir: "e2e",
  outputDir: "../../../test-results",
  fullyParallel: true,
  forbidOnly: true,
  workers: 2,
  reporter: "list",
  // These only bound a failure; nothing waits for them to pass.
  timeout: 120_000,
  expect: { timeout: 30_000 },
  use: { launchOptions: chromiumOptions(), viewport: { width: 1100, height: 640 }, screenshot: "only-on-failure" },
});

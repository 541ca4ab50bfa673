import { defineConfig } from "@playwright/test";
import { chromiumOptions } from "./scripts/chromium.mjs";

/** `npm test` has about a minute for the browser, so only `.ci/run` runs these. */
const longWalks = "{every-page,first-week,allowlist,queue,incident,history,sandbox,variables}.spec.ts";

export default defineConfig({
  testDir: "tests/browser",
  projects: [
    { name: "browser", testMatch: "*.spec.ts", testIgnore: longWalks },
    { name: "extended", testMatch: longWalks },
  ],
  workers: 2,
  timeout: 480_000,
  expect: { timeout: 60_000 },
  reporter: "list",
  forbidOnly: Boolean(process.env.CI),
  use: { launchOptions: chromiumOptions(), actionTimeout: 60_000, screenshot: "only-on-failure" },
});

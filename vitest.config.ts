import { defineConfig } from "vitest/config";

// Generous: a slow machine must not fail a test, and speed is measured in bench/.
const timeouts = { testTimeout: 120_000, hookTimeout: 120_000 };

export default defineConfig({
  test: {
    isolate: false,
    maxWorkers: 2,
    projects: [
      {
        test: {
          name: "unit",
          include: ["{packages/*,apps/agent-reporter,apps/web}/src/**/*.test.ts"],
          isolate: false,
          ...timeouts,
        },
      },
      { test: { name: "api", include: ["apps/api/src/**/*.test.ts"], isolate: false, ...timeouts } },
      {
        test: {
          name: "system",
          include: ["tests/**/*.test.ts"],
          exclude: ["**/node_modules/**", "tests/extended/**"],
          ...timeouts,
        },
      },
      { test: { name: "extended", include: ["tests/extended/**/*.test.ts"], ...timeouts } },
    ],
  },
});

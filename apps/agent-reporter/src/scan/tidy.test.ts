import { type AccountReport, limits } from "@ambit/schema";
import { expect, it } from "vitest";
import { tidyReport } from "./tidy.ts";

function account(name: string, hooks: number): AccountReport {
  const hook = { event: "Stop", command: "x".repeat(16_000), path: "a", scope: "user" } as const;
  const empty = { sources: [], clients: [], servers: [], skills: [], findings: [] };
  return { name, partial: false, ...empty, hooks: Array.from({ length: hooks }, () => hook) };
}

it("shrinks only the account that makes a report too large", () => {
  const report = tidyReport({
    format: 1,
    platform: "linux",
    accounts: [account("account-b", 2), account("account-a", 1100)],
  });
  expect(JSON.stringify(report).length).toBeLessThan(limits.reportBytes);
  expect(report.accounts.map(({ name, partial, hooks }) => [name, partial, hooks.length])).toEqual([
    ["account-a", true, 550],
    ["account-b", false, 2],
  ]);
});

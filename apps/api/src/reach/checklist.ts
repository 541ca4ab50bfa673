import { assessReadiness, type CheckResult } from "@ambit/policy/readiness";
import type { AccountReport } from "@ambit/schema";
import type { AccountUsage } from "../usage/matching.ts";

/** It is counted when a report arrives, so "patched" goes by the advisories that the reporter carries. */
export function checklistOf(account: AccountReport, usage: AccountUsage): CheckResult[] {
  return assessReadiness(
    { ...account, findings: [...account.findings, ...usage.findings] },
    { hasUsage: usage.isMeasured },
  );
}

import type { AccountReport, Finding, FindingCode } from "@ambit/schema";
import { groupBy } from "../../platform/group-by.ts";
import type { Identified } from "./identified.ts";
import type { Cause } from "./ids.ts";
import type { AccountUsage } from "./usage.ts";

/** The service knows more about these than any device does, so a report's own are left aside. */
const serviceCodes = new Set<FindingCode>([
  "known-vulnerability",
  "unknown-version",
  "known-bad-skill",
  "digest-drift",
  "denied-server-relaunched",
  "tool-changed",
  "suspicious-tool",
  "unused-server",
  "unlisted-connector",
]);

const MOST_SERVERS_PER_NAME = 16;

interface CausedFinding {
  finding: Finding;
  cause: Cause;
}

/** The account's reported findings and those from its usage, each with the cause that groups it across the fleet. */
export function reportedFindings(
  account: AccountReport,
  servers: Identified[],
  usage: AccountUsage,
): CausedFinding[] {
  const findings = [...account.findings.filter(({ code }) => !serviceCodes.has(code)), ...usage.findings];
  // Several projects can use one name in one file. The finding then goes to each of the servers behind that name.
  const places = groupBy(servers, ({ installation }) => `${installation.path}\0${installation.name}`);
  const keysByPlace = new Map(
    [...places].map(([place, list]) => [place, new Set(list.map(({ identity }) => identity.key))]),
  );
  return findings.flatMap((finding): CausedFinding[] => {
    const { code, severity, subject, client, server, path } = finding;
    const serverKeys = server === undefined ? undefined : keysByPlace.get(`${path}\0${server}`);
    if (!serverKeys || serverKeys.size > MOST_SERVERS_PER_NAME)
      return [{ finding, cause: { code, severity, client, subject } }];
    return [...serverKeys].map((serverKey) => ({ finding, cause: { code, severity, serverKey, subject } }));
  });
}

import { formatLaunch, identifyServer, type PlacedLaunch } from "@ambit/launch/identity";
import { familyOf } from "@ambit/policy/release";
import { BLOCKING_FINDINGS, lookUpKeysOfLaunch } from "@ambit/policy/server-rules";
import type { AccountReport, Finding, Installation, Platform, Skill } from "@ambit/schema";
import { canonicalJson } from "@ambit/text/formats";
import { contentId } from "../../platform/database/content-id.ts";
import { groupBy } from "../../platform/group-by.ts";
import type { Identified } from "./identified.ts";
import { clientsLoading, identifyInstallation, packageKeyOf } from "./identified.ts";
import type { Cause } from "./ids.ts";
import { causeId, launchId, placeId, skillId } from "./ids.ts";
import type { Overlap } from "./overlaps.ts";
import { findOverlaps, isAtStake } from "./overlaps.ts";
import { reportedFindings } from "./reported-findings.ts";
import { entries, findings, launches, servers, skills } from "./tables.ts";
import { traitsOf } from "./traits.ts";
import { compareUsage } from "./usage.ts";

/** One account, as a report or an upload of usage leaves it. */
export interface AccountState {
  report: AccountReport;
  usedNames: string[] | null;
}

export interface AccountRows {
  servers: (typeof servers.$inferInsert)[];
  launches: (typeof launches.$inferInsert)[];
  entries: (typeof entries.$inferInsert)[];
  findings: (typeof findings.$inferInsert)[];
  skills: (typeof skills.$inferInsert)[];
  installations: { serverId: string; launchId: string; entryId: string }[];
  occurrences: { findingId: string; placeId: string }[];
  accountSkills: { skillId: string }[];
  traits: { trait: string }[];
  serverUses: { serverId: string }[];
  totals: { serverCount: number; installationCount: number };
}

function searchTextOf(...parts: (string | undefined)[]): string {
  return parts.filter(Boolean).join("\n").toLowerCase();
}

/** A look-up key as another server's launch has it. A package may have very many of its own, which are then not read. */
export function asOthersKey(lookUpKey: string): string {
  return /^(?:npm|pypi|image):/.test(lookUpKey) ? `other ${lookUpKey}` : lookUpKey;
}

/** What is stored about a launch that a later version of Ambit may work out differently. */
export function readingOf(
  launch: PlacedLaunch,
): Pick<typeof launches.$inferSelect, "lookUpKeys" | "familyId"> {
  const family = familyOf(launch);
  const [keys, own] = [lookUpKeysOfLaunch(launch), identifyServer(launch).key];
  return {
    lookUpKeys: [...new Set([...keys, ...keys.filter((key) => key !== own).map(asOthersKey)])],
    familyId: family === undefined ? null : contentId(family),
  };
}

function launchRow({ launch, identity }: Identified): typeof launches.$inferInsert {
  return {
    id: launchId(launch),
    serverId: contentId(identity.key),
    launch,
    searchText: searchTextOf(formatLaunch(launch)),
    version: identity.version,
    pinned: identity.pinned,
    packageKey: packageKeyOf(identity),
    ...readingOf(launch),
  };
}

function entryRow(
  installation: Installation,
  platform: Platform,
  overlap: Overlap | undefined,
  blocking: Finding[] | undefined,
): typeof entries.$inferInsert {
  const { command, url, guarded, path, project: _project, ...shared } = installation;
  const entry = {
    platform,
    guard: guarded && { command, url },
    overlap,
    path: ["plugin", "managed"].includes(shared.scope) ? path : undefined,
    findings: blocking?.map(({ code, subject }) => ({ code, subject })),
    ...shared,
  };
  return {
    id: contentId(canonicalJson(entry)),
    entry,
    clients: clientsLoading(entry),
    searchText: searchTextOf(entry.name, entry.digest),
  };
}

function skillRow({ path: _path, scope: _scope, ...skill }: Skill): typeof skills.$inferInsert {
  return {
    id: contentId(canonicalJson(skill)),
    versionId: skillId(skill),
    skill,
    searchText: searchTextOf(skill.name, ...skill.hosts),
  };
}

function findingRow(cause: Cause): typeof findings.$inferInsert {
  const { code, severity, serverKey, client, subject } = cause;
  return { id: causeId(cause), code, severity, serverId: serverKey && contentId(serverKey), client, subject };
}

/** An account's report as rows of the fleet's tables. */
export function rowsOfAccount({ report, usedNames }: AccountState, platform: Platform): AccountRows {
  const identified = report.servers.map(identifyInstallation);
  const overlaps = findOverlaps(report.servers);
  const usage = compareUsage(identified, usedNames);
  const found = reportedFindings(report, identified, usage).map(({ finding, cause }) => ({
    row: findingRow(cause),
    placeId: placeId(finding),
  }));
  const blocking = groupBy(
    report.findings.filter(({ code }) => BLOCKING_FINDINGS.includes(code)),
    ({ path, server }) => `${path}\0${server}`,
  );
  const all = identified.map((server) => ({
    launch: launchRow(server),
    entry: entryRow(
      server.installation,
      platform,
      overlaps.get(server.installation),
      blocking.get(`${server.installation.path}\0${server.installation.name}`),
    ),
  }));
  // One entry can stand in many projects' files.
  const distinct = [...new Map(all.map((each) => [each.launch.id + each.entry.id, each])).values()];
  const kinds = new Map(identified.map(({ identity }) => [identity.key, identity.kind]));
  const skillRows = report.skills.map(skillRow);
  const atStake = distinct.filter(({ entry }) => isAtStake(entry.entry));

  return {
    servers: [...kinds].map(([key, kind]) => ({ id: contentId(key), key, kind })),
    launches: distinct.map(({ launch }) => launch),
    entries: distinct.map(({ entry }) => entry),
    findings: found.map(({ row }) => row),
    skills: skillRows,
    installations: distinct.map(({ launch, entry }) => ({
      serverId: launch.serverId,
      launchId: launch.id,
      entryId: entry.id,
    })),
    occurrences: found.map(({ row, placeId }) => ({ findingId: row.id, placeId })),
    accountSkills: skillRows.map(({ id }) => ({ skillId: id })),
    traits: traitsOf(report, usage).map((trait) => ({ trait })),
    serverUses: [...usage.usedServerKeys].map((key) => ({ serverId: contentId(key) })),
    totals: {
      serverCount: kinds.size,
      installationCount: atStake.flatMap(({ entry }) => entry.clients).length,
    },
  };
}

/** What an account has once it has gone. */
export const NO_ROWS: AccountRows = {
  servers: [],
  launches: [],
  entries: [],
  findings: [],
  skills: [],
  installations: [],
  occurrences: [],
  accountSkills: [],
  traits: [],
  serverUses: [],
  totals: { serverCount: 0, installationCount: 0 },
};

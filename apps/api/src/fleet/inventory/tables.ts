// What the fleet has and had. Servers, launches, entries, findings and skills are each stored once, under an id that
// follows from their content. The other tables say which account has them.

import type { PlacedLaunch } from "@ambit/launch/identity";
import type {
  AccountReport,
  ClientId,
  Finding,
  FindingCode,
  Installation,
  Launch,
  Platform,
  ServerKind,
  Severity,
  Skill,
} from "@ambit/schema";
import { sql } from "drizzle-orm";
import {
  bigint,
  boolean,
  date,
  index,
  integer,
  json,
  jsonb,
  pgTable,
  primaryKey,
  text,
  unique,
  uuid,
} from "drizzle-orm/pg-core";
import { contentIdColumn } from "../../platform/database/content-id.ts";
import { moment } from "../../platform/database/database.ts";
import { devices } from "../devices/tables.ts";
import type { Overlap } from "./overlaps.ts";

export const accounts = pgTable(
  "accounts",
  {
    id: integer().primaryKey().generatedByDefaultAsIdentity(),
    deviceId: uuid()
      .notNull()
      .references(() => devices.id, { onDelete: "cascade" }),
    name: text().notNull(),
    /** Equal for the accounts of one person. Every count of people is of distinct values of this. */
    personId: integer().notNull().generatedByDefaultAsIdentity(),
    /** Its device's group. Null while the device is revoked or retired, and once the account has gone. */
    countedIn: text(),
    /** When a report no longer listed it. It is kept for its history. */
    endedAt: moment(),
    serverCount: integer().notNull(),
    /** The installations that a release can affect, once for each client that loads them. */
    installationCount: integer().notNull(),
    /** Servers that were called lately. Null where usage is not collected. */
    usedNames: jsonb().$type<string[]>(),
    /** Redacted, and with whatever an incomplete scan could not confirm carried over. */
    report: json().$type<AccountReport>().notNull(),
    /** Of the report and the used names. Null while the account's rows have yet to be made from them. */
    hash: text(),
  },
  (table) => [
    unique().on(table.deviceId, table.name),
    index("accounts_counted_index").on(table.id, table.countedIn, table.personId),
    index().on(table.personId),
    index().on(table.countedIn, table.id),
    index("accounts_unwritten_index").on(table.id).where(sql`hash is null`),
  ],
);

export const servers = pgTable("servers", {
  id: contentIdColumn().primaryKey(),
  key: text().notNull(),
  kind: text().$type<ServerKind>().notNull(),
  firstSeenAt: moment().notNull().defaultNow(),
});

/** What really runs: through the guard, the launch that the guard starts. */
export const launches = pgTable(
  "launches",
  {
    id: contentIdColumn().primaryKey(),
    serverId: contentIdColumn()
      .notNull()
      .references(() => servers.id),
    /** With its project, where that decides which server it is. */
    launch: jsonb().$type<PlacedLaunch>().notNull(),
    /** As one line in lower case, for search. */
    searchText: text().notNull(),
    version: text(),
    pinned: boolean().notNull(),
    /** The key of the npm or PyPI package that it runs: the server's own, or that of a bridge to its URL. */
    packageKey: text(),
    /** By which the launches that a rule might match are found. */
    lookUpKeys: text().array().notNull(),
    /** Equal for launches that differ only in paths of people's own. */
    familyId: contentIdColumn(),
  },
  (table) => [
    index().on(table.serverId),
    index().on(table.packageKey),
    index("launches_family_index").on(table.id, table.familyId).where(sql`family_id is not null`),
    index().using("gin", table.lookUpKeys).with({ gin_pending_list_limit: 256 }),
  ],
);

/** How an installation is configured, without its launch and without the file that it is written in. */
export interface Entry extends Omit<Installation, "command" | "url" | "guarded" | "path" | "project"> {
  platform: Platform;
  /** What the client itself starts, when that is the guard. */
  guard?: Launch;
  overlap?: Overlap;
  /** Only of a plugin's or a managed file, which is the same for everyone and which policy may go by. */
  path?: string;
  /** Those that keep a server rule from covering it. */
  findings?: Pick<Finding, "code" | "subject">[];
}

/** Far fewer than installations, which this keeps narrow enough to be counted from an index. */
export const entries = pgTable(
  "entries",
  {
    id: contentIdColumn().primaryKey(),
    entry: jsonb().$type<Entry>().notNull(),
    /** Every client that loads it. */
    clients: text().array().$type<ClientId[]>().notNull(),
    /** Its name and digest in lower case, for search. */
    searchText: text().notNull(),
  },
  () => [index("entries_digest_index").on(sql`(entry ->> 'digest')`)],
);

/** Any change to a launch or an entry ends one row and begins another. */
export const installations = pgTable(
  "installations",
  {
    accountId: integer()
      .notNull()
      .references(() => accounts.id, { onDelete: "cascade" }),
    serverId: contentIdColumn()
      .notNull()
      .references(() => servers.id),
    launchId: contentIdColumn()
      .notNull()
      .references(() => launches.id),
    entryId: contentIdColumn()
      .notNull()
      .references(() => entries.id),
    firstSeenAt: moment().notNull(),
    endedAt: moment(),
  },
  (table) => [
    primaryKey({
      name: "installations_pk",
      columns: [table.accountId, table.launchId, table.entryId, table.firstSeenAt],
    }),
    // These two tell who has a server or a launch without the table.
    index("installations_server_index").on(table.serverId, table.accountId, table.entryId, table.endedAt),
    index("installations_launch_index").on(table.launchId, table.entryId, table.accountId, table.endedAt),
    index().on(table.entryId, table.serverId),
    index().on(table.endedAt).where(sql`ended_at is not null`),
  ],
);

/** One cause, on whichever accounts it occurs. */
export const findings = pgTable(
  "findings",
  {
    id: contentIdColumn().primaryKey(),
    code: text().$type<FindingCode>().notNull(),
    severity: text().$type<Severity>().notNull(),
    serverId: contentIdColumn().references(() => servers.id),
    client: text().$type<ClientId>(),
    subject: text(),
    /** The service worked it out from rules, advisories or alerts, and no device reported it. The next five are then set. */
    isAssessed: boolean().notNull().default(false),
    evidence: text(),
    fix: text(),
    /** The package that the finding is about, when that is not the server: a bridge, or another in the launch. */
    bridge: text(),
    /** The advisories that describe this flaw or, for an unknown version, that may apply. */
    advisoryIds: text().array().notNull().default([]),
    isMalicious: boolean().notNull().default(false),
    firstSeenAt: moment().notNull().defaultNow(),
    /** When it closed, if that was before its occurrences were recorded. */
    closedAt: moment(),
  },
  (table) => [
    index().on(table.serverId, table.code),
    index().on(table.code),
    index().using("gin", table.advisoryIds).where(sql`is_assessed`),
  ],
);

export const occurrences = pgTable(
  "occurrences",
  {
    accountId: integer()
      .notNull()
      .references(() => accounts.id, { onDelete: "cascade" }),
    findingId: contentIdColumn()
      .notNull()
      .references(() => findings.id),
    /** Tells one account's occurrences apart, where each must be accepted by itself. */
    placeId: contentIdColumn().notNull(),
    firstSeenAt: moment().notNull(),
    endedAt: moment(),
  },
  (table) => [
    primaryKey({
      name: "occurrences_pk",
      columns: [table.accountId, table.findingId, table.placeId, table.firstSeenAt],
    }),
    index("occurrences_finding_index").on(table.findingId, table.endedAt, table.firstSeenAt, table.accountId),
    index().on(table.endedAt).where(sql`ended_at is not null`),
  ],
);

export const skills = pgTable(
  "skills",
  {
    id: contentIdColumn().primaryKey(),
    /** Of its name and digest, which is how people know it. Several rows share one only where reporters read it differently. */
    versionId: contentIdColumn().notNull(),
    skill: jsonb().$type<Omit<Skill, "path" | "scope">>().notNull(),
    /** Its name and hosts in lower case, for search. */
    searchText: text().notNull(),
    firstSeenAt: moment().notNull().defaultNow(),
  },
  (table) => [
    index().on(table.versionId),
    index("skills_name_index").on(sql`lower(skill ->> 'name')`),
    index("skills_digest_index").on(sql`(skill ->> 'digest')`),
  ],
);

export const accountSkills = pgTable(
  "account_skills",
  {
    accountId: integer()
      .notNull()
      .references(() => accounts.id, { onDelete: "cascade" }),
    skillId: contentIdColumn()
      .notNull()
      .references(() => skills.id),
  },
  (table) => [
    primaryKey({ columns: [table.accountId, table.skillId] }),
    index().on(table.skillId, table.accountId),
  ],
);

/** An account's clients, gates and points of the checklist, as `traits.ts` writes them. */
export const traits = pgTable(
  "traits",
  {
    accountId: integer()
      .notNull()
      .references(() => accounts.id, { onDelete: "cascade" }),
    trait: text().notNull(),
  },
  (table) => [
    primaryKey({ columns: [table.accountId, table.trait] }),
    index().on(table.trait, table.accountId),
  ],
);

/** The servers that an account has and has called lately. */
export const serverUses = pgTable(
  "server_uses",
  {
    accountId: integer()
      .notNull()
      .references(() => accounts.id, { onDelete: "cascade" }),
    serverId: contentIdColumn()
      .notNull()
      .references(() => servers.id),
  },
  (table) => [primaryKey({ columns: [table.accountId, table.serverId] }), index().on(table.serverId)],
);

/** Each device's last upload. */
export const toolUsage = pgTable(
  "tool_usage",
  {
    deviceId: uuid()
      .notNull()
      .references(() => devices.id, { onDelete: "cascade" }),
    account: text().notNull(),
    server: text().notNull(),
    /** Null for a server that none of the account's files lists. */
    serverId: text(),
    tool: text().notNull(),
    calls: integer().notNull(),
    lastUsedOn: date().notNull(),
  },
  (table) => [index().on(table.deviceId), index().on(table.serverId)],
);

/** Ids of what must be looked at again. */
export interface Changed {
  /** Their assessed findings are worked out again, and they are counted as they now are. */
  accounts?: number[];
  /** The same, for everyone who has these servers. */
  serversToAssess?: string[];
  /** Their status may have changed. Like the next four, they are erased if nothing needs them any more. */
  findings?: string[];
  servers?: string[];
  launches?: string[];
  entries?: string[];
  skills?: string[];
  /** As after an upgrade: all findings are worked out again, and every count is rebuilt. */
  everything?: true;
}

/** What has changed since it was last counted. Writers only add rows, so that none waits for another. */
export const changes = pgTable("changes", {
  id: bigint({ mode: "number" }).primaryKey().generatedAlwaysAsIdentity(),
  changed: jsonb().$type<Changed>().notNull(),
  /** A person made it, and expects to see it on their next page. */
  isDecision: boolean().notNull(),
});

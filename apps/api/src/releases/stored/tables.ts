import type { ClientId, GroupSettings, Platform, Release, ReleaseKind } from "@ambit/schema";
import { boolean, customType, integer, jsonb, pgTable, primaryKey, text, uuid } from "drizzle-orm/pg-core";
import { moment } from "../../platform/database/database.ts";

const bytea = customType<{ data: Uint8Array }>({ dataType: () => "bytea" });

/** Every released text, gzipped and stored once under its digest. */
export const releaseTexts = pgTable("release_texts", {
  digest: text().primaryKey(),
  gzipped: bytea().notNull(),
});

export interface FileEntry {
  client: ClientId;
  file: string;
  path?: string;
  digest: string;
  bytes: number;
}

/** One platform's output. `guard` and `notes` are digests of JSON texts. */
export interface Output {
  files: FileEntry[];
  guard: string;
  notes: string;
}

/** A compiled group policy, as references to stored texts. */
export interface Build {
  /** The digest of the `GroupPolicy` as JSON. */
  policy: string;
  /** The digest of the part of it that came from the draft, where it has more. */
  draft?: string;
  /** The digest of the same policy with no spellings, where it has some. They are most of its size. */
  withoutSpellings?: string;
  /** The digest of a policy with its denies alone, which most releases and groups share. Absent in a build of 0.1.0. */
  denies?: string;
  outputs: Record<Platform, Output>;
  /** The version of Ambit that compiled it. */
  builtBy: string;
  /** Its policy has an `interim`. */
  isInterim?: true;
}

export const releases = pgTable("releases", {
  number: integer().primaryKey(),
  kind: text().$type<ReleaseKind>().notNull(),
  note: text().notNull(),
  /** The rules that an emergency deny released. */
  emergencyRuleIds: jsonb().$type<string[]>(),
  ruleCounts: jsonb().$type<Release["ruleCounts"]>().notNull(),
  createdBy: text().notNull(),
  approvedBy: text(),
  createdAt: moment().notNull().defaultNow(),
});

/** What a release gave to one group. It outlives the group, as history. */
export const releaseGroups = pgTable(
  "release_groups",
  {
    number: integer()
      .notNull()
      .references(() => releases.number),
    groupName: text().notNull(),
    previousNumber: integer(),
    build: jsonb().$type<Build>().notNull(),
    /** What most of its devices held before, where that was not the previous release. */
    replacedBuild: jsonb().$type<Build>(),
    settings: jsonb().$type<GroupSettings>().notNull(),
    ruleCount: integer().notNull(),
    hasGuardedServers: boolean().notNull(),
    /** When the first of its rules expires. */
    nextExpiry: moment(),
  },
  (table) => [primaryKey({ columns: [table.groupName, table.number] })],
);

/** What a release was confirmed against, besides the group's previous release. It does not go out if that has changed. */
export interface Assumptions {
  /** The digests of the policies that the group's devices came with, where those matter. */
  kept?: string[];
  /** The draft settings that a promotion overwrites, and which of them hold changes that were never released. */
  draft?: { settings: Pick<GroupSettings, "mode" | "hardening">; unpublished: string[] };
}

export interface ProposedGroup extends Assumptions {
  name: string;
  previousNumber: number | null;
  build: Build;
}

/** Releases that wait for a second person. */
export const releaseProposals = pgTable("release_proposals", {
  id: uuid().primaryKey().defaultRandom(),
  kind: text().$type<ReleaseKind>().notNull(),
  note: text().notNull(),
  groups: jsonb().$type<ProposedGroup[]>().notNull(),
  /** A promotion also writes its mode and hardening to the draft. */
  updatesDraftSettings: boolean().notNull(),
  createdBy: text().notNull(),
  /** The person behind the session or token. */
  personId: text().notNull(),
  createdAt: moment().notNull().defaultNow(),
});

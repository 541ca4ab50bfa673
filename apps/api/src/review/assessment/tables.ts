// What the fleet is held against, apart from the rules.
import type { Advisory } from "@ambit/findings/advisories";
import type { FindingCode, FleetAdvisory } from "@ambit/schema";
import { boolean, index, jsonb, pgTable, primaryKey, text, uuid } from "drizzle-orm/pg-core";
import { contentIdColumn } from "../../platform/database/content-id.ts";
import { moment } from "../../platform/database/database.ts";

/** An imported one takes the place of a bundled one with its id. */
export const advisories = pgTable("advisories", {
  id: text().primaryKey(),
  origin: text().$type<FleetAdvisory["origin"]>().notNull(),
  advisory: jsonb().$type<Advisory>().notNull(),
  /** Its ids, packages and summary. */
  searchText: text().notNull(),
});

export const advisoryPackages = pgTable(
  "advisory_packages",
  {
    packageKey: text().notNull(),
    advisoryId: text()
      .notNull()
      .references(() => advisories.id, { onDelete: "cascade" }),
  },
  (table) => [primaryKey({ columns: [table.packageKey, table.advisoryId] }), index().on(table.advisoryId)],
);

/** When each source was last read in full. */
export const advisoryRefreshes = pgTable("advisory_refreshes", {
  source: text().primaryKey(),
  at: moment().notNull(),
});

export const knownBadSkills = pgTable("known_bad_skills", {
  /** Time-ordered. */
  id: uuid().primaryKey(),
  name: text(),
  digest: text(),
  reason: text().notNull(),
  createdBy: text().notNull(),
  createdAt: moment().notNull().defaultNow(),
});

/** Findings about a server that come from no report, such as a tool that a guard saw change. */
export const alerts = pgTable(
  "alerts",
  {
    serverKey: text().notNull(),
    code: text().$type<FindingCode>().notNull(),
    subject: text().notNull(),
    evidence: text().notNull(),
    createdAt: moment().notNull().defaultNow(),
  },
  (table) => [primaryKey({ columns: [table.serverKey, table.code, table.subject] })],
);

/** With no foreign key: a finding that is erased and comes back has the same id, and is still accepted. */
export const acceptances = pgTable("acceptances", {
  findingId: contentIdColumn().primaryKey(),
  reason: text().notNull(),
  expiresAt: moment().notNull(),
  /** For a secret: only occurrences first seen by then are accepted. */
  coversUntil: moment(),
  createdBy: text().notNull(),
  createdAt: moment().notNull().defaultNow(),
});

/** The rules that the stored reviews and findings reflect. Whatever differs from `rules` has yet to be applied. */
export const reviewedRules = pgTable(
  "reviewed_rules",
  {
    id: uuid().primaryKey(),
    updatedAt: moment().notNull(),
    expiresAt: moment(),
    /** Empty once it has expired. */
    lookUpKeys: text().array().notNull(),
    /** An exact deny or a digest, from which findings can follow. */
    raisesFindings: boolean().notNull(),
  },
  (table) => [index().using("gin", table.lookUpKeys).with({ fastupdate: false })],
);

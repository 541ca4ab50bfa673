import { integer, pgTable, text } from "drizzle-orm/pg-core";
import { moment } from "../../platform/database/database.ts";
import { groups } from "../../policy/groups/tables.ts";

/** The installations that a group's release would let load, and would stop, if it were made again. */
export const unlistedCounts = pgTable("unlisted_counts", {
  groupName: text()
    .primaryKey()
    .references(() => groups.name, { onDelete: "cascade" }),
  releaseNumber: integer().notNull(),
  allowed: integer().notNull(),
  denied: integer().notNull(),
  /** When to count them again. */
  dueAt: moment().notNull(),
});

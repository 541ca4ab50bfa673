// Pieces that the counting statements share.

import type { Severity } from "@ambit/schema";
import { severities } from "@ambit/schema";
import { and, eq, type SQL, type SQLWrapper, sql } from "drizzle-orm";
import type { PgColumn } from "drizzle-orm/pg-core";
import { findings, servers } from "../../fleet/inventory/tables.ts";
import { withoutDashes } from "../../platform/database/content-id.ts";
import { isAmong } from "../../platform/database/many-rows.ts";
import { findingCounts, serverCounts } from "./tables.ts";

/** Some ids, or all that there are. */
export type Ids = readonly string[] | "all";

export function isIn(column: PgColumn, ids: Ids): SQL {
  return ids === "all" ? sql`true` : isAmong(column, ids);
}

export function union(...lists: Ids[]): Ids {
  return lists.includes("all") ? "all" : [...new Set(lists.flat().map(withoutDashes))];
}

/** A row for each key in each group, and one for the key in the whole fleet. Select `groupOrFleet` with it. */
export function byGroupAndFleet(key: string): SQL {
  return sql.raw(`group by grouping sets ((${key}, counted_in), (${key}))`);
}

export const groupOrFleet = sql.raw("coalesce(counted_in, '') as group_name");

/** Joins a finding to its counts in a group. */
export function isFindingCountIn(group: string): SQL | undefined {
  return and(eq(findingCounts.findingId, findings.id), eq(findingCounts.groupName, group));
}

/** Joins a server to its counts in a group. */
export function isServerCountIn(group: string): SQL | undefined {
  return and(eq(serverCounts.serverId, servers.id), eq(serverCounts.groupName, group));
}

export function weightOf(severity: Severity): number {
  return severities.length - severities.indexOf(severity);
}

/** Undefined for zero, which stands for no finding. */
export function severityOf(weight: number): Severity | undefined {
  return severities[severities.length - weight];
}

/** `weightOf`, in a query. */
export function weightIn(severity: SQLWrapper): SQL<number> {
  return sql`array_position(${sql.param(severities.toReversed())}::text[], ${severity})`;
}

export const findingWeight = weightIn(findings.severity);

import type { FindingCode, Overview, ServerReview, Severity, TrendPoint } from "@ambit/schema";
import { and, count, eq, sql } from "drizzle-orm";
import { EXPOSED_TRAIT, PERSON_TRAIT } from "../../fleet/inventory/traits.ts";
import type { Database } from "../../platform/database/database.ts";
import { weightOf } from "../../review/counts/sql.ts";
import { findingCounts, serverCounts, WHOLE_FLEET } from "../../review/counts/tables.ts";
import { readTraitCounts } from "../../review/counts/traits.ts";
import { isOpenIn } from "../../review/findings/queries.ts";
import { readinessShare } from "../../review/reach/summaries.ts";

export type FleetFigures = Omit<Overview, "devices" | "trend" | "nextSteps">;

async function countServers(db: Database): Promise<Overview["servers"]> {
  const isOfFleet = eq(serverCounts.groupName, WHOLE_FLEET);
  function having(code: FindingCode): Promise<number> {
    const open = sql`select neighbour_id from ${findingCounts} where ${isOpenIn(WHOLE_FLEET)} and code = ${code}`;
    return db.$count(serverCounts, and(isOfFleet, sql`server_id in (${open})`));
  }
  const rows = await db
    .select({ review: serverCounts.review, size: count() })
    .from(serverCounts)
    .where(isOfFleet)
    .groupBy(serverCounts.review);
  const sizeOf = (review: ServerReview): number => rows.find((row) => row.review === review)?.size ?? 0;
  return {
    total: rows.reduce((total, { size }) => total + size, 0),
    pending: sizeOf("unreviewed") + sizeOf("partial"),
    approved: sizeOf("approved"),
    denied: sizeOf("denied"),
    drift: await having("digest-drift"),
    vulnerable: await having("known-vulnerability"),
  };
}

async function countOpenFindings(db: Database): Promise<Overview["findings"]> {
  const rows = await db
    .select({ weight: findingCounts.weight, size: count() })
    .from(findingCounts)
    .where(isOpenIn(WHOLE_FLEET))
    .groupBy(findingCounts.weight);
  const sizeOf = (severity: Severity): number =>
    rows.find(({ weight }) => weight === weightOf(severity))?.size ?? 0;
  return { critical: sizeOf("critical"), high: sizeOf("high"), medium: sizeOf("medium"), low: sizeOf("low") };
}

export async function readFigures(db: Database): Promise<FleetFigures> {
  const [byTrait, servers, findings] = await Promise.all([
    readTraitCounts(db),
    countServers(db),
    countOpenFindings(db),
  ]);
  return {
    people: byTrait.get(PERSON_TRAIT) ?? 0,
    exposedPeople: byTrait.get(EXPOSED_TRAIT) ?? 0,
    servers,
    findings,
    readiness: readinessShare(byTrait),
  };
}

export function todaysPoint({ servers, findings, ...figures }: FleetFigures): TrendPoint {
  return {
    day: new Date().toISOString().slice(0, 10),
    people: figures.people,
    exposedPeople: figures.exposedPeople,
    pendingServers: servers.pending,
    seriousFindings: findings.critical + findings.high,
    readiness: figures.readiness,
  };
}

import { findingCatalogue, findingTitle } from "@ambit/findings/catalogue";
import { type FleetFinding, findingCodes, type Page, type Parsed } from "@ambit/schema";
import { and, eq, gte, inArray, or, type SQL, sql } from "drizzle-orm";
import { devices } from "../../fleet/devices/tables.ts";
import { holds } from "../../fleet/inventory/search.ts";
import { accounts, findings, occurrences, servers } from "../../fleet/inventory/tables.ts";
import { type Database, idsOf } from "../../platform/database/database.ts";
import { isAmong } from "../../platform/database/many-rows.ts";
import { inOrderOf } from "../../platform/group-by.ts";
import { descending, type Order, readPage } from "../../platform/paging.ts";
import { datesAsText } from "../../platform/time.ts";
import { acceptances } from "../assessment/tables.ts";
import { serverNameOf } from "../counts/announce.ts";
import { isItsAcceptance, namesAdvisory } from "../counts/findings.ts";
import { isFindingCountIn, weightOf } from "../counts/sql.ts";
import { findingCounts, WHOLE_FLEET } from "../counts/tables.ts";

type FindingQuery = Omit<Parsed<"GET /findings", "query">, "status"> & { status?: FleetFinding["status"][] };

const { findingId, groupName, status, people, weight, neighbourId, firstSeenAt } = findingCounts;

const orders: Record<FindingQuery["sort"], Order> = {
  people: descending(people, weight, neighbourId, findingId),
  severity: descending(weight, people, neighbourId, findingId),
  newest: descending(firstSeenAt, findingId),
};

const RECENT_DEVICES = 200;

/**
 * By finding id: the latest check-in of a device that has it, since an unchanged check-in confirms all that the device
 * last reported. If one of the latest devices of all has it, no other need be read; if none has, it is rare.
 */
async function readLastSeen(db: Database, ids: string[], group: string): Promise<Map<string, Date | null>> {
  const isInGroup = group === WHOLE_FLEET ? sql`true` : sql`counted_in = ${group}`;
  const isOpen = sql`finding_id = findings.id and occurrences.ended_at is null`;
  const recent = sql`
    select finding_id, max(last_seen_at) as at from (
      select id, last_seen_at from ${devices} where last_seen_at is not null order by last_seen_at desc limit ${RECENT_DEVICES}
    ) as latest join ${accounts} on device_id = latest.id join ${occurrences} on account_id = accounts.id
    where occurrences.ended_at is null and ${isInGroup} group by 1`;
  const rows = await db
    .select({
      id: findings.id,
      at: sql`coalesce(recent.at, (
        select max(last_seen_at) from ${occurrences} join ${accounts} on accounts.id = account_id
        join ${devices} on devices.id = device_id where ${isOpen} and ${isInGroup}
      ))`.mapWith(devices.lastSeenAt),
    })
    .from(findings)
    .leftJoin(sql`(${recent}) as recent`, sql`recent.finding_id = findings.id`)
    .where(isAmong(findings.id, ids));
  return new Map(rows.map(({ id, at }) => [id, at]));
}

export async function readFindings(
  db: Database,
  ids: string[],
  group = WHOLE_FLEET,
): Promise<FleetFinding[]> {
  if (ids.length === 0) return [];
  const [rows, lastSeen] = await Promise.all([
    db
      .select({ finding: findings, counts: findingCounts, serverKey: servers.key, acceptance: acceptances })
      .from(findings)
      .innerJoin(findingCounts, isFindingCountIn(group))
      .leftJoin(servers, eq(servers.id, findings.serverId))
      .leftJoin(acceptances, isItsAcceptance)
      .where(isAmong(findings.id, ids)),
    readLastSeen(db, ids, group),
  ]);
  return inOrderOf(ids, rows, ({ finding }) => finding.id).map(
    ({ finding, counts, serverKey, acceptance }) => {
      const { why, fix } = findingCatalogue[finding.code];
      const seenAt = counts.closedAt ?? lastSeen.get(finding.id);
      return {
        ...datesAsText(finding),
        title: findingTitle(finding),
        why,
        fix: finding.fix ?? fix,
        server: serverNameOf(serverKey, finding.bridge),
        status: counts.status,
        people: counts.people,
        lastSeenAt: new Date(Math.max(Number(finding.firstSeenAt), Number(seenAt ?? 0))).toISOString(),
        closedAt: counts.closedAt?.toISOString() ?? null,
        newestAt: counts.newestAt?.toISOString() ?? null,
        acceptance: acceptance && {
          reason: acceptance.reason,
          by: acceptance.createdBy,
          at: acceptance.createdAt.toISOString(),
          expiresAt: acceptance.expiresAt.toISOString(),
          uncoveredPeople: counts.uncoveredPeople,
        },
      };
    },
  );
}

function findingHolds(text: string): SQL | undefined {
  const isIn = (words: string): boolean => words.toLowerCase().includes(text.toLowerCase());
  const codes = findingCodes.filter((code) => isIn(code) || isIn(findingTitle({ code })));
  return or(
    isAmong(findings.code, codes),
    isIn(findingTitle({ code: "known-vulnerability", isMalicious: true }))
      ? eq(findings.isMalicious, true)
      : undefined,
    holds(findings.subject, text),
    holds(findings.client, text),
    holds(sql`array_to_string(${findings.advisoryIds}, ' ')`, text),
    sql`${findings.serverId} in (select id from ${servers} where ${holds(servers.key, text)})`,
  );
}

export async function listFindings(db: Database, query: FindingQuery): Promise<Page<FleetFinding>> {
  const { q, code, severity, server, subject, group = WHOLE_FLEET } = query;
  const matching = and(
    eq(groupName, group),
    query.status && inArray(status, query.status),
    code && eq(findingCounts.code, code),
    severity && eq(weight, weightOf(severity)),
    query.atLeast && gte(weight, weightOf(query.atLeast)),
    server === undefined ? undefined : eq(findings.serverId, server),
    subject === undefined
      ? undefined
      : or(
          eq(findings.subject, subject),
          and(eq(findings.code, "known-vulnerability"), namesAdvisory([subject])),
        ),
    q ? findingHolds(q) : undefined,
  );
  const page = await readPage(query, orders[query.sort], matching, (position) =>
    db.select({ id: findingId, position }).from(findingCounts).leftJoin(findings, eq(findings.id, findingId)),
  );
  return { ...page, items: await readFindings(db, idsOf(page.items), group) };
}

/** A condition on `findingCounts`. */
export function isOpenIn(group: string): SQL | undefined {
  return and(eq(groupName, group), eq(status, "open"));
}

import { type Advisory, affectedRange, matchAdvisories, packagesOf } from "@ambit/findings/advisories";
import { splitKey } from "@ambit/launch/identity";
import type { FleetAdvisory, Page, Parsed, RuleInput } from "@ambit/schema";
import { and, desc, eq, gt, isNotNull, isNull, sql } from "drizzle-orm";
import { z } from "zod";
import { findings, servers } from "../../fleet/inventory/tables.ts";
import { containing, type Database, idsOf } from "../../platform/database/database.ts";
import { isAmong } from "../../platform/database/many-rows.ts";
import { groupBy } from "../../platform/group-by.ts";
import { readCursor, toPage } from "../../platform/paging.ts";
import { advisories } from "../assessment/tables.ts";
import { namesAdvisory } from "../counts/findings.ts";
import { type CountedLaunch, commonestLaunchesOf, readLaunches } from "../counts/read-launches.ts";
import { isFindingCountIn, weightIn } from "../counts/sql.ts";
import { advisoryCounts, findingCounts, launchCounts, WHOLE_FLEET } from "../counts/tables.ts";
import { packageKeysOf } from "./store.ts";

/** Of each server, commonest first. */
const MOST_LAUNCHES = 200;
const REASON_LENGTH = 500;

type ListedAdvisory = Omit<FleetAdvisory, "affected">;

/** It can depend on the version in a launcher's cache. */
function isAffected({ launch, entries }: CountedLaunch, records: Advisory[]): boolean {
  return [...new Set(entries.map(({ installedVersion }) => installedVersion))]
    .flatMap((version) => packagesOf(launch, version))
    .some((named) => matchAdvisories(records, named).some(({ status }) => status === "affected"));
}

export async function withAffected(
  db: Database,
  listed: ListedAdvisory[],
  group = WHOLE_FLEET,
): Promise<FleetAdvisory[]> {
  const rows = await db
    .select({
      findingId: findings.id,
      advisoryIds: findings.advisoryIds,
      serverId: servers.id,
      key: servers.key,
      people: findingCounts.people,
    })
    .from(findings)
    .innerJoin(findingCounts, isFindingCountIn(group))
    .innerJoin(servers, eq(servers.id, findings.serverId))
    .where(
      and(
        namesAdvisory(idsOf(listed)),
        eq(findings.code, "known-vulnerability"),
        gt(findingCounts.people, 0),
      ),
    )
    .orderBy(desc(findingCounts.people), findings.id);
  const namedIds = rows.flatMap(({ advisoryIds }) => advisoryIds);
  const records = await db.select().from(advisories).where(isAmong(advisories.id, namedIds));
  const serverIds = rows.map(({ serverId }) => serverId);
  const ofServers = sql`${launchCounts.launchId} in (${commonestLaunchesOf(serverIds, MOST_LAUNCHES)})`;
  const counted = groupBy(
    await readLaunches(db, ofServers, rows.length * MOST_LAUNCHES),
    ({ serverId }) => serverId,
  );

  const affected = rows.map(({ key, ...row }) => {
    const own = records.filter(({ id }) => row.advisoryIds.includes(id)).map(({ advisory }) => advisory);
    const launchIds = (counted.get(row.serverId) ?? [])
      .filter((launch) => isAffected(launch, own))
      .map(({ launchId }) => launchId);
    return { ...row, server: splitKey(key).name, launchIds };
  });
  return listed.map((advisory) => ({
    ...advisory,
    affected: affected.filter(({ advisoryIds }) => advisoryIds.includes(advisory.id)),
  }));
}

/** A deny of the affected range for each of the advisory's packages, whether or not anyone has it yet. */
function deniesOf(advisory: Advisory): RuleInput[] {
  const reason = Array.from(`${advisory.id}: ${advisory.summary}`).slice(0, REASON_LENGTH).join("");
  return packageKeysOf(advisory).map((server) => ({
    action: "deny",
    server,
    versions: affectedRange(advisory, server),
    reason,
  }));
}

export async function listAdvisories(
  db: Database,
  query: Parsed<"GET /advisories", "query">,
): Promise<Page<ListedAdvisory>> {
  const { q, affecting, group = WHOLE_FLEET, limit } = query;
  const people = sql<number>`coalesce(${advisoryCounts.people}, 0)`;
  const possiblyAffected = sql<number>`coalesce(${advisoryCounts.possiblyAffected}, 0)`;
  // One that nobody is known to have is not urgent, however severe it is.
  const weight = sql<number>`sign(${people})::int * ${weightIn(sql`${advisories.advisory} ->> 'severity'`)}`;
  const count = z.int32().nonnegative();
  const after = readCursor(query.cursor, z.tuple([count, count, count, z.string().regex(/^[!-~]*$/)]));
  const rows = await db
    .select({ advisory: advisories.advisory, origin: advisories.origin, weight, people, possiblyAffected })
    .from(advisories)
    .leftJoin(
      advisoryCounts,
      and(eq(advisoryCounts.advisoryId, advisories.id), eq(advisoryCounts.groupName, group)),
    )
    .where(
      and(
        q ? sql`${advisories.searchText} like ${containing(q.toLowerCase())}` : undefined,
        affecting === undefined ? undefined : (affecting ? isNotNull : isNull)(advisoryCounts.people),
        after &&
          sql`(-${weight}, -${people}, -${possiblyAffected}, ${advisories.id})
            > (${-after[0]}::int, ${-after[1]}::int, ${-after[2]}::int, ${after[3]})`,
      ),
    )
    .orderBy(desc(weight), desc(people), desc(possiblyAffected), advisories.id)
    .limit(limit + 1);
  const page = toPage(rows, limit, (row) => [row.weight, row.people, row.possiblyAffected, row.advisory.id]);
  const items = page.items.map(({ advisory, ...row }) => ({
    ...advisory,
    ...row,
    packages: packageKeysOf(advisory),
    denies: deniesOf(advisory),
  }));
  return { ...page, items };
}

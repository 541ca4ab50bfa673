import { splitKey } from "@ambit/launch/identity";
import { and, eq, gt, sql } from "drizzle-orm";
import { holds } from "../../fleet/inventory/search.ts";
import { findings, servers } from "../../fleet/inventory/tables.ts";
import type { Database } from "../../platform/database/database.ts";
import { descending, readPage } from "../../platform/paging.ts";
import type { Api } from "../../platform/service/api.ts";
import { isFindingCountIn } from "../counts/sql.ts";
import { findingCounts, serverCounts, WHOLE_FLEET } from "../counts/tables.ts";

export function serveUsage(api: Api, db: Database): void {
  api.list("GET /usage/servers", async ({ query }) => {
    const { q, unused, group = WHOLE_FLEET } = query;
    const { serverId, usedBy, unusedBy } = serverCounts;
    const matching = and(
      eq(serverCounts.groupName, group),
      sql`${usedBy} + ${unusedBy} > 0`,
      unused === undefined ? undefined : (unused ? eq : gt)(usedBy, 0),
      q ? holds(servers.key, q) : undefined,
    );
    const isItsFinding = and(eq(findings.serverId, serverId), eq(findings.code, "unused-server"));
    const page = await readPage(query, descending(unusedBy, usedBy, serverId), matching, (position) =>
      db
        .select({ serverId, usedBy, unusedBy, key: servers.key, findingId: findings.id, position })
        .from(serverCounts)
        .innerJoin(servers, eq(servers.id, serverId))
        .leftJoin(findings, and(isItsFinding, gt(unusedBy, 0))),
    );
    return { ...page, items: page.items.map((row) => ({ ...row, server: splitKey(row.key).name })) };
  });

  api.list("GET /usage/connectors", ({ query }) => {
    const { q, group = WHOLE_FLEET } = query;
    const { people, findingId } = findingCounts;
    const matching = and(
      eq(findings.code, "unlisted-connector"),
      gt(people, 0),
      q ? holds(findings.subject, q) : undefined,
    );
    return readPage(query, descending(people, findingId), matching, (position) =>
      db
        .select({ name: sql<string>`${findings.subject}`, people, position })
        .from(findings)
        .innerJoin(findingCounts, isFindingCountIn(group)),
    );
  });
}

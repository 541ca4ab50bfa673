import type { Incident } from "@ambit/schema";
import { sql } from "drizzle-orm";
import { expireHistory } from "../../fleet/history/retention.ts";
import { servers } from "../../fleet/inventory/tables.ts";
import { type Database, only, rowsOf } from "../../platform/database/database.ts";
import type { Api } from "../../platform/service/api.ts";
import type { Context } from "../../platform/service/context.ts";
import { DAY_MS } from "../../platform/time.ts";
import { afterCatchingUp } from "../../review/counts/catch-up.ts";
import { listHistory } from "./history.ts";
import { everyInstallation, readScope, type Scope } from "./scope.ts";
import { readTimeline } from "./timeline.ts";

async function readIncident(
  db: Database,
  { title, isAffected, parts = [isAffected] }: Scope,
): Promise<Incident> {
  const counts = await rowsOf<Omit<Incident, "title" | "servers">>(
    db,
    sql`
      select count(*) as everyone, count(*) filter (where is_present) as present,
        count(*) filter (where not is_present and not is_removed) as unconfirmed,
        count(*) filter (where is_removed) as removed, count(*) filter (where not has_owner) as "withoutOwner"
      from (
        select bool_or(installations.ended_at is null and counted_in is not null) as is_present,
          bool_and(installations.ended_at is not null) as is_removed, bool_or(owner is not null) as has_owner
        from ${everyInstallation} where ${isAffected} group by accounts.person_id
      ) as people`,
  );
  const used = parts.map((part) =>
    db
      .select({ id: servers.id, key: servers.key })
      .from(servers)
      .where(sql`id in (select installations.server_id from ${everyInstallation} where ${part})`)
      .orderBy(servers.key),
  );
  return { title, servers: (await Promise.all(used)).flat(), ...only(counts) };
}

export function incidentFeature(api: Api, { db }: Context): void {
  api.list("GET /history", async ({ query }) => listHistory(db, await readScope(db, query), query));
  api.route("GET /incident", async ({ query }) => readIncident(db, await readScope(db, query)));
  afterCatchingUp(api, db).list("GET /incident/timeline", async ({ query }) =>
    readTimeline(db, await readScope(db, query)),
  );
  api.job("expire history", DAY_MS, () => expireHistory(db));
}

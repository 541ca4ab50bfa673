import { formatLaunch, splitKey } from "@ambit/launch/identity";
import type { Launch, SearchResult } from "@ambit/schema";
import { and, type Column, desc, eq, or, type SQL, sql } from "drizzle-orm";
import { isEnrolled } from "../../fleet/devices/status.ts";
import { devices } from "../../fleet/devices/tables.ts";
import {
  entryHolds,
  holds,
  launchHolds,
  runningVersion,
  serversHolding,
} from "../../fleet/inventory/search.ts";
import { accounts, entries, installations, launches, servers } from "../../fleet/inventory/tables.ts";
import type { Database } from "../../platform/database/database.ts";
import { rowsOf } from "../../platform/database/database.ts";
import type { Api } from "../../platform/service/api.ts";
import type { Context } from "../../platform/service/context.ts";
import { listAdvisories } from "../../review/advisories/queries.ts";
import { afterCatchingUp } from "../../review/counts/catch-up.ts";
import { isServerCountIn } from "../../review/counts/sql.ts";
import { serverCounts, WHOLE_FLEET } from "../../review/counts/tables.ts";
import { accountNamed, deviceNamed } from "../../review/devices/filters.ts";
import { listSkills } from "../../review/reach/skills.ts";

const limit = 8;

/** A version after a package's name, as in `postmark-mcp@1.0.16`. */
const VERSIONED = /^(.+?)(?:@|==)(\d[^@]*)$/;

/** For a server whose key lacks the text: the commonest launch that has it, and only those who have such a one. */
async function narrowToMatches(
  db: Database,
  serverId: string,
  text: string,
): Promise<Pick<SearchResult, "detail" | "people"> | undefined> {
  const [, , version] = VERSIONED.exec(text) ?? [];
  const matches = or(
    launchHolds(text),
    entryHolds(text),
    version === undefined ? undefined : eq(runningVersion, version),
  );
  const [row] = await rowsOf<{ launch: Launch | null; digest: string | null; people: number }>(
    db,
    sql`
      select mode() within group (order by launch) as launch, min(entry ->> 'digest') as digest,
        count(distinct person_id) filter (where installations.ended_at is null and counted_in is not null) as people
      from ${installations} join ${accounts} on accounts.id = account_id
      join ${launches} on launches.id = launch_id join ${entries} on entries.id = entry_id
      where installations.server_id = ${serverId} and ${matches}`,
  );
  if (!row?.launch) return undefined;
  return {
    detail: row.digest?.includes(text.toLowerCase()) ? row.digest : formatLaunch(row.launch),
    people: row.people,
  };
}

/** With those that nobody has any more, whose pages lead to their history. */
async function searchServers(db: Database, text: string): Promise<SearchResult[]> {
  const [, name] = VERSIONED.exec(text) ?? [];
  const byName =
    name === undefined ? undefined : sql` union select id from ${servers} where ${holds(servers.key, name)}`;
  const people = sql<number>`coalesce(${serverCounts.people}, 0)`;
  const rows = await db
    .select({ id: servers.id, key: servers.key, people })
    .from(servers)
    .leftJoin(serverCounts, isServerCountIn(WHOLE_FLEET))
    .where(sql`${servers.id} in (${serversHolding(text)}${byName})`)
    .orderBy(desc(people), servers.id)
    .limit(limit);
  const results = rows.map(async ({ id, key, people: all }): Promise<SearchResult[]> => {
    const match = key.toLowerCase().includes(text.toLowerCase())
      ? { detail: key, people: all }
      : await narrowToMatches(db, id, text);
    return match ? [{ type: "server", id, title: splitKey(key).name, ...match }] : [];
  });
  return (await Promise.all(results)).flat();
}

async function searchSkills(db: Database, q: string): Promise<SearchResult[]> {
  const { items } = await listSkills(db, { q, limit });
  return items.map(({ id, name, hosts, digest, people }) => {
    const host = hosts.find((candidate) => candidate.toLowerCase().includes(q.toLowerCase()));
    return { type: "skill", id, title: name, detail: host ?? digest ?? "", people };
  });
}

function markedIfRevoked(detail: Column): SQL<string> {
  return sql`${detail} || case when ${isEnrolled} then '' else ' (revoked)' end`;
}

/** Unordered, so that the database can stop at the first few. */
async function searchDevices(db: Database, text: string): Promise<SearchResult[]> {
  const rows = await db
    .select({ id: devices.id, title: devices.hostname, detail: markedIfRevoked(devices.groupName) })
    .from(devices)
    .where(deviceNamed(text))
    .limit(limit);
  return rows.map((row) => ({ type: "device", ...row, people: null }));
}

async function searchPeople(db: Database, text: string): Promise<SearchResult[]> {
  const rows = await db
    .select({
      owner: sql<string>`${devices.owner}`,
      detail: sql<string>`left(string_agg(${devices.hostname}, ', '), 200)`,
    })
    .from(devices)
    .where(and(holds(devices.owner, text), isEnrolled))
    .groupBy(devices.owner)
    .orderBy(devices.owner)
    .limit(limit);
  return rows.map(({ owner, detail }) => ({ type: "person", id: owner, title: owner, detail, people: null }));
}

async function searchAccounts(db: Database, text: string): Promise<SearchResult[]> {
  const rows = await db
    .select({ id: devices.id, title: accounts.name, detail: markedIfRevoked(devices.hostname) })
    .from(accounts)
    .innerJoin(devices, eq(devices.id, accounts.deviceId))
    .where(accountNamed(text))
    .limit(limit);
  return rows.map((row) => ({ type: "account", ...row, people: null }));
}

async function searchAdvisories(db: Database, q: string): Promise<SearchResult[]> {
  const { items } = await listAdvisories(db, { q, limit });
  return items.map(({ id, summary, people }) => ({
    type: "advisory",
    id,
    title: id,
    detail: summary,
    people,
  }));
}

export function searchFeature(api: Api, { db }: Context): void {
  const searches = [
    searchServers,
    searchSkills,
    searchPeople,
    searchDevices,
    searchAccounts,
    searchAdvisories,
  ];
  afterCatchingUp(api, db).route("GET /search", async ({ query: { q } }) => ({
    items: (await Promise.all(searches.map((search) => search(db, q)))).flat(),
  }));
}

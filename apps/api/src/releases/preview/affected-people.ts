import { identifyServer } from "@ambit/launch/identity";
import type { AffectedPerson, Page, Parsed } from "@ambit/schema";
import { and, eq, sql } from "drizzle-orm";
import { z } from "zod";
import { devices } from "../../fleet/devices/tables.ts";
import { accounts, installations } from "../../fleet/inventory/tables.ts";
import { contentId } from "../../platform/database/content-id.ts";
import { type Database, rowsOf } from "../../platform/database/database.ts";
import { isAmong } from "../../platform/database/many-rows.ts";
import { readCursor, toPage } from "../../platform/paging.ts";
import { createHeldReader, launchesIn } from "../holdings/held.ts";
import type { Member } from "../holdings/members.ts";
import { readReach } from "../holdings/reach.ts";
import type { Plan } from "../plan/plan.ts";
import { createEffectFinder } from "./effects.ts";

const ACCOUNTS_AT_ONCE = 600;

type Query = Parsed<"POST /releases/preview/people", "body">;
type Row = Omit<AffectedPerson, "deviceId" | "hostname" | "owner" | "account">;

function ascending(one: number, other: number): number {
  return one - other;
}

/** `limit` counts accounts, and a page has a row for each of their affected installations. */
export async function listAffectedPeople(
  db: Database,
  plan: Plan,
  query: Query,
): Promise<Page<AffectedPerson>> {
  const { members, atStake } = await readReach(db, plan);
  const isWanted = and(
    atStake && sql`${installations.launchId} in (${atStake})`,
    query.serverKey === undefined ? undefined : eq(installations.serverId, contentId(query.serverKey)),
  );
  const [readHeld, findEffects] = [createHeldReader(db), createEffectFinder(plan)];
  const last = readCursor(query.cursor, z.int32()) ?? 0;
  const holders =
    isWanted &&
    (await rowsOf<{ id: number }>(
      db,
      sql`select distinct account_id as id from ${installations} where ended_at is null and ${isWanted}`,
    ));
  const waiting = (holders?.map(({ id }) => id) ?? [...members.keys()])
    .filter((id) => id > last && members.has(id))
    .sort(ascending);
  const byAccount = new Map<number, Row[]>();

  while (waiting.length > 0 && byAccount.size <= query.limit) {
    const next = new Map(waiting.splice(0, ACCOUNTS_AT_ONCE).map((id) => [id, members.get(id) as Member]));
    for (const held of launchesIn(await readHeld(next, isWanted), next)) {
      for (const { effect, enforced, client, holding } of await findEffects(held)) {
        if (effect !== (query.effect ?? effect) || client !== (query.client ?? client)) continue;
        const row = {
          effect,
          enforced,
          client,
          name: holding.entry.name,
          group: holding.situation.group,
          serverKey: identifyServer(held.launch).key,
        };
        for (const { id } of holding.members) byAccount.set(id, [...(byAccount.get(id) ?? []), row]);
      }
    }
  }

  const page = toPage([...byAccount.keys()].sort(ascending), query.limit, (id) => id);
  const people = await db
    .select({
      id: accounts.id,
      deviceId: devices.id,
      hostname: devices.hostname,
      owner: devices.owner,
      account: accounts.name,
    })
    .from(accounts)
    .innerJoin(devices, eq(devices.id, accounts.deviceId))
    .where(isAmong(accounts.id, page.items))
    .orderBy(accounts.id);
  return {
    ...page,
    items: people.flatMap(({ id, ...person }) =>
      (byAccount.get(id) ?? []).map((row) => ({ ...person, ...row })),
    ),
  };
}

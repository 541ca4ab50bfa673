import type { PlacedLaunch } from "@ambit/launch/identity";
import type { Abilities, ServerInUse } from "@ambit/policy/release";
import type { Platform, Proof } from "@ambit/schema";
import { type SQL, sql } from "drizzle-orm";
import { devices, type KeptPolicy } from "../../fleet/devices/tables.ts";
import { createEntryReader } from "../../fleet/inventory/entry-reader.ts";
import { heldInstallations } from "../../fleet/inventory/held.ts";
import { serverInUse, serversInClients } from "../../fleet/inventory/identified.ts";
import { isAtStake } from "../../fleet/inventory/overlaps.ts";
import { accounts, type Entry, entries, launches } from "../../fleet/inventory/tables.ts";
import { withoutDashes } from "../../platform/database/content-id.ts";
import { type Database, rowsOf } from "../../platform/database/database.ts";
import { isAmong } from "../../platform/database/many-rows.ts";
import { groupBy } from "../../platform/group-by.ts";
import { abilities } from "../stored/devices.ts";

/** One server in one client, on devices that stand alike towards their release. */
export interface Loaded {
  serverId: string;
  /** What really runs. */
  launch: PlacedLaunch;
  server: ServerInUse;
  /** Has the device's servers of the same name, which a client that denies by name cannot tell from it. */
  namesakes: ServerInUse[];
  group: string;
  platform: Platform;
  proof: Proof | null;
  abilities: Abilities;
  kept: KeptPolicy | null;
  holders: { accountId: number; personId: number; deviceId: string }[];
}

type Row = Omit<Loaded, "server" | "namesakes" | "platform"> & { entry: Entry };

/** By device, its servers that share one of these rows' names. Devices that have the same ones share one list. */
async function readNamesakes(db: Database, rows: Row[]): Promise<Map<string, ServerInUse[]>> {
  const deviceIds = new Set(rows.flatMap(({ holders }) => holders.map(({ deviceId }) => deviceId)));
  const names = new Set(rows.map(({ entry }) => entry.name));
  const named = await rowsOf<{ deviceId: string; launchId: string; entryId: string; launch: PlacedLaunch }>(
    db,
    sql`
      select device_id as "deviceId", launch_id as "launchId", entry_id as "entryId", (select launch from ${launches} where id = launch_id)
      from (
        select device_id, launch_id, entry_id, count(*) over (partition by device_id) as size from ${heldInstallations}
        where account_id = any(array(select id from ${accounts} where ${isAmong(accounts.deviceId, [...deviceIds])}))
          and (entry_id in (
            select id from ${entries} where lower(entry ->> 'name') in (select lower(unnest(${sql.param([...names])}::text[])))
          )) is true
      ) as named where size > 1 order by launch_id, entry_id`,
  );
  const known = await createEntryReader(db)(named.map(({ entryId }) => entryId));
  const [lists, byDevice] = [new Map<string, ServerInUse[]>(), new Map<string, ServerInUse[]>()];
  for (const [deviceId, own] of groupBy(named, (row) => row.deviceId)) {
    const ids = own.map(({ launchId, entryId }) => launchId + entryId).join();
    const list =
      lists.get(ids) ??
      own.flatMap(({ launch, entryId }) => {
        const entry = known.get(entryId);
        return entry ? serverInUse(launch, entry) : [];
      });
    lists.set(ids, list);
    byDevice.set(deviceId, list);
  }
  return byDevice;
}

/** The active installations that meet a condition on `installations`, once for each client that loads them. */
export async function readLoaded(db: Database, where: SQL | undefined): Promise<Loaded[]> {
  const all = await rowsOf<Row>(
    db,
    sql`
      select server_id as "serverId", launch, entry, proof_summary::json as proof, ${abilities} as abilities, alike.* from (
        select launch_id, entry_id, counted_in as "group", proof_summary, capability, kept_policy as kept,
          json_agg(json_build_object('accountId', account_id, 'personId', person_id, 'deviceId', device_id)) as holders
        from ${heldInstallations} join ${devices} on devices.id = device_id where ${where}
        group by 1, 2, 3, 4, 5, 6
      ) as alike join ${launches} on launches.id = launch_id join ${entries} on entries.id = entry_id
      order by launch_id, entry_id`,
  );
  const rows = all.filter(({ entry }) => isAtStake(entry));
  const byDevice = await readNamesakes(db, rows);
  return rows.flatMap(({ entry, ...row }) =>
    [...groupBy(row.holders, ({ deviceId }) => byDevice.get(deviceId))].flatMap(([namesakes = [], holders]) =>
      serversInClients(row.launch, entry).map((server) => ({
        ...row,
        serverId: withoutDashes(row.serverId),
        server,
        namesakes,
        holders,
        platform: entry.platform,
      })),
    ),
  );
}

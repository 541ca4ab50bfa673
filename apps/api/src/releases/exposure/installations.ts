import type { PlacedLaunch } from "@ambit/launch/identity";
import type { Abilities, ServerInUse } from "@ambit/policy/release";
import type { Platform, Proof } from "@ambit/schema";
import { type SQL, sql } from "drizzle-orm";
import { devices, type KeptPolicy } from "../../fleet/devices/tables.ts";
import { heldInstallations } from "../../fleet/inventory/held.ts";
import { serverInUse, serversInClients } from "../../fleet/inventory/identified.ts";
import { isAtStake } from "../../fleet/inventory/overlaps.ts";
import { accounts, type Entry, entries, launches } from "../../fleet/inventory/tables.ts";
import { withoutDashes } from "../../platform/database/content-id.ts";
import { type Database, rowsOf } from "../../platform/database/database.ts";
import { abilities } from "../stored/devices.ts";

/** One server in one client, on devices that stand alike towards their release. */
export interface Loaded {
  serverId: string;
  /** What really runs. */
  launch: PlacedLaunch;
  server: ServerInUse;
  /** The device's other servers of the same name, which a client that denies by name cannot tell from it. */
  namesakes: ServerInUse[];
  group: string;
  platform: Platform;
  proof: Proof | null;
  abilities: Abilities;
  kept: KeptPolicy | null;
  holders: { accountId: number; personId: number; deviceId: string }[];
}

type Stored = { launch: PlacedLaunch; entry: Entry };
type Row = Omit<Loaded, "server" | "namesakes" | "platform"> & Stored & { namesakes: Stored[] | null };

/** The active installations that meet a condition on `installations`, once for each client that loads them. */
export async function readLoaded(db: Database, where: SQL | undefined): Promise<Loaded[]> {
  const rows = await rowsOf<Row>(
    db,
    sql`
      with wanted as (
        select account_id, launch_id, entry_id, person_id, device_id, counted_in, lower(entry ->> 'name') as name
        from ${heldInstallations} join ${entries} on entries.id = entry_id where ${where}
      ), others as materialized (
        select device_id, launch_id, entry_id from ${heldInstallations}
        where account_id = any(array(select id from ${accounts} where device_id = any(array(select device_id from wanted))))
          and (entry_id in (select id from ${entries} where lower(entry ->> 'name') in (select name from wanted))) is true
      ), shared as (
        select wanted.device_id, wanted.launch_id, name,
          jsonb_agg(distinct jsonb_build_object('launch', launch, 'entry', entry)) as namesakes
        from wanted join others on others.device_id = wanted.device_id and others.launch_id <> wanted.launch_id
        join ${entries} on entries.id = others.entry_id and lower(entry ->> 'name') = name
        join ${launches} on launches.id = others.launch_id
        group by 1, 2, 3
      )
      select server_id as "serverId", launch, entry, proof_summary::json as proof, ${abilities} as abilities, alike.* from (
        select launch_id, entry_id, namesakes, counted_in as "group", proof_summary, capability, kept_policy as kept,
          json_agg(json_build_object('accountId', account_id, 'personId', person_id, 'deviceId', device_id)) as holders
        from wanted left join shared using (device_id, launch_id, name) join ${devices} on devices.id = device_id
        group by 1, 2, 3, 4, 5, 6, 7
      ) as alike join ${launches} on launches.id = launch_id join ${entries} on entries.id = entry_id
      order by launch_id, entry_id`,
  );
  return rows
    .filter(({ entry }) => isAtStake(entry))
    .flatMap(({ entry, namesakes, ...row }) =>
      serversInClients(row.launch, entry).map((server) => ({
        ...row,
        serverId: withoutDashes(row.serverId),
        server,
        namesakes: (namesakes ?? []).map((other) => serverInUse(other.launch, other.entry)),
        platform: entry.platform,
      })),
    );
}

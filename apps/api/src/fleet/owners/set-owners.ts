import { and, eq, not, sql } from "drizzle-orm";
import type { Edit } from "../../access/audit/record.ts";
import { type Database, lockUntilCommit, rowsOf } from "../../platform/database/database.ts";
import { selectGiven } from "../../platform/database/many-rows.ts";
import { found } from "../../platform/errors.ts";
import { devices } from "../devices/tables.ts";
import { recordAccountsChanged } from "../inventory/changes.ts";
import { accounts } from "../inventory/tables.ts";
import { lockDevices } from "../membership/changes.ts";
import { giveRequestsTheirOwners } from "../requests/follow.ts";

/** Past this many accounts, counting them takes too long for the next page to wait for it. */
const MANY_ACCOUNTS = 5000;

const newPersonId = sql`nextval('accounts_person_id_seq')`;

export interface Ownership {
  id: string;
  owner: string | null;
}

/** So that two writers cannot give one new owner two ids. Take it before any device's lock. */
export function lockOwners(transaction: Database): Promise<void> {
  return lockUntilCommit(transaction, "owners");
}

/**
 * Makes all the accounts of each owner one person. A new owner takes over the id of an account that was a person by
 * itself, so that most accounts and their counts stay as they are. Hold `lockOwners`, and the locks of these devices.
 */
export async function setOwners(
  transaction: Database,
  ownerships: Ownership[],
  { isAssigned }: { isAssigned: boolean },
): Promise<void> {
  const changed = await rowsOf<{ id: number }>(
    transaction,
    sql`
      with given as (${selectGiven(devices, ["id", "owner"], ownerships)}),
      people as materialized (
        select given.owner,
          coalesce((select owner_id from ${devices} where owner = given.owner limit 1), min(person_id), ${newPersonId}) as person_id
        from given join ${devices} using (id) left join ${accounts} on device_id = devices.id and devices.owner is null
        where given.owner is not null group by given.owner
      ), owned as (
        update ${devices} set owner = given.owner, owner_id = people.person_id, is_owner_assigned = ${isAssigned}
        from given left join people using (owner) where devices.id = given.id returning devices.id, owner_id as person_id
      )
      update ${accounts} set person_id = coalesce(owned.person_id, ${newPersonId})
      from owned where device_id = owned.id and accounts.person_id is distinct from owned.person_id returning accounts.id`,
  );
  await giveRequestsTheirOwners(transaction);
  await recordAccountsChanged(transaction, changed, {
    isDecision: isAssigned && changed.length <= MANY_ACCOUNTS,
  });
}

export async function assignOwner({ tx, audit }: Edit, { id, owner }: Ownership): Promise<void> {
  await lockOwners(tx);
  found(await lockDevices(tx, eq(devices.id, id)), "device");
  await setOwners(tx, [{ id, owner }], { isAssigned: true });
  audit("device.owner-set", id, { owner });
}

/** What a device says of itself. */
export async function claimOwner({ tx, audit }: Edit, { id, owner }: Ownership): Promise<void> {
  await lockOwners(tx);
  const isNews = and(
    eq(devices.id, id),
    not(devices.isOwnerAssigned),
    sql`${devices.owner} is distinct from ${owner}`,
  );
  if ((await lockDevices(tx, isNews)).length === 0) return;
  await setOwners(tx, [{ id, owner }], { isAssigned: false });
  audit("device.owner-set", id, { owner });
}

import { type DeviceFilter, hasRole, type Page, type Person, type PersonDetail } from "@ambit/schema";
import { and, eq, sql } from "drizzle-orm";
import { isEnrolled } from "../../fleet/devices/status.ts";
import { devices } from "../../fleet/devices/tables.ts";
import { accounts } from "../../fleet/inventory/tables.ts";
import { requests } from "../../fleet/requests/tables.ts";
import { type Database, idsOf, rowsOf } from "../../platform/database/database.ts";
import { isAmong } from "../../platform/database/many-rows.ts";
import { missing } from "../../platform/errors.ts";
import { groupBy } from "../../platform/group-by.ts";
import { toPage } from "../../platform/paging.ts";
import type { Actor } from "../../platform/service/context.ts";
import { viewAccounts } from "../../review/devices/account-view.ts";
import {
  type AccountPlace,
  afterAccount,
  matchingAccounts,
  positionOfAccount,
  readAccountRows,
} from "../../review/devices/accounts.ts";
import { readDevices } from "../../review/devices/list.ts";
import { selectRequests } from "../../review/requests/queries.ts";

const MOST_PER_PERSON = 100;

/** By host name. Each person stands where the first of their matching accounts does, which the index on host names finds. */
export async function listPeople(db: Database, filter: DeviceFilter): Promise<Page<Person>> {
  const matching = (await matchingAccounts(db, filter)) ?? sql`true`;
  const matched = sql`${accounts} join ${devices} on devices.id = device_id where ${matching}`;
  const people = await rowsOf<AccountPlace & { id: number; owner: string | null }>(
    db,
    sql`
      select * from (
        select person_id as id, owner, hostname, devices.id as "deviceId", accounts.name as account
        from ${matched} and ${afterAccount(filter.cursor) ?? sql`true`}
      ) as listed
      where owner is null or not exists(
        select from ${matched} and person_id = listed.id
          and (hostname, devices.id, accounts.name) < (listed.hostname, listed."deviceId", listed.account)
      )
      order by hostname, "deviceId", account limit ${filter.limit + 1}`,
  );
  const page = toPage(people, filter.limit, positionOfAccount);
  const theirs = and(matching, isAmong(accounts.personId, idsOf(page.items)));
  const byPerson = groupBy(await readAccountRows(db, filter, theirs), ({ personId }) => personId);
  const items = page.items.map(({ id, owner, account, hostname }) => ({
    owner,
    name: owner ?? `${account} on ${hostname}`,
    accounts: byPerson.get(id) ?? [],
  }));
  return { ...page, items };
}

export async function readPerson(db: Database, actor: Actor, owner: string): Promise<PersonDetail> {
  if (owner !== actor.email && !hasRole(actor.role, "viewer"))
    throw missing("A member sees only their own page. Ask an admin for the viewer role.");
  const owned = await readDevices(
    db,
    and(eq(devices.owner, owner), isEnrolled),
    [sql`${devices.hostname}`],
    MOST_PER_PERSON,
  );
  const views = await viewAccounts(db, isAmong(devices.id, idsOf(owned)));
  return {
    owner,
    devices: owned,
    findings: views.flatMap(({ deviceId, hostname, name: account, findings }) =>
      findings.map((finding) => ({ ...finding, deviceId, hostname, account })),
    ),
    requests: (await selectRequests(db, actor, eq(requests.owner, owner), { limit: MOST_PER_PERSON })).items,
  };
}

// The servers that a group has and that bear on some rules, for a release to spell those rules out.
import type { PlacedLaunch } from "@ambit/launch/identity";
import { releasedName, type ServerInUse } from "@ambit/policy/release";
import { indexDenies } from "@ambit/policy/rules";
import { isServerRule, lookUpKeysOfRule } from "@ambit/policy/server-rules";
import type { GroupPolicy, Platform, Rule } from "@ambit/schema";
import { type SQL, sql } from "drizzle-orm";
import { isEnrolled } from "../../fleet/devices/status.ts";
import { devices } from "../../fleet/devices/tables.ts";
import { createEntryReader } from "../../fleet/inventory/entry-reader.ts";
import { serverInUse } from "../../fleet/inventory/identified.ts";
import { isAtStake } from "../../fleet/inventory/overlaps.ts";
import { accounts, entries, installations, launches } from "../../fleet/inventory/tables.ts";
import { type Database, rowsOf } from "../../platform/database/database.ts";
import { giveWay } from "../../platform/give-way.ts";
import { MOST_KEYS_FOR_INDEX, mayBeOneOf, mayMatch } from "../../review/assessment/draft.ts";
import { deniesAmong } from "../stored/policies.ts";

/** Of allowed launches, and again of denied ones. With this many, a client's file is about as much as an MDM takes. */
const MOST_LAUNCHES = 5000;

export interface HeldServer extends ServerInUse {
  platform: Platform;
  /** Of those that their clients would start. */
  installations: number;
}

/** A query for the `launch_id` and `entry_id` of each of a group's installations, and a condition on their launches. */
type Selection = [installations: SQL, isWanted?: SQL];

// The planner misjudges how many launches share a look-up key, so these spell out the way through the tables.

function accountsIn(group: string): SQL {
  return sql`select id from ${accounts} where counted_in = ${group}`;
}

function retiredFrom(group: string): SQL {
  return sql`select accounts.id from ${accounts} join ${devices} on devices.id = device_id
    where counted_in is null and ended_at is null and group_name = ${group} and ${isEnrolled}`;
}

/** Finds the few installations that meet a condition, and keeps the group's. */
function fewOf(group: string, condition: SQL): Selection {
  return [
    sql`select launch_id, entry_id from ${installations}
      where ended_at is null and ${condition} and (account_id in (${accountsIn(group)})) is true`,
  ];
}

function withEntries(group: string, condition: SQL): Selection {
  return fewOf(group, sql`entry_id = any(array(select id from ${entries} where ${condition}))`);
}

function withLaunches(group: string, condition: SQL): Selection {
  return fewOf(group, sql`launch_id = any(array(select id from ${launches} where ${condition}))`);
}

function withKeys(group: string, keys: string[]): Selection {
  return new Set(keys).size <= MOST_KEYS_FOR_INDEX
    ? withLaunches(group, mayMatch(keys))
    : ofAccounts(accountsIn(group), keys);
}

function ofAccounts(ids: SQL, keys: string[]): Selection {
  const all = sql`select own.* from (${ids}) as members, lateral (
    select launch_id, entry_id from ${installations} where account_id = members.id and ended_at is null offset 0
  ) as own`;
  return [all, mayMatch(keys)];
}

/**
 * Enough to tell whether a denied name is also that of a launch which is not denied. A name such as `filesystem` has a
 * launch for each person, so of those that no deny can cover, one stands for each entry.
 */
function namesakes(group: string, names: string[], rules: Rule[]): Selection {
  const [all] = withEntries(group, sql`lower(entry ->> 'name') = any(${sql.param(names)}::text[])`);
  const keys = deniesAmong(rules).flatMap(lookUpKeysOfRule);
  // What `ambit guard NAME` starts is in the release, and may be denied too.
  const mayBeDenied = sql`(${mayMatch(keys)} or launch -> 'command' ->> 1 = 'guard') is true`;
  return [
    sql`select launch_id, entry_id from (
      select *, row_number() over (partition by entry_id, may_be_denied order by launch_id) as place from (
        select *, (select ${mayBeDenied} from ${launches} where id = launch_id) as may_be_denied from (${all}) as named
      ) as told
    ) as placed where may_be_denied or place = 1`,
  ];
}

/** A launch, and how many installations it has with each entry, the commonest first. */
interface LaunchRow {
  id: string;
  launch: PlacedLaunch;
  sizes: [entryId: string, installations: number][];
}

/** The `most` launches that the group uses most. */
async function readLaunches(
  db: Database,
  [held, isWanted = sql`true`]: Selection,
  most = Number.MAX_SAFE_INTEGER,
): Promise<LaunchRow[]> {
  // The embedded database would otherwise run one query after another with no pause for devices.
  await giveWay();
  return rowsOf(
    db,
    sql`
      select launch_id as id, launch, (
        select json_agg(json_build_array(entry_id, size) order by size desc, entry_id)
        from (select entry_id, count(*) as size from unnest(entry_ids) as entry_id group by 1) as each_entry
      ) as sizes from (
        select * from (
          select launch_id, count(*) as total, array_agg(entry_id) as entry_ids from (${held}) as held group by 1 order by 2 desc, 1
        ) as ranked, lateral (select launch from ${launches} where id = launch_id and ${isWanted} offset 0) as wanted
        order by total desc, launch_id limit ${most}
      ) as commonest order by total desc, launch_id`,
  );
}

/** What the group has of these rules' servers, most used first, and the other servers that bear on them in its policy. */
export async function readServersFor(
  db: Database,
  group: string,
  policy: Pick<GroupPolicy, "rules" | "restrictsPlugins">,
  rules: Rule[],
  released: Rule[] = [],
): Promise<HeldServer[]> {
  const readEntries = createEntryReader(db);
  const found = new Map<string, HeldServer>();
  const findDeny = indexDenies([...policy.rules.filter(isServerRule), ...rules]);
  const findReleasedDeny = indexDenies(released);

  async function add(selection: Selection, most?: number, isCounted = true): Promise<void> {
    const rows = await readLaunches(db, selection, most);
    await giveWay();
    const known = await readEntries(rows.flatMap(({ sizes }) => sizes.map(([entryId]) => entryId)));
    for (const { id, launch, sizes } of rows) {
      for (const [entryId, size] of sizes) {
        const entry = known.get(entryId);
        if (!entry || found.has(id + entryId)) continue;
        const server = serverInUse(launch, entry);
        const installations = isCounted && isAtStake(entry) ? size : 0;
        // A launch that is or was denied counts in any state: its user can switch it on, and the deny may keep it off.
        if (installations > 0 || findDeny(server) || findReleasedDeny(server))
          found.set(id + entryId, Object.assign(server, { platform: entry.platform, installations }));
      }
    }
  }

  for (const action of ["allow", "deny"]) {
    const keys = rules.filter((rule) => rule.action === action).flatMap(lookUpKeysOfRule);
    if (keys.length === 0) continue;
    await add(withKeys(group, keys), MOST_LAUNCHES);
    // A retired device may come back with its denied server, long before the next release is shipped.
    if (action === "deny") await add(ofAccounts(retiredFrom(group), keys), MOST_LAUNCHES, false);
  }
  if (policy.restrictsPlugins) await add(withEntries(group, sql`entry ->> 'scope' = 'plugin'`));
  // A client may deny by a name only where no other server has it, and should not deny a command that another has.
  const names = new Set<string>();
  const inProjects: string[][] = [];
  for (const server of found.values()) {
    await giveWay();
    const deny = findDeny(server);
    if (deny ?? releasedName(server)) names.add(server.name.toLowerCase());
    if (deny && server.project !== undefined && server.command) inProjects.push(server.command);
  }
  if (inProjects.length > 0) await add(withLaunches(group, mayBeOneOf(inProjects)), MOST_LAUNCHES);
  if (names.size > 0) await add(namesakes(group, [...names], policy.rules));
  return [...found.values()];
}

// Reviews are stored for each group, so a rule with `platforms` needs to know where that group has the launch.
import { lookUpKeysOfRule } from "@ambit/policy/server-rules";
import type { Platform } from "@ambit/schema";
import { sql } from "drizzle-orm";
import { heldInstallations } from "../../fleet/inventory/held.ts";
import { entries, launches } from "../../fleet/inventory/tables.ts";
import { withoutDashes } from "../../platform/database/content-id.ts";
import { type Database, rowsOf } from "../../platform/database/database.ts";
import { isAmong } from "../../platform/database/many-rows.ts";
import { groupBy } from "../../platform/group-by.ts";
import { rules } from "../../policy/rules/tables.ts";
import { type Draft, mayMatch } from "./draft.ts";
import { reviewedRules } from "./tables.ts";

/** Gives only `undefined` where no rule makes the platform matter. */
export type PlatformsOf = (launchId: string, group: string) => (Platform | undefined)[];

/** Reads nothing unless one of the draft's rules has `platforms`, and then only the launches that it might match. */
export async function readPlatforms(db: Database, draft: Draft, launchIds: string[]): Promise<PlatformsOf> {
  const keys = draft.rules.flatMap((rule) => (rule.platforms?.length ? lookUpKeysOfRule(rule) : []));
  if (keys.length === 0) return () => [undefined];
  const rows = await rowsOf<{ launchId: string; group: string; platform: Platform }>(
    db,
    sql`
      select distinct launch_id as "launchId", counted_in as "group", entry ->> 'platform' as platform from (
        select distinct launch_id, counted_in, entry_id from ${heldInstallations}
        where launch_id = any(array(select id from ${launches} where ${isAmong(launches.id, launchIds)} and ${mayMatch(keys)}))
      ) as held join ${entries} on entries.id = entry_id`,
  );
  const places = groupBy(rows, ({ launchId, group }) => `${withoutDashes(launchId)} ${group}`);
  return (launchId, group) =>
    places.get(`${launchId} ${group}`)?.map(({ platform }) => platform) ?? [undefined];
}

/** The look-up keys of the rules that have `platforms`. */
export async function readPlatformKeys(db: Database): Promise<string[]> {
  const query = sql`select distinct unnest(look_up_keys) as key from ${reviewedRules} join ${rules} using (id) where rule ? 'platforms'`;
  return (await rowsOf<{ key: string }>(db, query)).map(({ key }) => key);
}

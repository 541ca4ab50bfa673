import type { SQL } from "drizzle-orm";
import { and, eq, sql } from "drizzle-orm";
import { launches } from "../../fleet/inventory/tables.ts";
import { type Database, idsOf } from "../../platform/database/database.ts";
import { isAmong, selectGiven } from "../../platform/database/many-rows.ts";
import { giveWay } from "../../platform/give-way.ts";
import { chunksOf } from "../../platform/group-by.ts";
import { mayMatch, overallReview, readDraftFor } from "../assessment/draft.ts";
import { readPlatformKeys, readPlatforms } from "../assessment/platforms.ts";
import { unlessItFails } from "../assessment/unless-it-fails.ts";
import { countedAccounts, launchCounts, serverCounts, WHOLE_FLEET } from "./tables.ts";
import type { Revision } from "./tally.ts";

const REVIEWED_AT_ONCE = 5000;

const { launchId, groupSizes, groups, reviews } = launchCounts;

/** A condition on `launchCounts`: a group has gained or lost it since it was reviewed. */
const hasOtherGroups = sql`not (${groupSizes} ?& ${groups} and ${groupSizes} - ${groups} = '{}')`;

type Reviewed = Pick<typeof launchCounts.$inferSelect, "launchId" | "groups" | "reviews" | "review">;

/** Each server's numbers of launches lose what these were, and gain what they are. */
async function saveReviews(transaction: Database, rows: Reviewed[]): Promise<void> {
  await transaction.execute(sql`
    with saved as (
      update ${launchCounts} set (groups, reviews, review) = (given.groups, given.reviews, given.review)
      from (${selectGiven(launchCounts, ["launchId", "groups", "reviews", "review"], rows)}) as given
      where launch_id = "launchId" returning launch_counts.*
    ), signed as (
      select *, 1 as sign from saved
      union all select *, -1 from ${launchCounts} where launch_id = any(array(select launch_id from saved))
    ), differences as (
      select server_id, group_name, sum(sign) as all_launches, sum(sign * (each.review = 'unreviewed')::int) as unreviewed,
        sum(sign * (each.review = 'denied')::int) as denied, sum(sign * (not pinned)::int) as unpinned
      from signed, unnest(groups || ${WHOLE_FLEET}::text, reviews || signed.review) as each(group_name, review)
      where each.review is not null group by 1, 2
    )
    update ${serverCounts} set launches = launches + all_launches, unreviewed_launches = unreviewed_launches + unreviewed,
      denied_launches = denied_launches + denied, unpinned_launches = unpinned_launches + unpinned
    from differences
    where server_counts.server_id = any(array(select server_id from saved))
      and (server_counts.server_id, server_counts.group_name) = (differences.server_id, differences.group_name)`);
}

/** Reviews the launches that meet a condition, in each group that has them. */
export async function reviewLaunches(transaction: Database, which: SQL | undefined): Promise<void> {
  const isItsLaunch = eq(launches.id, launchId);
  const waiting = await transaction
    .select({ id: launchId })
    .from(launchCounts)
    .leftJoin(launches, isItsLaunch)
    .where(which);
  for (const ids of chunksOf(idsOf(waiting), REVIEWED_AT_ONCE)) {
    const rows = await transaction
      .select({ launchId, groupSizes, groups, reviews, launch: launches.launch, keys: launches.lookUpKeys })
      .from(launchCounts)
      .innerJoin(launches, isItsLaunch)
      .where(isAmong(launchId, ids));
    const draft = await readDraftFor(
      transaction,
      rows.flatMap(({ keys }) => keys),
    );
    const platformsOf = await readPlatforms(transaction, draft, ids);
    const changed: Reviewed[] = [];
    for (const row of rows) {
      await giveWay();
      const groups = Object.keys(row.groupSizes).sort();
      const reviews = groups.map((group) =>
        overallReview(
          platformsOf(row.launchId, group).map((platform) =>
            unlessItFails(() => draft.of(group, platform).reviewOf(row.launch), "unreviewed"),
          ),
        ),
      );
      if (String([groups, reviews]) === String([row.groups, row.reviews])) continue;
      const review = groups.length > 0 ? overallReview(reviews) : null;
      changed.push({ launchId: row.launchId, groups, reviews, review });
    }
    if (changed.length > 0) await saveReviews(transaction, changed);
  }
}

/** Reviews the launches that a revision may have brought to another group or platform. `countedIds` are those whose counts it changed. */
export async function reviewMovedLaunches(
  transaction: Database,
  { before, after }: Revision,
  countedIds: string[],
): Promise<void> {
  await reviewLaunches(transaction, and(isAmong(launchId, countedIds), hasOtherGroups));
  const keys = await readPlatformKeys(transaction);
  if (keys.length === 0) return;
  // No count need change when a group gains a platform, so this goes by the accounts.
  const isTheirs = sql`${launchId} = any(array(
    select unnest(launch_ids) from ${countedAccounts} where ${isAmong(countedAccounts.id, [...before, ...after])}))`;
  await reviewLaunches(transaction, and(isTheirs, mayMatch(keys)));
}

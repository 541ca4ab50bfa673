import { exactVersionOf, identifyServer } from "@ambit/launch/identity";
import { lookUpKeysOfRule } from "@ambit/policy/server-rules";
import type { Server } from "@ambit/schema";
import { and, eq } from "drizzle-orm";
import { launches } from "../../fleet/inventory/tables.ts";
import { type Database, idsOf } from "../../platform/database/database.ts";
import { isAmong } from "../../platform/database/many-rows.ts";
import { groupBy } from "../../platform/group-by.ts";
import { readDraftFor } from "../assessment/draft.ts";
import { readPlatforms } from "../assessment/platforms.ts";
import { launchCounts, WHOLE_FLEET } from "../counts/tables.ts";
import { isUnreviewedIn } from "./list.ts";

const MOST_LAUNCHES = 5000;

/** Adds the versions in use that lie outside each server's approved range. */
export async function withUpdates(
  db: Database,
  list: Server[],
  group = WHOLE_FLEET,
): Promise<(Server & { updates: string[] })[]> {
  const waiting = list.filter(({ unreviewedLaunches }) => unreviewedLaunches > 0);
  const draft = await readDraftFor(
    db,
    waiting.flatMap(({ key }) => lookUpKeysOfRule({ server: key })),
  );
  const ranged = new Set(draft.rules.filter(({ versions }) => versions).map(({ server }) => server));
  const ids = waiting.filter(({ key }) => ranged.has(key)).map(({ id }) => id);
  const rows = await db
    .select({
      id: launches.id,
      serverId: launchCounts.serverId,
      groups: launchCounts.groups,
      launch: launches.launch,
    })
    .from(launchCounts)
    .innerJoin(launches, eq(launches.id, launchCounts.launchId))
    .where(and(isAmong(launchCounts.serverId, ids), isUnreviewedIn(group)))
    .limit(MOST_LAUNCHES);
  const platformsOf = await readPlatforms(db, draft, idsOf(rows));
  const updates = groupBy(
    rows.filter(({ id, launch, groups }) =>
      (group === WHOLE_FLEET ? groups : [group]).some((name) =>
        platformsOf(id, name).some((platform) => draft.of(name, platform).ruleToExtend(launch)),
      ),
    ),
    ({ serverId }) => serverId,
  );
  return list.map((server) => {
    const identities = (updates.get(server.id) ?? []).map(({ launch }) => identifyServer(launch));
    const versions = identities.flatMap((identity) => exactVersionOf(identity) ?? []);
    return { ...server, updates: [...new Set(versions)].sort() };
  });
}

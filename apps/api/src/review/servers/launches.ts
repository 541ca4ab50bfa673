import { launchKey } from "@ambit/launch/identity";
import { withVariables } from "@ambit/launch/redaction";
import type { ServerLaunch } from "@ambit/schema";
import { launchSchema, REDACTED } from "@ambit/schema";
import { and, eq, sql } from "drizzle-orm";
import { clientsLoading } from "../../fleet/inventory/identified.ts";
import type { Database } from "../../platform/database/database.ts";
import { commonest, commonestFirst } from "../../platform/group-by.ts";
import type { Draft } from "../assessment/draft.ts";
import { overallReview } from "../assessment/draft.ts";
import type { PlatformsOf } from "../assessment/platforms.ts";
import type { CountedLaunch } from "../counts/read-launches.ts";
import { readLaunches } from "../counts/read-launches.ts";
import { launchCounts, WHOLE_FLEET } from "../counts/tables.ts";
import { isLaunchedIn, isUnreviewedIn } from "./list.ts";
import { launchInUse, MOST_LAUNCHES } from "./uses.ts";

const MOST_VALUES = 50;

/** Unreviewed ones first, then by people. */
export async function readLaunchesOf(
  db: Database,
  serverId: string,
  group: string,
): Promise<CountedLaunch[]> {
  const ofServer = and(eq(launchCounts.serverId, serverId), isLaunchedIn(group));
  const unreviewed = await readLaunches(db, and(ofServer, isUnreviewedIn(group)), MOST_LAUNCHES);
  const decided = and(ofServer, sql`(${isUnreviewedIn(group)}) is not true`);
  return [...unreviewed, ...(await readLaunches(db, decided, MOST_LAUNCHES - unreviewed.length))];
}

export function describeLaunch(
  counted: CountedLaunch,
  draft: Draft,
  platformsOf: PlatformsOf,
  group: string,
  drifting: Set<string | null>,
): ServerLaunch {
  const { launchId, launch, people, guardedPeople, version, pinned, entries: all } = counted;
  const groups = counted.groups.filter((name) => group === WHOLE_FLEET || name === group);
  const holdsSecret = launchKey(launch).includes(REDACTED);
  const cases = groups.flatMap((name) =>
    platformsOf(launchId, name).flatMap((platform) =>
      all.map((entry) => ({ draft: draft.of(name, platform), inUse: launchInUse(launch, entry) })),
    ),
  );
  const rulings = cases.flatMap(({ draft, inUse }) => draft.rulingOf(inUse) ?? []);
  const gaps = new Map(rulings.flatMap(({ gap }) => (gap ? [[gap.reason, gap]] : [])));
  return {
    id: launchId,
    ...launch,
    review: overallReview(cases.map(({ draft, inUse }) => draft.reviewOf(inUse))),
    ruleIds: [...new Set(rulings.map(({ rule }) => rule.id))],
    gaps: [...gaps.values()],
    people,
    guardedPeople,
    version,
    pinned,
    installedVersions: commonest(all, (entry) => entry.installedVersion),
    digests: commonestFirst(counted.digests).map((digest) => ({
      digest,
      people: counted.digests[digest] ?? 0,
      drift: drifting.has(digest),
    })),
    withVariables: holdsSecret ? (launchSchema.safeParse(withVariables(launch)).data ?? null) : null,
    names: commonest(all, (entry) => entry.name),
    clients: commonest(all, clientsLoading),
    platforms: commonest(all, (entry) => entry.platform).sort(),
    transports: commonest(all, (entry) => entry.transport),
    envNames: commonest(all, (entry) => entry.envNames).slice(0, MOST_VALUES),
    headerNames: commonest(all, (entry) => entry.headerNames).slice(0, MOST_VALUES),
  };
}

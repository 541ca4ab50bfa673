// An MDM's files list only the launches that the group had when they were released. Finding those that came later takes
// as long as making a release, so a job does it and pages read its counts.
import { createCompiler, createGroupJudge, isStopped } from "@ambit/policy/release";
import { isServerRule } from "@ambit/policy/server-rules";
import type { Parsed } from "@ambit/schema";
import { canonicalJson } from "@ambit/text/formats";
import { and, eq, sql } from "drizzle-orm";
import { clientsLoading } from "../../fleet/inventory/identified.ts";
import type { Database } from "../../platform/database/database.ts";
import { upsertRow } from "../../platform/database/one-row.ts";
import { giveWay, runPaced } from "../../platform/give-way.ts";
import { groupBy } from "../../platform/group-by.ts";
import { fromNowInDatabase, isDue, MINUTE_MS } from "../../platform/time.ts";
import { groups } from "../../policy/groups/tables.ts";
import { readServersFor } from "../spellings/group-servers.ts";
import { withNamesKept } from "../spellings/names.ts";
import { spellingsOf } from "../spellings/spellings.ts";
import { readVersion, type Version } from "../stored/builds.ts";
import { type CurrentRelease, readCurrentReleases } from "../stored/current.ts";
import { isPublished } from "../stored/held.ts";
import { makeJudge } from "../stored/judges.ts";
import { Texts } from "../stored/texts.ts";
import { unlistedCounts } from "./tables.ts";

type Unlisted = Parsed<"GET /releases/unlisted", "response">["items"][number];
type Counts = Omit<Unlisted, "group">;

/** A count is followed by a rest this many times as long, so that a large fleet's take little of the service's time. */
const REST_FACTOR = 50;
const LONGEST_REST_MS = 15 * MINUTE_MS;
/** Past this many, the other groups wait for the job's next turn, so that they do not slow a preview all at once. */
const MOST_SPELLINGS_IN_TURN = 2000;

async function countIn(
  db: Database,
  texts: Texts,
  groupName: string,
  { policy, build }: Version,
): Promise<Counts> {
  const counts = { allowed: 0, denied: 0 };
  const rules = policy.rules.filter(isServerRule);
  if (rules.length === 0) return counts;
  const servers = await readServersFor(db, groupName, policy, rules);
  const spellings = await spellingsOf(policy, servers);
  const again = await withNamesKept(texts, { policy, build }, { ...policy, spellings });
  for (const [platform, own] of groupBy(servers, (server) => server.platform)) {
    await giveWay();
    if (canonicalJson([again.spellings?.[platform]]) === canonicalJson([policy.spellings?.[platform]]))
      continue;
    const before = await makeJudge(texts, build, platform);
    const after = createGroupJudge(again, platform, (await runPaced(createCompiler(again)(platform))).files);
    for (const server of own.flatMap((each) => clientsLoading(each).map((client) => ({ ...each, client })))) {
      await giveWay();
      const [was, now] = [before(server), after(server)];
      if (isStopped(was) && now.verdict === "allowed") counts.allowed += server.installations;
      if (was.verdict === "blocked" && !was.enforced && isStopped(now)) counts.denied += server.installations;
    }
  }
  return counts;
}

/** In each group that an MDM ships files to, and that has rested. */
export async function countUnlisted(db: Database): Promise<void> {
  const shipped = [...(await readCurrentReleases(db)).values()].filter(
    (release) => release.settings.delivery === "mdm" && isPublished(release),
  );
  const counted = await db
    .select({ name: unlistedCounts.groupName, isDue: isDue(unlistedCounts.dueAt, LONGEST_REST_MS) })
    .from(unlistedCounts)
    .orderBy(unlistedCounts.dueAt);
  // Those that have waited longest go first, so that each gets its turn.
  const placeOf = ({ groupName }: CurrentRelease): number =>
    counted.findIndex(({ name }) => name === groupName);
  const due = shipped
    .filter((release) => counted[placeOf(release)]?.isDue ?? true)
    .sort((one, other) => placeOf(one) - placeOf(other));
  let spellingCount = 0;
  for (const release of due) {
    const { groupName } = release;
    const start = performance.now();
    const texts = new Texts(db);
    const version = await readVersion(texts, release.build);
    const counts = await countIn(db, texts, groupName, version);
    const restMs = Math.min((performance.now() - start) * REST_FACTOR * shipped.length, LONGEST_REST_MS);
    const row = { ...counts, releaseNumber: release.number, dueAt: fromNowInDatabase(restMs) };
    await upsertRow(db, unlistedCounts, unlistedCounts.groupName, { groupName, ...row });
    spellingCount += Object.values(version.policy.spellings ?? {}).flat().length;
    if (spellingCount > MOST_SPELLINGS_IN_TURN) return;
  }
}

/** A group that has had a release since it was counted is left out until its next count. */
export function listUnlisted(db: Database): Promise<Unlisted[]> {
  const { groupName, releaseNumber, allowed, denied } = unlistedCounts;
  return db
    .select({ group: groupName, allowed, denied })
    .from(unlistedCounts)
    .innerJoin(groups, and(eq(groups.name, groupName), eq(groups.releaseNumber, releaseNumber)))
    .where(sql`${allowed} + ${denied} > 0`)
    .orderBy(groupName);
}

import type { FleetSkill, Page, Parsed } from "@ambit/schema";
import { and, eq, getTableColumns, type SQL, sql } from "drizzle-orm";
import { skillHolds } from "../../fleet/inventory/search.ts";
import { skills } from "../../fleet/inventory/tables.ts";
import { type Database, idsOf, isIf } from "../../platform/database/database.ts";
import { isAmong } from "../../platform/database/many-rows.ts";
import { groupBy } from "../../platform/group-by.ts";
import { descending, type Order, readPage } from "../../platform/paging.ts";
import { isKnownBad } from "../assessment/reassess.ts";
import { skillCounts, WHOLE_FLEET } from "../counts/tables.ts";

type SkillQuery = Parsed<"GET /skills", "query">;

/** A condition on `skillCounts`. */
function isVersionWhere(condition: SQL): SQL {
  return sql`${skillCounts.versionId} in (select version_id from ${skills} where ${condition})`;
}

/** By their `versionId`, in that order. */
export async function readSkills(db: Database, ids: string[], group = WHOLE_FLEET): Promise<FleetSkill[]> {
  const rows = await db
    .select({
      ...getTableColumns(skills),
      people: skillCounts.people,
      knownBad: sql<boolean>`${isKnownBad} is true`,
    })
    .from(skills)
    .innerJoin(
      skillCounts,
      and(eq(skillCounts.versionId, skills.versionId), eq(skillCounts.groupName, group)),
    )
    .where(isAmong(skills.versionId, ids))
    .orderBy(skills.firstSeenAt);
  const byVersion = groupBy(rows, ({ versionId }) => versionId);
  return ids.flatMap((id) => {
    const readings = byVersion.get(id);
    if (!readings) return [];
    const [{ skill, people, knownBad, firstSeenAt }] = readings;
    const all = (list: "scripts" | "grantedTools" | "hosts" | "secretNames"): string[] =>
      [...new Set(readings.flatMap((reading) => reading.skill[list]))].sort();
    return {
      id,
      name: skill.name,
      digest: skill.digest ?? null,
      people,
      knownBad,
      usesShell: readings.some((reading) => reading.skill.usesShell),
      scripts: all("scripts"),
      grantedTools: all("grantedTools"),
      hosts: all("hosts"),
      secretNames: all("secretNames"),
      firstSeenAt: firstSeenAt.toISOString(),
    };
  });
}

/** A condition on `skillCounts`. `q` is looked for in names, digests and hosts. */
export function skillsMatching({
  q,
  group = WHOLE_FLEET,
  knownBad,
}: Omit<SkillQuery, "limit">): SQL | undefined {
  return and(
    eq(skillCounts.groupName, group),
    q ? isVersionWhere(skillHolds(q)) : undefined,
    isIf(knownBad, isVersionWhere(isKnownBad)),
  );
}

export const skillOrder: Order = descending(skillCounts.people, skillCounts.versionId);

export async function listSkills(db: Database, query: SkillQuery): Promise<Page<FleetSkill>> {
  const page = await readPage(query, skillOrder, skillsMatching(query), (position) =>
    db.select({ id: skillCounts.versionId, position }).from(skillCounts),
  );
  return { ...page, items: await readSkills(db, idsOf(page.items), query.group) };
}

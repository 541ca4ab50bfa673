import { identifyServer, splitKey } from "@ambit/launch/identity";
import { launchOf, rememberByObject } from "@ambit/policy/rules";
import { describeRule } from "@ambit/policy/server-rules";
import type { Rule, TimelineEvent } from "@ambit/schema";
import { eq, gte, min, or, sql } from "drizzle-orm";
import { auditEvents } from "../../access/audit/tables.ts";
import { findings } from "../../fleet/inventory/tables.ts";
import { anyHolds, type Database, rowsOf } from "../../platform/database/database.ts";
import { groupBy } from "../../platform/group-by.ts";
import { datesAsText, MINUTE_MS } from "../../platform/time.ts";
import { type Build, releaseGroups, releases } from "../../releases/stored/tables.ts";
import { Texts } from "../../releases/stored/texts.ts";
import { namesAdvisory } from "../../review/counts/findings.ts";
import { everyInstallation, type Scope } from "./scope.ts";

type Event = Omit<TimelineEvent, "at"> & { at: Date };

/** One event for each day on which people first had it, and one for each on which people were rid of it. */
async function readArrivalsAndRemovals(db: Database, { isAffected }: Scope): Promise<Event[]> {
  const days = await rowsOf<{ event: string; ms: number; people: number }>(
    db,
    sql`
      with people as (
        select min(installations.first_seen_at) as first_at,
          case when bool_and(installations.ended_at is not null) then max(installations.ended_at) end as last_at
        from ${everyInstallation} where ${isAffected} group by accounts.person_id
      )
      select 'First seen' as event, extract(epoch from min(first_at))::float8 * 1000 as ms, count(*) as people
      from people group by (first_at at time zone 'UTC')::date
      union all
      select 'Removed', extract(epoch from max(last_at))::float8 * 1000, count(*)
      from people where last_at is not null group by (last_at at time zone 'UTC')::date`,
  );
  return days.map(({ event, ms, people }) => ({
    at: new Date(Math.round(ms)),
    event,
    by: null,
    detail: `${people === 1 ? "1 person" : `${people} people`} on this day`,
  }));
}

async function readDetection(db: Database, { advisoryId }: Scope): Promise<Event[]> {
  if (advisoryId === undefined) return [];
  const [row] = await db
    .select({ at: min(findings.firstSeenAt) })
    .from(findings)
    .where(namesAdvisory([advisoryId]));
  return row?.at ? [{ at: row.at, event: "Finding raised", by: null, detail: advisoryId }] : [];
}

/** The audit events that name it, and not only a package whose name contains its own. */
async function readAudited(db: Database, { keys, advisoryId }: Scope): Promise<Event[]> {
  const names = [...keys.map((key) => splitKey(key).name), advisoryId ?? []].flat();
  const rows = await db
    .select()
    .from(auditEvents)
    .where(or(...names.map((name) => anyHolds([auditEvents.target, auditEvents.details], name))))
    .orderBy(auditEvents.sequence);
  const wholeName = new RegExp(
    `(?<![\\w/.-])(?:${names.map((name) => name.replace(/\W/g, "\\$&")).join("|")})(?![\\w-])`,
    "i",
  );
  return rows.flatMap(({ at, action, actor, target, details, sequence }) => {
    const [name] = wholeName.exec(`${target} ${details}`) ?? [];
    if (name === undefined) return [];
    // An event's target is often an id, which tells an auditor nothing.
    const { rules } = JSON.parse(details);
    const named = (Array.isArray(rules) ? rules : [])
      .map((rule: Rule) => `${rule.action} ${describeRule(rule)}`)
      .filter((text) => wholeName.test(text));
    return { at, event: action, by: actor, detail: `${named.join(", ") || name} (audit event ${sequence})` };
  });
}

/** The releases from this time on that gave a group a deny of it, or took one away. */
async function readReleased(db: Database, { keys }: Scope, since: Date): Promise<Event[]> {
  const rows = await db
    .select({
      release: releases,
      group: releaseGroups.groupName,
      build: sql<Pick<Build, "policy" | "denies">>`${releaseGroups.build} - 'outputs'`,
    })
    .from(releases)
    .innerJoin(releaseGroups, eq(releaseGroups.number, releases.number))
    .where(gte(releases.createdAt, since))
    .orderBy(releases.number, releaseGroups.groupName);
  const deniesIt = rememberByObject((rule: Rule) =>
    keys.includes(rule.server ?? identifyServer(launchOf(rule)).key),
  );
  const byGroup = new Map<string, string[]>();
  const changes = [];
  const texts = new Texts(db);
  for (const { release, group, build } of rows) {
    const after = (await texts.readDenies(build)).filter(deniesIt).map(describeRule);
    const before = byGroup.get(group) ?? [];
    byGroup.set(group, after);
    for (const deny of new Set([...before, ...after]))
      if (before.includes(deny) !== after.includes(deny))
        changes.push({ release, group, deny, event: after.includes(deny) ? "Deny released" : "Deny lifted" });
  }
  return [
    ...groupBy(changes, ({ release, event, deny }) => `${release.number} ${event} ${deny}`).values(),
  ].map((alike) => {
    const [{ release, event, deny }] = alike;
    const detail = `${deny}, in release ${release.number} (${release.kind}) to ${alike.map(({ group }) => group).join(", ")}`;
    return { at: release.createdAt, event, by: release.createdBy, detail };
  });
}

export async function readTimeline(db: Database, scope: Scope): Promise<TimelineEvent[]> {
  const audited = await readAudited(db, scope);
  // No deny is released before it is audited, but one transaction's times differ a little.
  const since = audited[0] && new Date(audited[0].at.getTime() - MINUTE_MS);
  const events = [
    ...(await readArrivalsAndRemovals(db, scope)),
    ...(await readDetection(db, scope)),
    ...audited,
    ...(since ? await readReleased(db, scope, since) : []),
  ];
  return events.sort((one, other) => Number(one.at) - Number(other.at)).map(datesAsText);
}

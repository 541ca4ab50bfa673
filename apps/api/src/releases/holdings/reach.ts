// Which accounts and launches a plan could affect.

import { EMPTY_POLICY } from "@ambit/policy/release";
import { platforms } from "@ambit/schema";
import { type SQL, sql } from "drizzle-orm";
import { entries, installations, launches } from "../../fleet/inventory/tables.ts";
import { containing, type Database } from "../../platform/database/database.ts";
import { giveWay } from "../../platform/give-way.ts";
import { groupBy } from "../../platform/group-by.ts";
import { mayBeOneOf, mayMatch } from "../../review/assessment/draft.ts";
import type { Plan, Step } from "../plan/plan.ts";
import { isUpToDate } from "../stored/builds.ts";
import { contendedIn, type Member, readMembers } from "./members.ts";
import { type PreviewScope, scopeOf } from "./scope.ts";

function transitionOf({ before, after }: Step): string {
  return [before?.build.policy, before?.build.builtBy, after.build.policy, after.build.builtBy].join(" ");
}

/** Together, the steps of the groups that go from one policy to one other. */
export function alikeSteps({ steps }: Plan): Iterable<[Step, ...Step[]]> {
  return groupBy(steps, transitionOf).values();
}

/** A query for the ids of the launches that a plan could affect. Undefined when that is all of them. */
async function launchesAtStake(plan: Plan): Promise<SQL | undefined> {
  const scopes: PreviewScope[] = [];
  for (const [{ before, after }] of alikeSteps(plan)) {
    // Rules say what files hold only where this version compiled them.
    if (![before, after].every((version) => !version || isUpToDate(version.build))) return undefined;
    for (const platform of platforms) {
      await giveWay();
      const scope = scopeOf(before?.policy ?? EMPTY_POLICY, after.policy, platform);
      if (!scope) return undefined;
      scopes.push(scope);
    }
  }
  const names = [...new Set(scopes.flatMap((scope) => scope.names))].map(containing);
  return sql`
    select id from ${launches} where ${mayMatch(scopes.flatMap(({ lookUpKeys }) => lookUpKeys))}
    union select id from ${launches} where ${mayBeOneOf(scopes.flatMap(({ deniedCommands }) => deniedCommands))}
    union select launch_id from ${installations} where ended_at is null and entry_id = any(array(
      select id from ${entries} where regexp_replace(lower(entry ->> 'name'), '[^a-z0-9]', '', 'g') like any(${sql.param(names)}::text[])
    ))`;
}

/** The plan's accounts, and a query for the ids of the launches that it could affect, unless that is all of them. */
export async function readReach(
  db: Database,
  plan: Plan,
): Promise<{ members: Map<number, Member>; atStake?: SQL }> {
  const ruled = await launchesAtStake(plan);
  const members = await readMembers(db, plan.steps, ruled);
  const atStake = ruled && sql`${ruled} union select unnest(${sql.param(contendedIn(members))}::uuid[])`;
  return { members, atStake };
}

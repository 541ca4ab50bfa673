import { clientIds, type DeviceFilter, type FindingCode, gateNames, gateStates } from "@ambit/schema";
import { and, eq, inArray, isNotNull, isNull, not, or, type SQL, sql } from "drizzle-orm";
import type { PgTable } from "drizzle-orm/pg-core";
import { validate as isUuid } from "uuid";
import { hasStatus, isCounted, isPartlyScanned, isRefused } from "../../fleet/devices/status.ts";
import { devices } from "../../fleet/devices/tables.ts";
import { holds } from "../../fleet/inventory/search.ts";
import {
  accountSkills,
  accounts,
  entries,
  findings,
  installations,
  occurrences,
  skills,
  traits,
} from "../../fleet/inventory/tables.ts";
import { checkTrait, clientTrait, EXPOSED_TRAIT, gateTrait } from "../../fleet/inventory/traits.ts";
import { type Database, idsOf, isIf } from "../../platform/database/database.ts";
import { namesAdvisory } from "../counts/findings.ts";
import { holdersOfTraits } from "../counts/traits.ts";

const MOST_FETCHED_DEVICES = 500;

function hasRow(table: PgTable, condition: SQL | undefined): SQL {
  return sql`exists(select from ${table} where account_id = ${accounts.id} and ${condition})`;
}

function hasTrait(wanted: string[]): SQL {
  return sql`${accounts.id} in (${holdersOfTraits(wanted)})`;
}

function hasInstallation(...conditions: (SQL | undefined)[]): SQL {
  return hasRow(installations, and(isNull(installations.endedAt), ...conditions));
}

function hasEntry(condition: SQL): SQL {
  return sql`${installations.entryId} = any(array(select id from ${entries} where ${condition}))`;
}

function hasSkill(condition: SQL): SQL {
  return hasRow(accountSkills, sql`skill_id = any(array(select id from ${skills} where ${condition}))`);
}

function hasOccurrence(condition: SQL): SQL {
  return hasRow(occurrences, and(isNull(occurrences.endedAt), condition));
}

function hasFinding(code: FindingCode, condition: SQL): SQL {
  return hasOccurrence(sql`finding_id in (select id from ${findings} where code = ${code} and ${condition})`);
}

function gateTraits({ client, gate, gateState }: DeviceFilter): string[] {
  return (client ? [client] : clientIds).flatMap((id) =>
    (gate ? [gate] : gateNames).flatMap((name) =>
      (gateState ? [gateState] : gateStates).map((state) => gateTrait(id, name, state)),
    ),
  );
}

function hasDigest(digest: string, launch: string | undefined): SQL {
  const isInstalled = hasEntry(sql`entry ->> 'digest' = ${digest}`);
  if (launch) return hasInstallation(eq(installations.launchId, launch), isInstalled);
  return sql`${accounts.id} in (
    select account_id from ${installations} where ended_at is null and ${isInstalled}
    union select account_id from ${accountSkills} join ${skills} on id = skill_id where skill ->> 'digest' = ${digest})`;
}

function* accountConditions(filter: DeviceFilter): Generator<SQL> {
  const { server, launch, digest, client, gate, gateState, finding, advisory, possibleAdvisory } = filter;
  const { skill, connector, exposed, check, checkState = "fail" } = filter;
  if (server)
    yield hasInstallation(
      eq(installations.serverId, server),
      client && sql`exists(select from ${entries} where id = entry_id and ${client}::text = any(clients))`,
    );
  if (gate || gateState) yield hasTrait(gateTraits(filter));
  else if (client && !server) yield hasTrait([clientTrait(client)]);
  if (digest) yield hasDigest(digest, launch);
  else if (launch) yield hasInstallation(eq(installations.launchId, launch));
  if (finding) yield hasOccurrence(eq(occurrences.findingId, finding));
  if (advisory) yield hasFinding("known-vulnerability", namesAdvisory([advisory]));
  if (possibleAdvisory) {
    yield hasFinding("unknown-version", namesAdvisory([possibleAdvisory]));
    // Someone who is certainly affected on another machine counts as that alone.
    yield sql`not exists(select from (select person_id from ${accounts} where ${and(
      isListed(filter),
      filter.group === undefined ? undefined : sql`coalesce(counted_in = ${filter.group}, true)`,
      hasFinding("known-vulnerability", namesAdvisory([possibleAdvisory])),
    )}) as affected where affected.person_id = ${accounts.personId})`;
  }
  if (skill) yield hasSkill(eq(skills.versionId, skill));
  if (connector) yield hasFinding("unlisted-connector", eq(findings.subject, connector));
  if (exposed !== undefined)
    yield exposed ? hasTrait([EXPOSED_TRAIT]) : not(hasRow(traits, eq(traits.trait, EXPOSED_TRAIT)));
  if (check) yield hasTrait([checkTrait(check, checkState)]);
}

/** A condition on `accounts`: those behind a count, unless the filter asks for devices of some status. */
export function isListed({ status }: DeviceFilter): SQL {
  return status ? isNull(accounts.endedAt) : isNotNull(accounts.countedIn);
}

/** A condition on `accounts`. Undefined when the filter says nothing of what they have. */
export function accountCondition(filter: DeviceFilter): SQL | undefined {
  const conditions = [...accountConditions(filter)];
  return conditions.length === 0 ? undefined : and(isListed(filter), ...conditions);
}

/** A condition on `devices`. */
export function deviceCondition(filter: DeviceFilter): SQL | undefined {
  const { group, platform, status, counted, partial, refused } = filter;
  return and(
    group === undefined ? undefined : eq(devices.groupName, group),
    platform && eq(devices.platform, platform),
    status && hasStatus(status),
    isIf(counted, isCounted),
    isIf(partial, isPartlyScanned),
    isIf(refused, isRefused),
  );
}

export function hasAccount(condition: SQL | undefined): SQL | undefined {
  return (
    condition &&
    sql`exists(select from ${accounts} where ${accounts.deviceId} = ${devices.id} and ${condition})`
  );
}

export function deviceNamed(text: string): SQL | undefined {
  return or(
    holds(devices.hostname, text),
    holds(devices.serial, text),
    holds(devices.owner, text),
    isUuid(text) ? eq(devices.id, text) : undefined,
  );
}

export function accountNamed(text: string): SQL {
  return sql`(${holds(accounts.name, text)} and ${accounts.endedAt} is null)`;
}

/**
 * A condition on `devices` that keeps at least those with this text in their own or an account's name. No index can
 * serve the two tables at once, so a few matches are fetched first. With many, a page fills soon by reading in order.
 */
export async function narrowByName(db: Database, text: string | undefined): Promise<SQL | undefined> {
  if (!text) return undefined;
  const found = await Promise.all([
    db.select({ id: devices.id }).from(devices).where(deviceNamed(text)).limit(MOST_FETCHED_DEVICES),
    db.select({ id: accounts.deviceId }).from(accounts).where(accountNamed(text)).limit(MOST_FETCHED_DEVICES),
  ]);
  if (found.some((rows) => rows.length === MOST_FETCHED_DEVICES)) return undefined;
  return inArray(devices.id, idsOf(found.flat()));
}

// Which installations an incident is about.

import { matchAdvisories, packagesOf } from "@ambit/findings/advisories";
import { identifyServer, type PlacedLaunch, splitKey } from "@ambit/launch/identity";
import { rangeSyntaxOf } from "@ambit/launch/versions";
import type { HistoryItem, IncidentSubject } from "@ambit/schema";
import { eq, type SQL, sql } from "drizzle-orm";
import { devices } from "../../fleet/devices/tables.ts";
import { accounts, entries, installations, launches } from "../../fleet/inventory/tables.ts";
import { contentId } from "../../platform/database/content-id.ts";
import { type Database, rowsOf } from "../../platform/database/database.ts";
import { readRow } from "../../platform/database/one-row.ts";
import { invalid } from "../../platform/errors.ts";
import { mayName, packageKeysOf } from "../../review/advisories/store.ts";
import { advisories } from "../../review/assessment/tables.ts";

type Match = Pick<HistoryItem, "version" | "certain"> & { packageKey?: string };

export interface Scope {
  title: string;
  /** Of the servers or packages that it names. */
  keys: string[];
  advisoryId?: string;
  /** Undefined for a version that is not affected. */
  match: (launch: PlacedLaunch, installedVersion: string | undefined) => Match | undefined;
  /** A condition on `installations`, `launches` and `entries`, for those that have ended too. */
  isAffected: SQL;
}

/** Can follow `from`. Every row has its match, but PostgreSQL skips only a left join when nothing is read from it. */
export const everyInstallation = sql`${installations}
  left join ${launches} on launches.id = launch_id left join ${entries} on entries.id = entry_id
  join ${accounts} on accounts.id = account_id left join ${devices} on devices.id = device_id`;

/** Equal for installations that run the same code. Of a bridge or a second package, only the launch says the version. */
const versionKey = sql`json_build_array(package_key, launches.version, entry ->> 'installedVersion',
  case when cardinality(look_up_keys) > 1 then launch_id end)::text`;

/** `near` is a condition on `launches`. Each version is tested once, however many launches have it. */
async function narrowToVersions(db: Database, near: SQL, match: Scope["match"]): Promise<SQL> {
  const rows = await rowsOf<{ key: string; launch: PlacedLaunch; installed: string | null }>(
    db,
    sql`select distinct on (key) ${versionKey} as key, launch, entry ->> 'installedVersion' as installed
      from ${launches}, lateral (select distinct launch_id, entry_id from ${installations} where launch_id = launches.id) as own
      join ${entries} on entries.id = entry_id where ${near}`,
  );
  const affected = rows
    .filter(({ launch, installed }) => match(launch, installed ?? undefined))
    .map(({ key }) => key);
  return sql`(${near} and ${versionKey} = any(${sql.param(affected)}::text[]))`;
}

async function scopeOfAdvisory(db: Database, id: string): Promise<Scope> {
  const { advisory } = await readRow(db, advisories, id, "advisory");
  const [records, keys] = [[advisory], packageKeysOf(advisory)];
  const match: Scope["match"] = (launch, installedVersion) => {
    const matches = packagesOf(launch, installedVersion).flatMap((named) =>
      matchAdvisories(records, named).map(({ status, version }) => ({
        packageKey: named.key,
        version: version ?? null,
        certain: status === "affected" && version !== undefined,
      })),
    );
    return matches.find(({ certain }) => certain) ?? matches[0];
  };
  const title = `${keys.map((key) => splitKey(key).name).join(", ")} (${id})`;
  return { title, keys, advisoryId: id, match, isAffected: await narrowToVersions(db, mayName(keys), match) };
}

async function scopeOfServer(db: Database, key: string, versions: string | undefined): Promise<Scope> {
  const syntax = rangeSyntaxOf(key);
  if (versions && !syntax?.isValid(versions)) {
    const remedy = syntax
      ? `Write a range such as ${syntax.examples}.`
      : "This kind of server has none, so leave them out.";
    throw invalid(`The versions cannot be read. ${remedy}`);
  }
  const match: Scope["match"] = (launch, installedVersion) => {
    const { version = installedVersion } = identifyServer(launch);
    if (!versions || version === undefined) return { version: version ?? null, certain: !versions };
    return syntax?.mayInclude(versions, version)
      ? { version, certain: syntax.includes(versions, version) }
      : undefined;
  };
  const isOfServer = eq(installations.serverId, contentId(key));
  const isAffected = versions
    ? sql`(${isOfServer} and ${await narrowToVersions(db, eq(launches.serverId, contentId(key)), match)})`
    : isOfServer;
  return { title: [splitKey(key).name, versions].filter(Boolean).join(" "), keys: [key], match, isAffected };
}

export function readScope(
  db: Database,
  { server = "", versions, advisory }: IncidentSubject,
): Promise<Scope> {
  return advisory === undefined ? scopeOfServer(db, server, versions) : scopeOfAdvisory(db, advisory);
}

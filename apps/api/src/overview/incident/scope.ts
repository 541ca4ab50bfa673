// Which installations an incident is about.

import { matchAdvisories } from "@ambit/findings/advisories";
import { type PlacedLaunch, splitKey } from "@ambit/launch/identity";
import { rangeSyntaxOf } from "@ambit/launch/versions";
import { checkRule } from "@ambit/policy/rules";
import { lookUpKeysOfRule } from "@ambit/policy/server-rules";
import { type IncidentSubject, ruleInputSchema } from "@ambit/schema";
import { eq, ne, or, type SQL, sql } from "drizzle-orm";
import { devices } from "../../fleet/devices/tables.ts";
import { asOthersKey } from "../../fleet/inventory/account-rows.ts";
import { accounts, entries, installations, launches, servers } from "../../fleet/inventory/tables.ts";
import { contentId } from "../../platform/database/content-id.ts";
import { type Database, idsOf, rowsOf } from "../../platform/database/database.ts";
import { isAmong } from "../../platform/database/many-rows.ts";
import { readRow } from "../../platform/database/one-row.ts";
import { invalid } from "../../platform/errors.ts";
import { mapPaced } from "../../platform/give-way.ts";
import { packageKeysOf } from "../../review/advisories/store.ts";
import { mayMatch } from "../../review/assessment/draft.ts";
import { advisories } from "../../review/assessment/tables.ts";
import { createMatcher, type Matcher } from "./match.ts";

export interface Scope {
  title: string;
  /** Of the servers or packages that it names. */
  keys: string[];
  advisoryId?: string;
  match: Matcher;
  /** A condition on `installations`, `launches` and `entries`, for those that have ended too. */
  isAffected: SQL;
  /** The same in parts with no server in common, where each has an index that the whole could not use. */
  parts?: SQL[];
}

/** Can follow `from`. Every row has its match, but PostgreSQL skips only a left join when nothing is read from it. */
export const everyInstallation = sql`${installations}
  left join ${launches} on launches.id = launch_id left join ${entries} on entries.id = entry_id
  join ${accounts} on accounts.id = account_id left join ${devices} on devices.id = device_id`;

/** Equal for installations that run the same code. Of a bridge or a second package, only the launch says the version. */
const versionKey = sql`json_build_array(package_key, launches.version, entry ->> 'installedVersion',
  case when cardinality(look_up_keys) > 1 then launch_id end)::text`;

type Held = { key: string; launch: PlacedLaunch; installed: string | null };

/** The end of a `select`, with a row for each launch and each entry that it has or had. */
const held = sql`launch, entry ->> 'installedVersion' as installed
  from ${launches}, lateral (select distinct launch_id, entry_id from ${installations} where launch_id = launches.id) as own
  join ${entries} on entries.id = entry_id`;

async function keepMatching<Row extends Held>(rows: Row[], match: Matcher): Promise<Row[]> {
  const matches = await mapPaced(rows, ({ launch, installed }) => match(launch, installed ?? undefined));
  return rows.filter((_row, index) => matches[index]);
}

function isKeyOf(key: SQL, rows: Held[]): SQL {
  return sql`${key} = any(${sql.param(rows.map((row) => row.key))}::text[])`;
}

/** `near` is a condition on `launches`. Each version is tested once, however many launches have it. */
async function narrowToVersions(db: Database, near: SQL, match: Matcher): Promise<SQL> {
  const query = sql`select distinct on (key) ${versionKey} as key, ${held} where ${near}`;
  const affected = await keepMatching(await rowsOf<Held>(db, query), match);
  return sql`(${near} and ${isKeyOf(versionKey, affected)})`;
}

/** The installations of other servers that have this one in their launch, or may. No condition if there are none. */
async function amongOthers(db: Database, key: string, match: Matcher): Promise<SQL[]> {
  const keys = lookUpKeysOfRule({ server: key }).map((each) => (each === key ? asOthersKey(key) : each));
  const pair = sql`launch_id::text || entry_id::text`;
  const rows = await rowsOf<Held & { id: string }>(
    db,
    sql`select launches.id, ${pair} as key, ${held}
      where ${mayMatch(keys)} and ${ne(launches.serverId, contentId(key))}`,
  );
  const affected = await keepMatching(rows, match);
  if (affected.length === 0) return [];
  return [sql`(${isAmong(installations.launchId, idsOf(affected))} and ${isKeyOf(pair, affected)})`];
}

async function scopeOfAdvisory(db: Database, id: string): Promise<Scope> {
  const { advisory } = await readRow(db, advisories, id, "advisory");
  const [records, keys] = [[advisory], packageKeysOf(advisory)];
  const match = createMatcher(keys, (key, version) => {
    const [found] = matchAdvisories(records, { key, version });
    return found && found.version !== undefined;
  });
  const near = mayMatch(keys.flatMap((server) => lookUpKeysOfRule({ server })));
  const title = `${keys.map((key) => splitKey(key).name).join(", ")} (${id})`;
  return { title, keys, advisoryId: id, match, isAffected: await narrowToVersions(db, near, match) };
}

const anyDeny = ruleInputSchema.parse({ action: "deny", reason: "To check a key" });

/** A key in another form would find nobody, which reads as an all-clear. */
async function checkKey(db: Database, key: string): Promise<void> {
  const [problem] = checkRule({ ...anyDeny, server: key }).problems;
  if (problem && (await db.$count(servers, eq(servers.id, contentId(key)))) === 0)
    throw invalid(problem.message);
}

async function scopeOfServer(db: Database, key: string, versions: string | undefined): Promise<Scope> {
  await checkKey(db, key);
  const syntax = rangeSyntaxOf(key);
  if (versions && !syntax?.isValid(versions)) {
    const remedy = syntax
      ? `Write a range such as ${syntax.examples}.`
      : "This kind of server has none, so leave them out.";
    throw invalid(`The versions cannot be read. ${remedy}`);
  }
  const match = createMatcher([key], (_key, version) => {
    if (!versions || version === undefined) return !versions;
    return syntax?.mayInclude(versions, version) ? syntax.includes(versions, version) : undefined;
  });
  const isOfServer = eq(installations.serverId, contentId(key));
  const isOwn = versions
    ? sql`(${isOfServer} and ${await narrowToVersions(db, eq(launches.serverId, contentId(key)), match)})`
    : isOfServer;
  const parts = [isOwn, ...(await amongOthers(db, key, match))];
  const title = [splitKey(key).name, versions].filter(Boolean).join(" ");
  return { title, keys: [key], match, parts, isAffected: or(...parts) ?? isOwn };
}

export function readScope(
  db: Database,
  { server = "", versions, advisory }: IncidentSubject,
): Promise<Scope> {
  return advisory === undefined ? scopeOfServer(db, server, versions) : scopeOfAdvisory(db, advisory);
}

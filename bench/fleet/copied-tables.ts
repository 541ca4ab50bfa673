import { inCopy, isOwn, type Multiplication } from "./copies.ts";

/** Above any number that the seeded fleet has used, and small enough for an integer after 2,000 copies. */
const NUMBERS_PER_COPY = 1_000_000;

function copiedNumber(column: string): string {
  return `${column} + copy * ${NUMBERS_PER_COPY}`;
}

/** Only its end changes, so that it stays a valid UUID. */
function copiedId(column: string): string {
  return `(left(${column}::text, 24) || left(md5(${column}::text || copy), 12))::uuid`;
}

/** The tables as they are after migration 0003, for timing the upgrade from them. */
export const releasedTables: Multiplication = {
  before: `create temporary table own as select id from facts where ${isOwn("fact")}; analyze own`,
  tables: [
    { table: "devices", set: { id: copiedId("id") } },
    {
      table: "accounts",
      set: {
        device_id: copiedId("device_id"),
        fact_ids: `array(
          select case when held in (select id from own) then ${copiedNumber("held")} else held end
          from unnest(fact_ids) as held)`,
      },
    },
    { table: "facts", where: isOwn("fact"), set: { id: copiedNumber("id"), hash: "md5(hash || copy)" } },
    { table: "tallies", where: "fact_id in (select id from own)", set: { fact_id: copiedNumber("fact_id") } },
  ],
  after: (copies) => `
    update tallies set cohorts = (select jsonb_object_agg(key, value::int * ${copies + 1}) from jsonb_each(cohorts))
    where cohorts <> '{}' and fact_id < ${NUMBERS_PER_COPY} and fact_id not in (select id from own)`,
};

/** The copy's own row where the original was one person's own, and otherwise the one that everyone shares. */
function ownOrShared(...columns: string[]): Record<string, string> {
  return Object.fromEntries(
    columns.map((column) => [
      column,
      `case when ${column} in (select id from own) then ${copiedId(column)} else ${column} end`,
    ]),
  );
}

/** The id that the service would give the copy's launch, since a preview finds a release's launches by theirs. */
function copiedLaunchId(column: string): string {
  const text = `replace(launch ->> 'command', '", "', '","') || coalesce(launch ->> 'project', '')`;
  const id = `left(encode(sha256(convert_to(${inCopy(text)}, 'UTF8')), 'hex'), 32)::uuid`;
  return `case when ${column} in (select id from own) then (select ${id} from launches where id = original.${column}) else ${column} end`;
}

const isOwnRow = "id in (select id from own)";
const ofAccount = { account_id: copiedNumber("account_id") };

/** The counts are not copied: the service makes them afresh. */
export const currentTables: Multiplication = {
  // The first line turns off the checks of foreign keys, which would take most of the time.
  before: `
    set session_replication_role = replica;
    create temporary table own as
      select id from servers where ${isOwn("key")}
      union select id from launches where ${isOwn("launch")}
      union select id from skills where ${isOwn("skill")};
    insert into own select id from findings where server_id in (select id from own) or ${isOwn("subject")};
    analyze own`,
  tables: [
    { table: "devices", set: { id: copiedId("id") } },
    {
      table: "accounts",
      set: { id: copiedNumber("id"), person_id: copiedNumber("person_id"), device_id: copiedId("device_id") },
    },
    { table: "servers", where: isOwnRow, set: ownOrShared("id") },
    { table: "launches", where: isOwnRow, set: { id: copiedLaunchId("id"), ...ownOrShared("server_id") } },
    { table: "findings", where: isOwnRow, set: ownOrShared("id", "server_id") },
    { table: "skills", where: isOwnRow, set: { id: copiedId("id"), version_id: copiedId("version_id") } },
    {
      table: "installations",
      set: { ...ofAccount, ...ownOrShared("server_id"), launch_id: copiedLaunchId("launch_id") },
    },
    { table: "occurrences", set: { ...ofAccount, ...ownOrShared("finding_id") } },
    { table: "account_skills", set: { ...ofAccount, ...ownOrShared("skill_id") } },
    { table: "traits", set: ofAccount },
  ],
  after: () => `insert into changes (changed, is_decision) values ('{"everything": true}', false)`,
};

// Multiplies the devices that came through the API, since 100,000 first reports would take a quarter of an hour. This
// is the only part of the benchmark that knows the tables.
import fastifyJwt from "@fastify/jwt";
import Fastify from "fastify";
import postgres from "postgres";
import type { Stage } from "./stage.ts";
import { OWN_MARK } from "./synthetic-fleet.ts";

/** The rows of one table to copy. In its SQL, `copy` is the number of the copy, from 1. */
export interface Copying {
  table: string;
  /** Absent: every row. */
  where?: string;
  /** By column. Every other column is kept, with the copy's own mark in any text. */
  set: Record<string, string>;
}

/** How to multiply a fleet in one version's tables. `before` and `after` are SQL. */
export interface Multiplication {
  before: string;
  tables: Copying[];
  after: (copies: number) => string;
}

const TEXT_TYPES = /^(text|jsonb?)(\[\])?$/;

export function isOwn(column: string): string {
  return `${column}::text like '%${OWN_MARK}%'`;
}

/** The text with the copy's own mark. */
export function inCopy(text: string): string {
  return `replace(${text}, '${OWN_MARK}', '${OWN_MARK.slice(0, -1)}' || copy)`;
}

async function copyRows(
  sql: postgres.Sql,
  { table, where = "true", set }: Copying,
  copies: number,
): Promise<void> {
  const columns = await sql<{ name: string; type: string }[]>`
    select attname as name, format_type(atttypid, null) as type from pg_attribute
    where attrelid = ${table}::regclass and attnum > 0 and not attisdropped and attgenerated = ''`;
  const values = columns.map(
    ({ name, type }) =>
      set[name] ??
      (TEXT_TYPES.test(type) ? `${inCopy(`original."${name}"::text`)}::${type}` : `original."${name}"`),
  );
  await sql.unsafe(`
    insert into ${table} (${columns.map(({ name }) => `"${name}"`).join()}) overriding system value
    select ${values.join()} from generate_series(1, ${copies}) as copy, ${table} as original where ${where}`);
}

/** What PostgreSQL would have done by itself while a fleet grew to this size. */
export async function vacuum(databaseUrl: string): Promise<void> {
  const sql = postgres(databaseUrl, { max: 1 });
  await sql`vacuum analyze`.then(() => sql`checkpoint`).finally(() => sql.end());
}

/** Run it while the service is stopped. */
export async function multiplyFleet(
  { simulator, jwtSecret }: Stage,
  databaseUrl: string,
  copies: number,
  { before, tables, after }: Multiplication,
): Promise<void> {
  const sql = postgres(databaseUrl, { max: 1, onnotice: () => undefined });
  try {
    await sql.unsafe(before);
    for (const copying of tables) await copyRows(sql, copying, copies);
    await sql.unsafe(after(copies));
    await vacuum(databaseUrl);
    const rows = await sql<{ id: string; hostname: string; sequence: number; reportHash: string }[]>`
      select id, hostname, sequence, report_hash as "reportHash" from devices
      where revoked_at is null and not ${sql.unsafe(isOwn("hostname"))} order by md5(hostname)`;
    const signer = Fastify();
    await signer.register(fastifyJwt, { secret: jwtSecret });
    for (const row of rows) simulator.devices.push({ ...row, credential: signer.jwt.sign({ sub: row.id }) });
  } finally {
    await sql.end();
  }
}

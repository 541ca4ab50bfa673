import { createReadStream } from "node:fs";
import { cp, mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pipeline } from "node:stream";
import { createGunzip } from "node:zlib";
import { sql } from "drizzle-orm";
import split from "split2";
import type { Config } from "../../platform/config.ts";
import { type Database, rowsOf } from "../../platform/database/database.ts";
import { countMigrations, withDatabase } from "../../platform/database/open-database.ts";
import { loadSecrets } from "../../platform/database/secret-key.ts";
import { instance } from "../../platform/database/tables.ts";
import { OperatorError } from "../../platform/errors.ts";
import { migrationsFolder } from "../../platform/package-files.ts";
import { headerSchema, lineSchema, listTables } from "./backup-file.ts";

function damaged(file: string): OperatorError {
  return new OperatorError(
    `${file} is not a whole Ambit backup. Nothing was restored; use a file that ambit-server backup wrote.`,
  );
}

async function* readLines(file: string): AsyncGenerator<unknown> {
  try {
    yield* pipeline(createReadStream(file), createGunzip(), split(JSON.parse), () => undefined);
  } catch (error) {
    throw error instanceof Error && "syscall" in error ? error : damaged(file);
  }
}

/** Rows go into the tables as they were at the backup; the next start migrates them on. */
async function copyFirstMigrations(count: number, folder: string): Promise<void> {
  await cp(migrationsFolder, folder, { recursive: true });
  const path = join(folder, "meta/_journal.json");
  const journal = JSON.parse(await readFile(path, "utf8")) as { entries: unknown[] };
  if (journal.entries.length < count)
    throw new OperatorError("This backup is from a newer Ambit. Upgrade, then restore it.");
  await writeFile(path, JSON.stringify({ ...journal, entries: journal.entries.slice(0, count) }));
}

/** Lets rows load in any order. Putting the foreign keys back checks them all. */
async function withoutConstraints(
  transaction: Database,
  tables: string[],
  load: () => Promise<number>,
): Promise<number> {
  const keys = await rowsOf<{ remove: string; add: string }>(
    transaction,
    sql`select format('alter table %s drop constraint %I', conrelid::regclass, conname) as remove,
               format('alter table %s add constraint %I %s', conrelid::regclass, conname, pg_get_constraintdef(oid)) as add
        from pg_constraint where contype = 'f' and connamespace = 'public'::regnamespace`,
  );
  for (const { remove } of keys) await transaction.execute(sql.raw(remove));
  for (const table of tables)
    await transaction.execute(sql`alter table ${sql.identifier(table)} disable trigger user`);
  const rowCount = await load();
  for (const table of tables)
    await transaction.execute(sql`alter table ${sql.identifier(table)} enable trigger user`);
  for (const { add } of keys) await transaction.execute(sql.raw(add));
  return rowCount;
}

async function loadRows(transaction: Database, tables: Map<string, string>, file: string): Promise<number> {
  // The migrations put in a few rows of their own.
  for (const table of tables.keys()) await transaction.execute(sql`delete from ${sql.identifier(table)}`);
  const lines = readLines(file);
  await lines.next();
  let loaded = 0;
  for await (const value of lines) {
    const line = lineSchema.safeParse(value).data;
    if (line && "rowCount" in line && line.rowCount === loaded) {
      for (const { name, value } of line.sequences)
        await transaction.execute(sql`select setval(quote_ident(${name}), ${value}::text::bigint)`);
      return loaded;
    }
    if (!line || !("table" in line) || !tables.has(line.table)) break;
    const table = sql.identifier(line.table);
    const columns = sql.raw(tables.get(line.table) ?? "");
    await transaction.execute(
      sql`insert into ${table} (${columns}) overriding system value
          select ${columns} from unnest(array(select jsonb_array_elements_text(${JSON.stringify(line.rows)}::text::jsonb)::public.${table}))`,
    );
    loaded += line.rows.length;
  }
  throw damaged(file);
}

async function restoreInto(db: Database, config: Config, file: string, migrations: number): Promise<number> {
  if ((await db.$count(instance)) > 0 || (await countMigrations(db)) !== migrations) {
    throw new OperatorError(
      "This database is in use already. Restore into a new AMBIT_DATA_DIR or an empty PostgreSQL database.",
    );
  }
  const rowCount = await db.transaction(async (transaction) => {
    const tables = await listTables(transaction);
    const loaded = await withoutConstraints(transaction, [...tables.keys()], () =>
      loadRows(transaction, tables, file),
    );
    await loadSecrets(transaction, config);
    return loaded;
  });
  await db.execute(sql`analyze`);
  return rowCount;
}

/** All or nothing. */
export async function restore(config: Config, file: string): Promise<void> {
  const lines = readLines(file);
  const header = headerSchema.safeParse((await lines.next()).value).data;
  await lines.return(undefined);
  if (!header) throw damaged(file);
  const folder = await mkdtemp(join(tmpdir(), "ambit-migrations-"));
  try {
    await copyFirstMigrations(header.migrations, folder);
    const rowCount = await withDatabase(
      config,
      (db) => restoreInto(db, config, file, header.migrations),
      folder,
    );
    console.log(
      `Restored ${rowCount} rows. Enrolled devices carry on once the service answers at their address.`,
    );
  } finally {
    await rm(folder, { recursive: true });
  }
}

import { existsSync } from "node:fs";
import { join } from "node:path";
import { sql } from "drizzle-orm";
import { readMigrationFiles } from "drizzle-orm/migrator";
import type { Config } from "../config.ts";
import { OperatorError } from "../errors.ts";
import { migrationsFolder } from "../package-files.ts";
import { type Database, type OpenDatabase, rowsOf } from "./database.ts";
import { openPostgres } from "./postgres-database.ts";
import { instance } from "./tables.ts";

export async function countMigrations(db: Database): Promise<number> {
  return (await rowsOf(db, sql`select 1 from drizzle.__drizzle_migrations`)).length;
}

/** An older version would write rows that the newer one's tables do not expect, or back up only some of them. */
export async function refuseNewerDatabase(db: Database): Promise<void> {
  if ((await countMigrations(db)) <= readMigrationFiles({ migrationsFolder }).length) return;
  throw new OperatorError(
    "A newer Ambit has migrated this database. Run that version, or restore a backup from before the upgrade.",
  );
}

/** Opens and migrates the configured database. */
async function openDatabase(config: Config, migrations: string): Promise<OpenDatabase> {
  if (config.DATABASE_URL)
    return openPostgres(config.DATABASE_URL, config.AMBIT_DATABASE_CONNECTIONS, migrations);
  const { openEmbedded } = await import("./embedded-database.ts");
  return openEmbedded(config.AMBIT_DATA_DIR, migrations);
}

export async function withDatabase<Result>(
  config: Config,
  work: (db: Database) => Promise<Result>,
  migrations: string = migrationsFolder,
): Promise<Result> {
  const { db, close } = await openDatabase(config, migrations);
  try {
    await refuseNewerDatabase(db);
    return await work(db);
  } finally {
    await close();
  }
}

/** For a command that, run without the service's settings, would otherwise seem to work on a new, empty database. */
export async function withServedDatabase(
  config: Config,
  work: (db: Database) => Promise<void>,
): Promise<void> {
  const place = config.DATABASE_URL ? "DATABASE_URL" : config.AMBIT_DATA_DIR;
  const refusal = new OperatorError(
    `There is no Ambit database in ${place}. Run this with the service's own AMBIT_DATA_DIR or DATABASE_URL.`,
  );
  if (!config.DATABASE_URL && !existsSync(join(config.AMBIT_DATA_DIR, "database"))) throw refusal;
  await withDatabase(config, async (db) => {
    if ((await db.$count(instance)) === 0) throw refusal;
    await work(db);
  });
}

import type { Config } from "./config.ts";
import type { Database, OpenDatabase } from "./database.ts";
import { migrationsFolder } from "./package-files.ts";
import { openPostgres } from "./postgres-database.ts";

/** Opens and migrates the configured database. */
export async function openDatabase(
  config: Config,
  migrations: string = migrationsFolder,
): Promise<OpenDatabase> {
  if (config.DATABASE_URL)
    return openPostgres(config.DATABASE_URL, config.AMBIT_DATABASE_CONNECTIONS, migrations);
  const { openEmbedded } = await import("./embedded-database.ts");
  return openEmbedded(config.AMBIT_DATA_DIR, migrations);
}

export async function withDatabase<Result>(
  config: Config,
  work: (db: Database) => Promise<Result>,
  migrations?: string,
): Promise<Result> {
  const { db, close } = await openDatabase(config, migrations);
  try {
    return await work(db);
  } finally {
    await close();
  }
}

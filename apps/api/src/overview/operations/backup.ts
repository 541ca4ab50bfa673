import { createWriteStream } from "node:fs";
import { rename } from "node:fs/promises";
import { pipeline } from "node:stream/promises";
import { createGzip } from "node:zlib";
import { sql } from "drizzle-orm";
import type { Config } from "../../platform/config.ts";
import { type Database, rowsOf } from "../../platform/database/database.ts";
import { countMigrations, withServedDatabase } from "../../platform/database/open-database.ts";
import { listTables } from "./backup-file.ts";

async function* lines(snapshot: Database, written: { rowCount: number }): AsyncGenerator<string> {
  yield `${JSON.stringify({ ambitBackup: 1, migrations: await countMigrations(snapshot) })}\n`;
  for (const table of (await listTables(snapshot)).keys()) {
    await snapshot.execute(
      sql`declare backup no scroll cursor for select (whole.*)::text as text from ${sql.identifier(table)} whole`,
    );
    for (;;) {
      const batch = await rowsOf<{ text: string }>(snapshot, sql`fetch 100 from backup`);
      if (batch.length === 0) break;
      written.rowCount += batch.length;
      yield `${JSON.stringify({ table, rows: batch.map(({ text }) => text) })}\n`;
    }
    await snapshot.execute(sql`close backup`);
  }
  const sequences = await rowsOf(
    snapshot,
    sql`select sequencename as name, last_value::text as value from pg_sequences where schemaname = 'public' and last_value is not null`,
  );
  yield `${JSON.stringify({ ...written, sequences })}\n`;
}

/** One consistent snapshot. On PostgreSQL the service may keep running. */
export async function backUp(config: Config, file: string): Promise<void> {
  const written = { rowCount: 0 };
  const unfinished = `${file}.unfinished`;
  function write(snapshot: Database): Promise<void> {
    const output = createWriteStream(unfinished, { mode: 0o600, flush: true });
    return pipeline(lines(snapshot, written), createGzip(), output);
  }
  await withServedDatabase(config, (db) => db.transaction(write, { isolationLevel: "repeatable read" }));
  await rename(unfinished, file);
  console.log(
    `Wrote ${written.rowCount} rows to ${file}. Restoring it needs the secret key too, which is not in it: keep AMBIT_SECRET_KEY or secret.key safe.`,
  );
}

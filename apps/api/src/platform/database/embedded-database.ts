import { existsSync, fsyncSync } from "node:fs";
import { mkdir, rename, rm } from "node:fs/promises";
import { join } from "node:path";
import { PGlite, types } from "@electric-sql/pglite";
import { NodeFS } from "@electric-sql/pglite/nodefs";
import { drizzle } from "drizzle-orm/pglite";
import { migrate } from "drizzle-orm/pglite/migrator";
import type { Database, OpenDatabase } from "./database.ts";
import { lockFolder } from "./folder-lock.ts";

interface EmscriptenModule {
  NODEFS: { stream_ops: { fsync?: (stream: { nfd?: number }) => number } };
}

/** PGlite never syncs as shipped. This leans on its internals, so its version is pinned and a test counts the syncs. */
class SyncedFileSystem extends NodeFS {
  override async init(...parameters: Parameters<NodeFS["init"]>): ReturnType<NodeFS["init"]> {
    const { emscriptenOpts } = await super.init(...parameters);
    emscriptenOpts.preRun?.push((module) => {
      (module as unknown as EmscriptenModule).NODEFS.stream_ops.fsync = (stream) => {
        if (stream.nfd !== undefined) fsyncSync(stream.nfd);
        return 0;
      };
    });
    return { emscriptenOpts };
  }
}

function start(folder: string): Promise<PGlite> {
  const settings = ["fsync=on", "wal_sync_method=fsync", "max_wal_size=256MB", "timezone=UTC"];
  return PGlite.create({
    fs: new SyncedFileSystem(folder),
    // PGlite's own go byte by byte, which takes longer than all else that is done with a release's texts.
    parsers: { [types.BYTEA]: (text) => Buffer.from(text.slice(2), "hex") },
    serializers: { [types.BYTEA]: (bytes: Uint8Array) => `\\x${Buffer.from(bytes).toString("hex")}` },
    startParams: [
      ...PGlite.defaultStartParams.filter((flag) => flag !== "-F"),
      ...settings.flatMap((setting) => ["-c", setting]),
    ],
  });
}

/** Made aside and renamed, so that a first start that is interrupted leaves nothing half made. */
async function create(folder: string): Promise<void> {
  const unfinished = `${folder}.new`;
  await rm(unfinished, { recursive: true, force: true });
  await (await start(unfinished)).close();
  await rename(unfinished, folder);
}

export async function migrateEmbedded(client: PGlite, migrationsFolder: string): Promise<Database> {
  const db = drizzle(client, { casing: "snake_case" });
  await migrate(db, { migrationsFolder });
  return db;
}

export async function openEmbedded(dataFolder: string, migrationsFolder: string): Promise<OpenDatabase> {
  await mkdir(dataFolder, { recursive: true, mode: 0o700 });
  const unlock = await lockFolder(dataFolder);
  const folder = join(dataFolder, "database");
  if (!existsSync(folder)) await create(folder);
  const client = await start(folder);
  return {
    db: await migrateEmbedded(client, migrationsFolder),
    async close() {
      await client.close();
      unlock();
    },
  };
}

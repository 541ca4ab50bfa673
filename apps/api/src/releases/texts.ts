import { promisify } from "node:util";
import { constants, gunzip, gzip } from "node:zlib";
import { textDigest } from "@ambit/policy/signing";
import { eq, inArray } from "drizzle-orm";
import { LRUCache } from "lru-cache";
import { type Database, only } from "../platform/database.ts";
import { releaseTexts } from "./tables.ts";

const CACHED_CHARACTERS = 16 * 1024 * 1024;
const TEXTS_PER_INSERT = 32;

const compress = promisify(gzip);
const decompress = promisify(gunzip);

// Keyed by content, so it is never out of date on any replica.
const recent = new LRUCache<string, string>({
  maxSize: CACHED_CHARACTERS,
  sizeCalculation: (text) => text.length + 1,
});

/** The stored texts, together with new ones that a release may go on to store. */
export class Texts {
  readonly #db: Database;
  readonly #added = new Map<string, string>();

  constructor(db: Database) {
    this.#db = db;
  }

  add(text: string): string {
    const digest = textDigest(text);
    if (!this.#added.has(digest)) this.#added.set(digest, text);
    return digest;
  }

  async read(digest: string): Promise<string> {
    const known = this.#added.get(digest) ?? recent.get(digest);
    if (known !== undefined) return known;
    const row = only(await this.#db.select().from(releaseTexts).where(eq(releaseTexts.digest, digest)));
    const text = (await decompress(row.gzipped)).toString();
    recent.set(digest, text);
    return text;
  }

  async readJson<Value>(digest: string): Promise<Value> {
    return JSON.parse(await this.read(digest)) as Value;
  }

  /** Comes before the release's transaction, to keep that short. A text that no release refers to does no harm. */
  async store(): Promise<void> {
    // In one order, so that two releases at once cannot deadlock.
    const digests = [...this.#added.keys()].sort();
    const stored = await this.#db
      .select({ digest: releaseTexts.digest })
      .from(releaseTexts)
      .where(inArray(releaseTexts.digest, digests));
    const known = new Set(stored.map((row) => row.digest));
    const missing = digests.filter((digest) => !known.has(digest));
    while (missing.length > 0) {
      const rows = missing.splice(0, TEXTS_PER_INSERT).map(async (digest) => ({
        digest,
        gzipped: await compress(await this.read(digest), { level: constants.Z_BEST_SPEED }),
      }));
      await this.#db
        .insert(releaseTexts)
        .values(await Promise.all(rows))
        .onConflictDoNothing();
    }
  }
}

import { promisify } from "node:util";
import { constants, gunzip, gzip } from "node:zlib";
import { textDigest } from "@ambit/policy/signing";
import type { Rule } from "@ambit/schema";
import { eq, inArray } from "drizzle-orm";
import { type Database, only } from "../../platform/database/database.ts";
import { createPolicyParser, deniesAmong, policyText, type ScopedPolicy } from "./policies.ts";
import { type Build, releaseTexts } from "./tables.ts";

const TEXTS_PER_INSERT = 32;
/** Each chunk of output waits for a turn of the event loop, which is busy compiling. */
const CHUNK_BYTES = 64 * 1024;

const compress = promisify(gzip);
const decompress = promisify(gunzip);

export type NewTexts = Map<string, Promise<Uint8Array>>;

export interface AddedPolicy extends Pick<Build, "withoutSpellings"> {
  digest: string;
  policy: ScopedPolicy;
}

/** The stored texts, together with new ones that a release may go on to store. */
export class Texts {
  readonly #db: Database;
  /** Compressed at once, on other threads: ten groups' files can be a hundred megabytes. */
  readonly #added: NewTexts = new Map();
  readonly #policies = new Map<string, ScopedPolicy>();
  readonly #parse = createPolicyParser();

  constructor(db: Database) {
    this.#db = db;
  }

  add(text: string): { digest: string; bytes: number } {
    const bytes = Buffer.from(text);
    const digest = textDigest(bytes);
    if (!this.#added.has(digest)) {
      this.#added.set(digest, compress(bytes, { level: constants.Z_BEST_SPEED, chunkSize: CHUNK_BYTES }));
    }
    return { digest, bytes: bytes.length };
  }

  /**
   * Gives the policy as it will be read back, so that the same digest always compiles to the same bytes. Its spellings stay
   * the objects that they are, by which a preview tells the few that have changed.
   */
  addPolicy(wanted: ScopedPolicy): AddedPolicy {
    const { spellings } = wanted;
    const text = policyText(wanted);
    const { digest } = this.add(text);
    const bare = spellings && this.addPolicy({ ...wanted, spellings: undefined });
    const policy = this.#policies.get(digest) ?? (bare ? { ...bare.policy, spellings } : this.#parse(text));
    this.#policies.set(digest, policy);
    return { digest, policy, withoutSpellings: bare?.digest };
  }

  /** The new ones among these, for another instance to `adopt`. */
  share(digests: (string | undefined)[]): NewTexts {
    return new Map([...this.#added].filter(([digest]) => digests.includes(digest)));
  }

  adopt(shared: NewTexts): void {
    for (const [digest, gzipped] of shared) this.#added.set(digest, gzipped);
  }

  async #gzipped(digest: string): Promise<Uint8Array> {
    return (
      this.#added.get(digest) ??
      only(await this.#db.select().from(releaseTexts).where(eq(releaseTexts.digest, digest))).gzipped
    );
  }

  async read(digest: string): Promise<string> {
    return (await decompress(await this.#gzipped(digest), { chunkSize: CHUNK_BYTES })).toString();
  }

  async readJson<Value>(digest: string): Promise<Value> {
    return JSON.parse(await this.read(digest)) as Value;
  }

  async readPolicy(digest: string): Promise<ScopedPolicy> {
    const policy = this.#policies.get(digest) ?? this.#parse(await this.read(digest));
    this.#policies.set(digest, policy);
    return policy;
  }

  /** For all who only read a release. Its spellings are in its files, and only making another one needs them. */
  readRulesAndSettings({ withoutSpellings, policy }: Build): Promise<ScopedPolicy> {
    return this.readPolicy(withoutSpellings ?? policy);
  }

  async readDenies({ denies, policy }: Pick<Build, "denies" | "policy">): Promise<Rule[]> {
    return deniesAmong((await this.readPolicy(denies ?? policy)).rules);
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
        gzipped: await this.#gzipped(digest),
      }));
      await this.#db
        .insert(releaseTexts)
        .values(await Promise.all(rows))
        .onConflictDoNothing();
    }
  }
}

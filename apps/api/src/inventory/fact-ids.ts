import { hash as digest } from "node:crypto";
import { sql } from "drizzle-orm";
import type { Database } from "../platform/database.ts";
import { ApiError } from "../platform/errors.ts";
import { prepared } from "./prepared.ts";

/** Past this the cache starts afresh, which costs less than keeping it in order of use. */
const CACHED_IDS = 100_000;
/** Each replica holds every fact in memory. A machine with a thousand servers has about 4,000. */
const MOST_FACTS_PER_UPLOAD = 40_000;

/** In the order of their hashes, so that two uploads with the same new facts cannot deadlock. */
const storeFacts = prepared<{ facts: string }, { id: number; hash: string }>(
  "store_facts",
  ({ facts }) => sql`
    with wanted as (
      select given.hash, given.fact, (select id from facts where facts.hash = given.hash) as id
      from json_each(${facts}::text::json) as given(hash, fact)
    ), stored as (
      insert into facts (hash, fact) select hash, fact from wanted where id is null order by hash
      on conflict do nothing returning id, hash
    )
    select id, hash from stored union all select id, hash from wanted where id is not null`,
);

export interface ResolvedFacts {
  idOf: (text: string) => number;
  /** Call it after the commit: ids from a transaction that was rolled back name nothing. */
  remember: () => void;
}

/** Gives each fact its id, and stores those that are new. */
export class FactIds {
  readonly #known = new Map<string, number>();
  #purges = 0;

  /** `purges` is that revision as the transaction sees it while it holds off the next purge. */
  async resolve(transaction: Database, texts: string[], purges: number): Promise<ResolvedFacts> {
    const distinct = new Set(texts);
    if (distinct.size > MOST_FACTS_PER_UPLOAD) {
      throw new ApiError(
        413,
        "too-large",
        `The report has more than ${MOST_FACTS_PER_UPLOAD} distinct servers, launches, skills and findings. Run ambit scan to see which files list so many.`,
      );
    }
    if (purges !== this.#purges || this.#known.size > CACHED_IDS) this.#known.clear();
    this.#purges = purges;
    const ids = new Map<string, number>();
    const missing = new Map<string, string>();
    for (const text of distinct) {
      const hash = digest("sha256", text, "base64url");
      const id = this.#known.get(hash);
      if (id === undefined) missing.set(hash, text);
      else ids.set(text, id);
    }

    const learned: { id: number; hash: string }[] = [];
    // A fact that another upload stored at the same moment is seen only by the next statement.
    while (missing.size > 0) {
      const members = [...missing].map(([hash, text]) => `"${hash}":${text}`);
      for (const row of await storeFacts(transaction, { facts: `{${members.join(",")}}` })) {
        ids.set(missing.get(row.hash) as string, row.id);
        missing.delete(row.hash);
        learned.push(row);
      }
    }
    return {
      idOf: (text) => ids.get(text) as number,
      remember: () => {
        if (purges === this.#purges) for (const { id, hash } of learned) this.#known.set(hash, id);
      },
    };
  }
}

import type { Advisory } from "@ambit/policy/advisories";
import { sql } from "drizzle-orm";
import { RelevantAdvisories } from "../advisories/relevant.ts";
import { type Decisions, readDecisions } from "../findings/decisions.ts";
import { type Database, only, rowsOf } from "../platform/database.ts";
import { readDraftRules } from "../rules/queries.ts";
import { Census, type TallyRow } from "./census.ts";
import { type Draft, indexDraft } from "./draft.ts";
import { prepared } from "./prepared.ts";
import type { RevisionName } from "./revisions.ts";
import { foldChanges } from "./tallying.ts";

const TALLIES_PER_READ = 2000;

/** What the fleet has, and all that it is judged by. Each part but the census is replaced when it changes. */
export interface Fleet {
  census: Census;
  draft: Draft;
  advisories: readonly Advisory[];
  decisions: Decisions;
}

interface Versions {
  hasChanges: boolean;
  revisions: Partial<Record<RevisionName, number>> | null;
  /** Changes with any write to the rules, since each write gives its row a new transaction id. */
  rules: string;
}

const readVersions = prepared<Record<string, never>, Versions>(
  "read_fleet_versions",
  () => sql`
    select exists(select from fact_changes) as "hasChanges",
      (select json_object_agg(name, value) from revisions) as revisions,
      (select count(*) || ' ' || coalesce(sum(xmin::text::bigint), 0) from rules) as rules`,
);

function readTallies(db: Database, afterRevision: number, afterId: number): Promise<TallyRow[]> {
  return rowsOf(
    db,
    sql`
      select facts.id, fact, cohorts,
        (extract(epoch from first_seen_at) * 1000)::float8 as "firstSeenAt", (extract(epoch from changed_at) * 1000)::float8 as "changedAt"
      from (
        select * from tallies where revision > ${afterRevision} and fact_id > ${afterId} order by fact_id limit ${TALLIES_PER_READ}
      ) as tallies, lateral (select * from facts where id = fact_id limit 1) as facts order by fact_id`,
  );
}

/** One replica's copy of the fleet. The database stays the truth: each read first fetches whatever has changed there. */
class FleetReader {
  readonly #db: Database;
  readonly #census = new Census();
  readonly #advisories = new RelevantAdvisories();
  #seen: Record<RevisionName, number> = { tallies: 0, purges: 0, advisories: 0, decisions: 0 };
  #rules = "";
  #fleet: Fleet | undefined;
  #running: Promise<unknown> = Promise.resolve();
  #waiting: Promise<Fleet> | undefined;

  constructor(db: Database) {
    this.#db = db;
  }

  /** A refresh that is under way may have missed the caller's own write, so callers share the next one. */
  read(): Promise<Fleet> {
    this.#waiting ??= this.#running.then(() => {
      this.#waiting = undefined;
      return this.#refresh();
    });
    this.#running = this.#waiting.catch(() => undefined);
    return this.#waiting;
  }

  async #refresh(): Promise<Fleet> {
    let versions = only(await readVersions(this.#db, {}));
    if (versions.hasChanges) {
      await foldChanges(this.#db);
      versions = only(await readVersions(this.#db, {}));
    }
    const now = { ...this.#seen, ...versions.revisions };
    if (now.purges !== this.#seen.purges) await this.#dropPurged();
    if (now.tallies !== this.#seen.tallies) await this.#applyTallies();
    await this.#advisories.refresh(this.#db, now.advisories);

    const last = this.#fleet;
    const isDraftCurrent = last && versions.rules === this.#rules && Date.now() < last.draft.validUntil;
    this.#fleet = {
      census: this.#census,
      advisories: this.#advisories.list,
      draft: isDraftCurrent ? last.draft : indexDraft(await readDraftRules(this.#db)),
      decisions:
        last && now.decisions === this.#seen.decisions ? last.decisions : await readDecisions(this.#db),
    };
    this.#seen = now;
    this.#rules = versions.rules;
    return this.#fleet;
  }

  async #applyTallies(): Promise<void> {
    let rows: TallyRow[] = [];
    do {
      rows = await readTallies(this.#db, this.#seen.tallies, rows.at(-1)?.id ?? 0);
      for (const row of rows) {
        this.#census.apply(row);
        if (row.fact.kind === "holding") this.#advisories.notice(row.fact);
      }
    } while (rows.length === TALLIES_PER_READ);
  }

  async #dropPurged(): Promise<void> {
    const { ids } = only(
      await rowsOf<{ ids: number[] | null }>(this.#db, sql`select json_agg(fact_id) as ids from tallies`),
    );
    this.#census.keepOnly(new Set(ids));
  }
}

const readers = new WeakMap<Database, FleetReader>();

/** Includes all that was committed before the call. Give it the database itself, outside any transaction. */
export function readFleet(db: Database): Promise<Fleet> {
  const reader = readers.get(db) ?? new FleetReader(db);
  readers.set(db, reader);
  return reader.read();
}

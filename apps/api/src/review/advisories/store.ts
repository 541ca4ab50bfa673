import { type Advisory, bundledAdvisories, readOsv } from "@ambit/findings/advisories";
import type { AdvisoryImport } from "@ambit/schema";
import { canonicalJson } from "@ambit/text/formats";
import { eq, or, type SQL, sql } from "drizzle-orm";
import { audited, type Edit } from "../../access/audit/record.ts";
import { COUNTING_LOCK, recordChange } from "../../fleet/inventory/changes.ts";
import { findings, launches } from "../../fleet/inventory/tables.ts";
import { cleanText } from "../../platform/database/clean-text.ts";
import { type Database, idsOf, lockUntilCommit } from "../../platform/database/database.ts";
import { isAmong, valuesOf } from "../../platform/database/many-rows.ts";
import { readRow } from "../../platform/database/one-row.ts";
import { ApiError, conflict } from "../../platform/errors.ts";
import type { Author, Context } from "../../platform/service/context.ts";
import { mayMatch } from "../assessment/draft.ts";
import { advisories, advisoryPackages } from "../assessment/tables.ts";
import { namesAdvisory } from "../counts/findings.ts";

const MOST_PROBLEMS = 20;

type Origin = typeof advisories.$inferSelect.origin;

export function packageKeysOf({ affected }: Advisory): string[] {
  return [...new Set(affected.map(({ key }) => key))];
}

/** A condition on `launches`. Look-up keys have the packages beside a launch's own. */
function mayName(packageKeys: string[]): SQL {
  return sql`(${isAmong(launches.packageKey, packageKeys)} or ${mayMatch(packageKeys)})`;
}

/** Removes the advisories with these ids and stores the new ones, then has everyone on their packages assessed again. Hold `COUNTING_LOCK`. */
async function replaceAdvisories(
  transaction: Database,
  removed: string[],
  origin: Origin,
  added: readonly Advisory[],
): Promise<void> {
  const rows = added.map((advisory) => {
    const { id, aliases, summary } = advisory;
    const packages = packageKeysOf(advisory);
    const searchText = [id, ...aliases, ...packages, summary].join("\n").toLowerCase();
    return { id, advisory, packages, searchText };
  });
  const ids = [...removed, ...idsOf(rows)];
  const earlier = await valuesOf(
    transaction,
    advisoryPackages.packageKey,
    isAmong(advisoryPackages.advisoryId, ids),
  );
  await transaction.delete(advisories).where(isAmong(advisories.id, ids));
  await transaction.execute(sql`
    with given as (
      select * from json_to_recordset(${JSON.stringify(cleanText(rows))}::text::json) as given(id text, advisory jsonb, packages text[], "searchText" text)
    ), stored as (
      insert into advisories (id, origin, advisory, search_text) select id, ${origin}::text, advisory, "searchText" from given
    )
    insert into advisory_packages (package_key, advisory_id) select unnest(packages), id from given`);

  const packages = [...earlier, ...rows.flatMap((row) => row.packages)];
  const changed = {
    serversToAssess: await valuesOf(transaction, launches.serverId, mayName(packages)),
    findings: await valuesOf(transaction, findings.id, namesAdvisory(ids)),
  };
  await recordChange(transaction, changed, { isDecision: true });
}

/** Makes the stored bundled advisories those of this version, wherever no import has taken their place. */
export async function storeBundled(transaction: Database): Promise<void> {
  await lockUntilCommit(transaction, COUNTING_LOCK);
  const bundledIds = idsOf(bundledAdvisories);
  const stored = await transaction
    .select()
    .from(advisories)
    .where(or(eq(advisories.origin, "bundled"), isAmong(advisories.id, bundledIds)));
  const missing = bundledAdvisories.filter((bundled) => {
    const row = stored.find(({ id }) => id === bundled.id);
    return !row || (row.origin === "bundled" && canonicalJson(row.advisory) !== canonicalJson(bundled));
  });
  const dropped = idsOf(stored).filter((id) => !bundledIds.includes(id));
  if (missing.length + dropped.length > 0) await replaceAdvisories(transaction, dropped, "bundled", missing);
}

export async function removeAdvisory({ tx, audit }: Edit, id: string): Promise<void> {
  await lockUntilCommit(tx, COUNTING_LOCK);
  const { origin } = await readRow(tx, advisories, id, "advisory");
  if (origin === "bundled")
    throw conflict(
      "bundled",
      "This advisory comes with Ambit and cannot be removed. Accept its findings instead.",
    );
  await replaceAdvisories(tx, [id], origin, []);
  await storeBundled(tx);
  audit("advisory.removed", id);
}

/** A record replaces an earlier one with its id, and a withdrawn one removes it. */
export async function storeOsv(
  context: Context,
  author: Author,
  origin: Origin,
  records: unknown,
): Promise<AdvisoryImport> {
  const { advisories: read, withdrawn, unrelated, problems } = readOsv(records);
  if (problems.length > 0 && read.length + withdrawn.length + unrelated === 0) {
    throw new ApiError(
      400,
      "not-osv",
      `Nothing could be imported. ${problems[0]} Send a record in the OSV format, or a list of them.`,
    );
  }
  const rows = [...new Map(read.map((advisory) => [advisory.id, advisory])).values()];
  await audited(context, author, async ({ tx, audit }) => {
    await lockUntilCommit(tx, COUNTING_LOCK);
    await replaceAdvisories(tx, withdrawn, origin, rows);
    await storeBundled(tx);
    audit("advisories.imported", origin, { imported: rows.length, withdrawn: withdrawn.length });
  });
  return {
    imported: rows.length,
    ignored: withdrawn.length + unrelated,
    problems: problems.slice(0, MOST_PROBLEMS),
  };
}

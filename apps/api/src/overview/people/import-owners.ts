import type { OwnerImport, Parsed } from "@ambit/schema";
import { isEnrolled } from "../../fleet/devices/status.ts";
import { devices } from "../../fleet/devices/tables.ts";
import { lockDevices } from "../../fleet/membership/changes.ts";
import { matchRows } from "../../fleet/owners/match-rows.ts";
import { type OwnerList, readOwnerCsv } from "../../fleet/owners/read-csv.ts";
import { lockOwners, type Ownership, setOwners } from "../../fleet/owners/set-owners.ts";
import { type Database, idsOf } from "../../platform/database/database.ts";
import { isAmong } from "../../platform/database/many-rows.ts";
import { invalid, refuseUnconfirmed } from "../../platform/errors.ts";
import { groupBy } from "../../platform/group-by.ts";
import type { Actor, Context } from "../../platform/service/context.ts";
import { editDraft } from "../../policy/groups/draft-edit.ts";
import { readGroupNames } from "../../policy/groups/queries.ts";
import { move, previewMove } from "../../releases/moves/moves.ts";

const MOST_PROBLEMS = 1000;

interface ImportPlan {
  ownerships: Ownership[];
  /** Device ids by the group that they go to. */
  moves: [string, string[]][];
  outcome: OwnerImport;
}

async function planImport(db: Database, { rows, headings, columns }: OwnerList): Promise<ImportPlan> {
  const { id, hostname, serial, owner, isOwnerAssigned, groupName, enrolledAt, lastSeenAt } = devices;
  const known = await db
    .select({ id, hostname, serial, owner, isOwnerAssigned, groupName, enrolledAt, lastSeenAt })
    .from(devices)
    .where(isEnrolled);
  const { wanted, problems } = matchRows(rows, known, await readGroupNames(db));
  // In the table's order, in which it is quickest to write.
  const matched = known.flatMap((device) => {
    const row = wanted.get(device);
    return row ? { device, owner: row.owner, group: row.group ?? device.groupName } : [];
  });
  const moving = matched.filter(({ device, group }) => group !== device.groupName);
  const moves: ImportPlan["moves"] = [...groupBy(moving, ({ group }) => group)].map(([group, list]) => [
    group,
    list.map(({ device }) => device.id),
  ]);
  const liftedDenies = [];
  for (const [group, ids] of moves) liftedDenies.push(...(await previewMove(db, ids, group)));
  return {
    // Where the device has said the same, it is now an admin's word too.
    ownerships: matched.flatMap(({ device, owner: given }) =>
      given && (given !== device.owner || !device.isOwnerAssigned) ? [{ id: device.id, owner: given }] : [],
    ),
    moves,
    outcome: {
      applied: false,
      headings,
      columns,
      rows: rows.length,
      matched: matched.length,
      newOwners: matched.filter(({ device, owner: given }) => given && given !== device.owner).length,
      moves: moves.map(([group, ids]) => ({ group, devices: ids.length })),
      liftedDenies: [...new Set(liftedDenies)],
      skipped: problems.length,
      problems: problems.slice(0, MOST_PROBLEMS),
    },
  };
}

function refuseUnusableFile({ headings, columns: { serial, hostname, owner, group } }: OwnerList): void {
  if ((serial || hostname) && (owner || group)) return;
  const missing = serial || hostname ? "the owner's email address" : "a serial number or host name";
  throw invalid(
    `No column is known to hold ${missing}. Say which in columns; the file has: ${headings.join(", ").slice(0, 500)}.`,
  );
}

export async function importOwners(
  context: Context,
  actor: Actor,
  { csv, columns, rows = [], dryRun, confirm }: Parsed<"POST /owners/import", "body">,
): Promise<OwnerImport> {
  const list =
    csv === undefined
      ? { headings: [], columns: {}, rows: rows.map((row, index) => ({ ...row, line: index + 1 })) }
      : readOwnerCsv(csv, columns);
  // A dry run gives the headings, for the caller to choose among.
  if (dryRun) return (await planImport(context.db, list)).outcome;
  if (csv !== undefined) refuseUnusableFile(list);

  return editDraft(context, actor, async (edit) => {
    const { tx, audit } = edit;
    await lockOwners(tx);
    const { ownerships, moves, outcome } = await planImport(tx, list);
    const { liftedDenies, matched, newOwners, skipped } = outcome;
    if (!confirm)
      refuseUnconfirmed(liftedDenies, "Nothing was imported. If that is meant, import with confirm: true.");
    await lockDevices(tx, isAmong(devices.id, [...idsOf(ownerships), ...moves.flatMap(([, ids]) => ids)]));
    await setOwners(tx, ownerships, { isAssigned: true });
    for (const [group, ids] of moves) await move(edit, ids, group, { confirm });
    audit("owners.imported", `${matched} devices`, {
      columns: list.columns,
      newOwners,
      moves: outcome.moves,
      skipped,
    });
    return { ...outcome, applied: true };
  });
}

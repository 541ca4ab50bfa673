// Moving a device changes its policy, so it happens in turn with releases.

import { isDeepStrictEqual } from "node:util";
import { and, eq, isNull, ne } from "drizzle-orm";
import { audited } from "../../access/audit/record.ts";
import { devices, type KeptPolicy } from "../../fleet/devices/tables.ts";
import { lockDevices, moveDevices } from "../../fleet/membership/changes.ts";
import { assignOwner } from "../../fleet/owners/set-owners.ts";
import type { Database } from "../../platform/database/database.ts";
import { isAmong } from "../../platform/database/many-rows.ts";
import { refuseUnconfirmed } from "../../platform/errors.ts";
import type { Api } from "../../platform/service/api.ts";
import type { Context } from "../../platform/service/context.ts";
import { refuseUnseenChanges } from "../../platform/unseen-changes.ts";
import { type DraftEdit, editDraft } from "../../policy/groups/draft-edit.ts";
import { readDevice } from "../../review/devices/list.ts";
import type { Loaded } from "../exposure/installations.ts";
import { findUndeniedByMove } from "../exposure/unenforced.ts";
import { describeLiftedActionDenies } from "../plan/action-denies.ts";
import { describeLiftedDenies, describeUndenied, type Replacement } from "../plan/losses.ts";
import { currentPolicy, findCurrentRelease } from "../stored/current.ts";
import { heldPolicy } from "../stored/held.ts";
import { policyText } from "../stored/policies.ts";
import { Texts } from "../stored/texts.ts";

/** What happens to the devices that leave one group with one policy. */
interface Departure extends Replacement {
  from: string;
  cameWith: KeptPolicy | null;
  leavesWith: KeptPolicy | null;
}

interface Consent {
  confirm?: boolean;
  /** The preview that was confirmed. */
  seen?: { liftedDenies: string[] };
}

async function planMove(db: Database, texts: Texts, ids: string[], group: string): Promise<Departure[]> {
  const target = await currentPolicy(db, group);
  const sources = await db
    .selectDistinct({ from: devices.groupName, cameWith: devices.keptPolicy })
    .from(devices)
    .where(and(isAmong(devices.id, ids), ne(devices.groupName, group)))
    .orderBy(devices.groupName);
  const departures: Departure[] = [];
  for (const { from, cameWith } of sources) {
    const release = await findCurrentRelease(db, from);
    const before = await heldPolicy(
      texts,
      cameWith,
      release && (await texts.readPolicy(release.build.policy)),
    );
    const leavesWith =
      release && before
        ? { group: from, number: release.number, policy: texts.add(policyText(before)).digest }
        : cameWith;
    const after = await heldPolicy(texts, leavesWith, target);
    departures.push({ name: `the devices from ${from}`, from, cameWith, leavesWith, before, after });
  }
  return departures;
}

/** A sentence for each deny that the devices would lose, or that their clients would no longer enforce. */
async function describeLost(
  db: Database,
  texts: Texts,
  ids: string[],
  group: string,
  departures: Departure[],
): Promise<string[]> {
  const arrivalOf = ({ group: from, kept }: Loaded): Pick<Loaded, "group" | "kept"> => ({
    group,
    kept:
      departures.find((each) => each.from === from && isDeepStrictEqual(each.cameWith, kept))?.leavesWith ??
      kept,
  });
  return [
    ...(await describeLiftedDenies(db, departures)),
    ...describeUndenied(await findUndeniedByMove(db, texts, ids, arrivalOf)),
    ...describeLiftedActionDenies(departures),
  ];
}

export async function previewMove(db: Database, ids: string[], group: string): Promise<string[]> {
  const texts = new Texts(db);
  return describeLost(db, texts, ids, group, await planMove(db, texts, ids, group));
}

export async function move(
  edit: DraftEdit,
  ids: string[],
  group: string,
  { confirm, seen }: Consent,
): Promise<{ moved: number; liftedDenies?: string[] }> {
  const { tx, audit } = edit;
  const texts = new Texts(tx);
  const departures = await planMove(tx, texts, ids, group);
  await texts.store();
  const liftedDenies = await describeLost(tx, texts, ids, group, departures);
  if (liftedDenies.length > 0) {
    if (!confirm)
      refuseUnconfirmed(liftedDenies, "Nothing was moved. If that is meant, move with confirm: true.");
    refuseUnseenChanges("the denies that this move lifts", { liftedDenies }, seen);
    audit("device.denies-lifted", group, { ids, liftedDenies });
  }
  await lockDevices(tx, isAmong(devices.id, ids));
  for (const { from, cameWith, leavesWith } of departures) {
    const cameAlike = cameWith ? eq(devices.keptPolicy, cameWith) : isNull(devices.keptPolicy);
    await tx
      .update(devices)
      .set({ keptPolicy: leavesWith })
      .where(and(isAmong(devices.id, ids), eq(devices.groupName, from), cameAlike));
  }
  const moved = await moveDevices(edit, ids, group);
  return liftedDenies.length > 0 ? { moved, liftedDenies } : { moved };
}

export function movesFeature(api: Api, context: Context): void {
  const { db } = context;

  api.route("POST /devices/move/preview", async ({ body: { ids, group } }) => ({
    liftedDenies: await previewMove(db, ids, group),
  }));

  api.route("POST /devices/move", ({ actor, body }) =>
    editDraft(context, actor, (edit) => move(edit, body.ids, body.group, body)),
  );

  api.route("PATCH /devices/:id", async ({ actor, params: { id }, body: { group, owner, ...consent } }) => {
    if (group !== undefined) await editDraft(context, actor, (edit) => move(edit, [id], group, consent));
    if (owner !== undefined) await audited(context, actor, (edit) => assignOwner(edit, { id, owner }));
    return readDevice(db, id);
  });
}

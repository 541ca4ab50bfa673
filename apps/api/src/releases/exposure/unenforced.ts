import { describeRule, lookUpKeysOfRule } from "@ambit/policy/server-rules";
import { and, not, sql } from "drizzle-orm";
import { devices, groundsDigest, type Unenforced } from "../../fleet/devices/tables.ts";
import { accounts, launches } from "../../fleet/inventory/tables.ts";
import { lockDevices } from "../../fleet/membership/changes.ts";
import type { Database } from "../../platform/database/database.ts";
import { isAmong, selectGiven } from "../../platform/database/many-rows.ts";
import { chunksOf } from "../../platform/group-by.ts";
import { groups } from "../../policy/groups/tables.ts";
import { mayMatch } from "../../review/assessment/draft.ts";
import { type CurrentRelease, readCurrentReleases } from "../stored/current.ts";
import { Texts } from "../stored/texts.ts";
import { createEnforcementFinder, readReleasedDenies } from "./enforcement.ts";
import { type Loaded, readLoaded } from "./installations.ts";

/** Their check-ins wait while these are written. */
const DEVICES_AT_ONCE = 500;

/** Gives a function that reads those of some devices' installations that one of these releases might deny. */
async function createMayBeDeniedReader(
  db: Database,
  texts: Texts,
  current: Map<string, CurrentRelease>,
): Promise<(deviceIds: string[]) => Promise<Loaded[]>> {
  const denies = await readReleasedDenies(db, texts, current);
  const mayBeDenied = sql`launch_id in (select id from ${launches} where ${mayMatch(denies.flatMap(lookUpKeysOfRule))})`;
  return async (deviceIds) => {
    // As an array, or PostgreSQL reads the whole fleet's installations for a few hundred devices.
    const isTheirs = sql`account_id = any(array(select id from ${accounts} where ${isAmong(accounts.deviceId, deviceIds)}))`;
    return denies.length === 0 ? [] : readLoaded(db, and(mayBeDenied, isTheirs));
  };
}

/** By what it denies, the installations that a deny stops now, and would cover but not stop where they arrive. */
export async function findUndeniedByMove(
  db: Database,
  texts: Texts,
  deviceIds: string[],
  arrivalOf: (loaded: Loaded) => Pick<Loaded, "group" | "kept">,
): Promise<Map<string, number>> {
  const current = await readCurrentReleases(db);
  const [readMayBeDenied, enforcementOf] = [
    await createMayBeDeniedReader(db, texts, current),
    createEnforcementFinder(db, texts, current),
  ];
  const undenied = new Map<string, number>();
  for (const loaded of await readMayBeDenied(deviceIds)) {
    const [was, now] = [
      await enforcementOf(loaded),
      await enforcementOf({ ...loaded, ...arrivalOf(loaded) }),
    ];
    if (!was || was.gap?.cause === "not enforced" || now?.gap?.cause !== "not enforced") continue;
    const denied = describeRule(now.deny);
    undenied.set(denied, (undenied.get(denied) ?? 0) + loaded.holders.length);
  }
  return undenied;
}

/** Gives a function that says, by device id, which of some devices load a server that one of these releases denies. */
export async function createUnenforcedFinder(
  db: Database,
  current: Map<string, CurrentRelease>,
): Promise<(deviceIds: string[]) => Promise<Map<string, Unenforced>>> {
  const texts = new Texts(db);
  const readMayBeDenied = await createMayBeDeniedReader(db, texts, current);
  const enforcementOf = createEnforcementFinder(db, texts, current);
  return async (deviceIds) => {
    const found = new Map<string, Unenforced>();
    for (const loaded of await readMayBeDenied(deviceIds)) {
      const { gap } = (await enforcementOf(loaded)) ?? {};
      if (gap?.cause !== "not enforced") continue;
      const { client, name } = loaded.server;
      const detail = `It still loads the denied ${name}. ${gap.reason} ${gap.fix}`;
      for (const { deviceId } of loaded.holders)
        found.set(deviceId, { ...found.get(deviceId), [client]: detail });
    }
    return found;
  };
}

/** Stores `unenforced` for the devices whose grounds have changed. One that changes again meanwhile is left for the next call. */
export async function judgeDevices(db: Database): Promise<void> {
  const waiting = await db
    .select({ id: devices.id, group: devices.groupName, judgedOn: groundsDigest })
    .from(devices)
    .where(not(devices.isJudged));
  if (waiting.length === 0) return;
  // Read after the devices, so that no proof is of a later release.
  const current = await readCurrentReleases(
    db,
    isAmong(groups.name, [...new Set(waiting.map(({ group }) => group))]),
  );
  const findUnenforced = await createUnenforcedFinder(db, current);
  for (const some of chunksOf(waiting, DEVICES_AT_ONCE)) {
    const ids = some.map(({ id }) => id);
    const found = await findUnenforced(ids);
    const rows = some.map(({ id, judgedOn }) => {
      const unenforced = found.get(id);
      return { id, judgedOn, unenforced, unenforcedIn: unenforced && Object.keys(unenforced).sort().join() };
    });
    await db.transaction(async (transaction) => {
      await lockDevices(transaction, isAmong(devices.id, ids));
      await transaction.execute(sql`
        update ${devices} set (unenforced, unenforced_in, judged_on) = (given.unenforced, "unenforcedIn", "judgedOn")
        from (${selectGiven(devices, ["id", "judgedOn", "unenforced", "unenforcedIn"], rows)}) as given
        where ${isAmong(devices.id, ids)} and devices.id = given.id and "judgedOn" = ${groundsDigest}`);
    });
  }
}

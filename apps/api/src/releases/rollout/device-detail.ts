import type { Judgement } from "@ambit/policy/release";
import type { AccountDetail, ClientId, DeviceDetail, Occurrence, PlacedInstallation } from "@ambit/schema";
import { and, desc, eq, inArray, ne, or } from "drizzle-orm";
import { devices } from "../../fleet/devices/tables.ts";
import { skillId } from "../../fleet/inventory/ids.ts";
import { accounts, toolUsage } from "../../fleet/inventory/tables.ts";
import { checklistOf } from "../../fleet/inventory/traits.ts";
import type { Database } from "../../platform/database/database.ts";
import { found } from "../../platform/errors.ts";
import { mapPaced } from "../../platform/give-way.ts";
import { groupBy } from "../../platform/group-by.ts";
import { groups } from "../../policy/groups/tables.ts";
import { viewAccounts } from "../../review/devices/account-view.ts";
import { readDevice } from "../../review/devices/list.ts";
import { createUnenforcedFinder } from "../exposure/unenforced.ts";
import { readCurrentReleases } from "../stored/current.ts";
import { abilities, heldRelease } from "../stored/devices.ts";
import { makeJudge } from "../stored/judges.ts";
import { Texts } from "../stored/texts.ts";
import { withUnenforced } from "./progress.ts";

const MOST_TWINS = 20;

async function readTwins(
  db: Database,
  id: string,
  serial: string | null,
  splitFrom: string | null,
): Promise<DeviceDetail["twins"]> {
  const family = splitFrom ? [id, splitFrom] : [id];
  const rows = await db
    .select({ id: devices.id, hostname: devices.hostname, splitFrom: devices.splitFrom })
    .from(devices)
    .where(
      and(
        ne(devices.id, id),
        or(
          inArray(devices.id, family),
          inArray(devices.splitFrom, family),
          serial ? eq(devices.serial, serial) : undefined,
        ),
      ),
    )
    .limit(MOST_TWINS);
  return rows.map((twin) => {
    const isClone = family.includes(twin.id) || family.includes(twin.splitFrom ?? "");
    return { id: twin.id, hostname: twin.hostname, relation: isClone ? "clone" : "same serial" };
  });
}

type Placed = PlacedInstallation & { findings: Occurrence[] };

function withOwnFindings(installations: PlacedInstallation[], findings: Occurrence[]): Placed[] {
  const byPlace = groupBy(findings, ({ path, server }) => `${path}\0${server}`);
  return installations.map((each) => ({
    ...each,
    findings: byPlace.get(`${each.path}\0${each.name}`) ?? [],
  }));
}

/** A client's allowlist lets a `launch-override` through, so being allowed is not enough to be compliant. */
function withVerdict(
  { findings, ...installation }: Placed,
  judge: (client: ClientId) => Judgement | undefined,
): AccountDetail["servers"][number] {
  const verdict = judge(installation.client) ?? null;
  const otherVerdicts = (installation.alsoLoadedBy ?? []).flatMap((client) => {
    const other = judge(client);
    return other ? { ...other, client } : [];
  });
  const isSound = findings.every(
    ({ code, accepted }) => accepted || (code !== "digest-drift" && code !== "launch-override"),
  );
  return {
    ...installation,
    verdict,
    otherVerdicts,
    drift: findings.some(({ code }) => code === "digest-drift"),
    compliant: verdict && [verdict, ...otherVerdicts].every((each) => each.verdict === "allowed") && isSound,
  };
}

export async function readDeviceDetail(db: Database, id: string): Promise<DeviceDetail> {
  const device = await readDevice(db, id);
  const rows = await db
    .select({
      proof: devices.proof,
      splitFrom: devices.splitFrom,
      release: groups.releaseNumber,
      kept: devices.keptPolicy,
      abilities,
    })
    .from(devices)
    .innerJoin(groups, eq(groups.name, devices.groupName))
    .where(eq(devices.id, id));
  const { proof, splitFrom, release, kept, abilities: able } = found(rows, "device");

  const calls = groupBy(
    await db.select().from(toolUsage).where(eq(toolUsage.deviceId, id)).orderBy(desc(toolUsage.calls)),
    (row) => row.account,
  );
  const current = await readCurrentReleases(db, eq(groups.name, device.group));
  // Not the stored one, since this page also speaks of a release that the device has yet to prove.
  const unenforced = await (await createUnenforcedFinder(db, current))([id]);
  const views = await viewAccounts(db, eq(accounts.deviceId, id));
  const texts = new Texts(db);
  const held = await heldRelease(db, texts, kept, current.get(device.group));
  const judge = held && (await makeJudge(texts, held.build, device.platform));
  const placed = views.map(({ installations, findings }) => withOwnFindings(installations, findings));
  const all = placed.flat();
  const said = { ...able, clients: proof?.clients };
  const judged = (each: Placed): AccountDetail["servers"][number] =>
    withVerdict(each, (client) => judge?.({ ...each, client, alsoLoadedBy: undefined }, all, said));
  const servers = new Map(await mapPaced(all, (each) => [each, judged(each)] as const));
  return {
    ...device,
    proof: proof && { ...proof, clients: withUnenforced(proof.clients, unenforced.get(id)) },
    release,
    twins: await readTwins(db, id, device.serial, splitFrom),
    accounts: views.map(({ report, usage, findings }, index) => ({
      ...report,
      findings,
      servers: (placed[index] ?? []).flatMap((each) => servers.get(each) ?? []),
      skills: report.skills.map((skill) => ({ ...skill, id: skillId(skill) })),
      checklist: checklistOf(
        report,
        usage,
        findings.filter(({ code }) => code === "known-vulnerability"),
      ),
      usage: calls.get(report.name) ?? [],
    })),
  };
}

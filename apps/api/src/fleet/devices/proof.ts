import { redactText } from "@ambit/launch/redaction";
import { type ClientId, clientLabels, limits, type Proof } from "@ambit/schema";
import { and, eq, gte } from "drizzle-orm";
import { audited } from "../../access/audit/record.ts";
import { deviceRefusal } from "../../access/auth/access.ts";
import { notify } from "../../access/webhooks/notify.ts";
import { cleanText } from "../../platform/database/clean-text.ts";
import type { Database } from "../../platform/database/database.ts";
import { type Context, deviceAuthor } from "../../platform/service/context.ts";
import { groups } from "../../policy/groups/tables.ts";
import { isEnrolled } from "./status.ts";
import { devices } from "./tables.ts";

function alteredClients(proof: Proof | null): ClientId[] {
  return proof?.clients.filter(({ state }) => state === "altered").map(({ client }) => client) ?? [];
}

async function saveProof(db: Database, id: string, proofHash: string | null, proof: Proof): Promise<void> {
  const proofSummary = JSON.stringify({
    ...proof,
    clients: proof.clients.map(({ client, state }) => ({ client, state })),
    automaticGuard: proof.automaticGuard && { ...proof.automaticGuard, detail: undefined },
  });
  const saved = await db
    .update(devices)
    .set({ proofHash, proof, proofSummary })
    .where(and(eq(devices.id, id), isEnrolled))
    .returning({ id: devices.id });
  if (saved.length === 0) throw deviceRefusal();
}

export async function recordFetch(
  db: Database,
  id: string,
  fetchedRelease: (typeof devices.$inferSelect)["fetchedRelease"],
): Promise<void> {
  await db.update(devices).set({ fetchedRelease }).where(eq(devices.id, id));
}

/**
 * After a restore, a release's number can be used again for other content. So a proof counts only for the content that
 * the device last fetched from this database. Reporters that send no digest are held to that fetch's group and number.
 */
async function provesKnownContent(
  db: Database,
  id: string,
  { release, group, digest }: Proof,
): Promise<boolean> {
  if (release === null) return true;
  const [device] = await db
    .select({ fetched: devices.fetchedRelease })
    .from(devices)
    .where(eq(devices.id, id));
  const fetched = device?.fetched;
  if (fetched) {
    if ("unknown" in fetched) return false;
    const isSame = digest === undefined || digest === fetched.digest;
    return isSame && release === fetched.number && (group ?? fetched.group) === fetched.group;
  }
  // No fetch is on record for a device that has not made one since the service was upgraded.
  if (digest === undefined && (await db.$count(groups, gte(groups.releaseNumber, release))) > 0) return true;
  await recordFetch(db, id, { unknown: true });
  return false;
}

function asUnproved(proof: Proof): Proof {
  const detail = `The device holds a release ${proof.release} that is not what this service last gave it.`;
  const clients = proof.clients.map((entry) =>
    entry.state === "in force" ? { client: entry.client, state: "pending" as const, detail } : entry,
  );
  return { ...proof, release: null, clients };
}

function withRedactedDetail<Entry extends { detail?: string }>(entry: Entry): Entry {
  return { ...entry, detail: entry.detail && redactText(entry.detail).slice(0, limits.textLength) };
}

/** A device repairs a hand edit within the same sync, so the moment of `altered` is recorded or nobody would see it. */
export async function recordProof(
  context: Context,
  id: string,
  receivedHash: string,
  received: Proof,
): Promise<void> {
  const clients = received.clients.map(withRedactedDetail);
  const automaticGuard = received.automaticGuard && withRedactedDetail(received.automaticGuard);
  const claimed = cleanText({ ...received, clients, automaticGuard, digest: undefined });
  const isKnown = await provesKnownContent(context.db, id, received);
  const proof = isKnown ? claimed : asUnproved(claimed);
  // With no hash on record, the next check-in asks for the proof again.
  const hash = isKnown ? receivedHash : null;
  if (alteredClients(proof).length === 0) return saveProof(context.db, id, hash, proof);

  await audited(context, deviceAuthor(id), async ({ tx, audit }) => {
    const [device] = await tx
      .select({ hostname: devices.hostname, owner: devices.owner, proof: devices.proof })
      .from(devices)
      .where(eq(devices.id, id))
      .for("no key update");
    await saveProof(tx, id, hash, proof);
    const newlyAltered = alteredClients(proof).filter(
      (client) => !alteredClients(device?.proof ?? null).includes(client),
    );
    if (newlyAltered.length === 0) return;
    const details = { deviceId: id, clients: newlyAltered, release: proof.release };
    const summary = `The policy for ${newlyAltered.map((client) => clientLabels[client]).join(", ")} was altered on ${device?.hostname}.`;
    const notice = {
      summary,
      page: `/devices/${id}`,
      data: { ...details, hostname: device?.hostname, owner: device?.owner },
    };
    await notify(tx, [
      { event: "drift", ...notice },
      { event: "device.altered", ...notice },
    ]);
    audit("device.policy-altered", id, details);
  });
}

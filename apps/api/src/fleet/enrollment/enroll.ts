import { redactText } from "@ambit/launch/redaction";
import type { Enrollment, Parsed } from "@ambit/schema";
import { and, eq, sql } from "drizzle-orm";
import { v7 as timeOrderedId } from "uuid";
import { audited } from "../../access/audit/record.ts";
import { deviceRefusal } from "../../access/auth/access.ts";
import type { Database } from "../../platform/database/database.ts";
import { ApiError } from "../../platform/errors.ts";
import { hashToken } from "../../platform/secrets.ts";
import { type Context, deviceAuthor } from "../../platform/service/context.ts";
import { currentPublicKey } from "../../policy/signing/keys.ts";
import { isEnrolled } from "../devices/status.ts";
import { devices, type KeptPolicy } from "../devices/tables.ts";
import { lockOwners, setOwners } from "../owners/set-owners.ts";
import { handOverRequests } from "../requests/follow.ts";
import { enrollmentTokens, tokenStatus } from "./tables.ts";

type Machine = Parsed<"POST /device/split", "body">;

/** What entitles a machine to an identity. */
interface Admission {
  group: string;
  action: "device.enrolled" | "device.split";
  tokenId?: string;
  splitFrom?: string;
  keptPolicy?: KeptPolicy | null;
}

async function addDevice(
  context: Context,
  { platform, ...machine }: Machine,
  admit: (transaction: Database) => Promise<Admission>,
  settle?: (transaction: Database, id: string) => Promise<void>,
): Promise<Enrollment> {
  const publicKey = await currentPublicKey(context);
  const id = timeOrderedId();
  const hostname = redactText(machine.hostname);
  return audited(context, deviceAuthor(id), async ({ tx, audit }) => {
    const { action, keptPolicy, ...admission } = await admit(tx);
    const { group, splitFrom } = admission;
    await tx.insert(devices).values({
      id,
      hostname,
      platform,
      serial: machine.serial || null,
      groupName: group,
      splitFrom,
      keptPolicy,
    });
    await settle?.(tx, id);
    // The audit log is kept for good, so it names a device by its id alone.
    audit(action, id, { ...admission, platform });
    return { deviceId: id, credential: context.issueDeviceCredential(id), group, publicKey };
  });
}

async function tokenRefusal(transaction: Database, hash: string): Promise<ApiError> {
  const [token] = await transaction
    .select({ status: tokenStatus })
    .from(enrollmentTokens)
    .where(eq(enrollmentTokens.hash, hash));
  const cause = token
    ? `This enrolment token is ${token.status}`
    : "This service does not know that enrolment token";
  return new ApiError(401, "bad-token", `${cause}. Ask an admin for a new one.`);
}

/** A copy of a disk holds the original's credential too, so the machine must also be the same one. */
async function findFormerDevice(
  { db, readDeviceCredential }: Context,
  credential: string | undefined,
  { serial, hostname }: Machine,
): Promise<typeof devices.$inferSelect | undefined> {
  const id = credential && readDeviceCredential(credential);
  const [former] = id ? await db.select().from(devices).where(eq(devices.id, id)) : [];
  const isSame =
    serial && former?.serial ? former.serial === serial : former?.hostname === redactText(hostname);
  return isSame ? former : undefined;
}

export async function enroll(
  context: Context,
  { token, owner: claimed, formerCredential, ...machine }: Parsed<"POST /device/enroll", "body">,
): Promise<Enrollment> {
  const hash = hashToken(token);
  const former = await findFormerDevice(context, formerCredential, machine);
  // Enrolling again does not shake off an admin's word.
  const isAssigned = former?.isOwnerAssigned ?? false;
  const owner = (isAssigned ? former?.owner : (claimed ?? former?.owner)) ?? null;

  async function useToken(transaction: Database): Promise<Admission> {
    const [used] = await transaction
      .update(enrollmentTokens)
      .set({ uses: sql`${enrollmentTokens.uses} + 1` })
      .where(and(eq(enrollmentTokens.hash, hash), eq(tokenStatus, "active")))
      .returning({ tokenId: enrollmentTokens.id, group: enrollmentTokens.groupName });
    if (!used) throw await tokenRefusal(transaction, hash);
    return { action: "device.enrolled", ...used };
  }

  return addDevice(context, machine, useToken, async (transaction, id) => {
    const hasOwner = owner !== null || isAssigned;
    if (hasOwner) await lockOwners(transaction);
    if (former) await handOverRequests(transaction, former.id, id);
    if (hasOwner) await setOwners(transaction, [{ id, owner }], { isAssigned });
  });
}

/** The original keeps its identity, its owner and its data. */
export function split(context: Context, originalId: string, machine: Machine): Promise<Enrollment> {
  return addDevice(context, machine, async (transaction) => {
    const [original] = await transaction
      .select({ group: devices.groupName, keptPolicy: devices.keptPolicy })
      .from(devices)
      .where(and(eq(devices.id, originalId), isEnrolled));
    if (!original) throw deviceRefusal();
    return { action: "device.split", ...original, splitFrom: originalId };
  });
}

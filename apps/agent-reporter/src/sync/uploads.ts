import { textDigest } from "@ambit/policy/signing";
import { limits, type Proof } from "@ambit/schema";
import { scanDevice } from "../scan/index.ts";
import type { Session } from "./session.ts";

const DAY_MS = 24 * 60 * 60_000;

export function digestOf(value: unknown): string {
  return textDigest(JSON.stringify(value));
}

/** Sends the proof unless the service has it. An edit that was undone since the last upload goes first, as `altered`. */
export async function uploadProof(
  { service, progress }: Session,
  proof: Proof,
  knownHash?: string,
): Promise<void> {
  const repairs = progress.unsentRepairs;
  if (repairs) {
    const clients = proof.clients.map((entry): Proof["clients"][number] => {
      const path = repairs[entry.client];
      return path
        ? { client: entry.client, state: "altered", detail: `${path} was changed on the device.` }
        : entry;
    });
    const drift = { ...proof, clients };
    await service.call("PUT /device/proof", { hash: digestOf(drift), proof: drift });
    progress.unsentRepairs = undefined;
  }
  const hash = digestOf(proof);
  if (repairs || hash !== knownHash) await service.call("PUT /device/proof", { hash, proof });
}

/** At most daily, in a scan of its own: counting calls reads far more than the usual scan does. */
export async function uploadUsage(
  { service, progress }: Session,
  options: { home?: string; deadlineMs: number },
): Promise<void> {
  // Either way, so that a clock that was once ahead does not stop it for good.
  if (Math.abs(Date.now() - (progress.usageSentAt ?? 0)) < DAY_MS) return;
  const { usage } = await scanDevice({ ...options, collectUsage: true });
  await service.call("PUT /device/usage", { usage: usage.slice(0, limits.itemsPerAccount) });
  progress.usageSentAt = Date.now();
}

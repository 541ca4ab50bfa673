import { readClaims } from "../deliver/ownership.ts";
import { planDelivery } from "../deliver/plan.ts";
import { verifyHeldRelease } from "../state/held-release.ts";
import { asUserError } from "../state/local-fault.ts";
import type { Identity } from "../state/records.ts";
import { fetchRelease } from "./fetch-release.ts";
import { connectAs } from "./session.ts";
import type { Outcome } from "./sync.ts";

/** Fetches and checks the release, and plans its delivery. Uploads nothing and writes nothing. */
export async function rehearse(directory: string, identity: Identity): Promise<Outcome> {
  const faults = [];
  let held = verifyHeldRelease(directory, identity.publicKey);
  try {
    held = (await fetchRelease(await connectAs(directory, identity), identity, held))?.verified ?? held;
  } catch (error) {
    faults.push(asUserError(error));
  }
  if (!held) return { changes: [], faults };
  const { release } = held;
  const { takeOver } = await import("../deliver/take-over.ts");
  return {
    release,
    changes: planDelivery(release, takeOver(readClaims(directory), release)).changes,
    faults,
  };
}

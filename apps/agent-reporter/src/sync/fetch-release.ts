import type { VerifiedRelease } from "@ambit/policy/signing";
import type { SignedRelease } from "@ambit/schema";
import { ServiceFault } from "../connection/faults.ts";
import type { Service } from "../connection/service.ts";
import { currentPlatform } from "../scan/host.ts";
import type { Identity } from "../state/records.ts";

/** The service's release for this device, once it has passed every check. Undefined before the first release. */
export async function fetchRelease(
  service: Service,
  identity: Identity,
  held: VerifiedRelease | undefined,
): Promise<{ signed: SignedRelease; verified: VerifiedRelease } | undefined> {
  try {
    const signed = await service.call("GET /device/release", undefined);
    const { acceptRelease } = await import("./accept-release.ts");
    return { signed, verified: acceptRelease(signed, { ...identity, platform: currentPlatform(), held }) };
  } catch (error) {
    if (error instanceof ServiceFault && error.facts.apiStatus === 404) return undefined;
    throw error;
  }
}

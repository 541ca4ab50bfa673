import { type DeviceRelease, REPORTER_CAPABILITY } from "@ambit/schema";
import type { Wiring } from "../hooks/index.ts";
import type { WiredPolicy } from "./automatic-guard.ts";
import { EMPTY_POLICY } from "./empty-policy.ts";

/**
 * What a device compiles and judges by. Its delivery is `reporter` only where the device may spell the rules out
 * itself. A reporter that is older than the release needs would drop what it does not know, so it keeps to the files.
 */
export function policyOfRelease(release: DeviceRelease, now: number, wiring?: Wiring): WiredPolicy {
  const { mode, rules, settings, acceptances = [] } = release;
  const spellsOut =
    release.delivery === "reporter" && settings !== undefined && settings.capability <= REPORTER_CAPABILITY;
  return {
    // The guard's policy comes compiled, so its part stays empty.
    ...EMPTY_POLICY,
    mode,
    delivery: spellsOut ? "reporter" : "mdm",
    rules,
    hardening: settings?.hardening ?? {},
    reporterPaths: settings?.reporterPaths ?? {},
    restrictsPlugins: settings?.restrictsPlugins,
    automaticGuard: wiring !== undefined,
    wiring,
    acceptances: acceptances.filter(({ expiresAt }) => Date.parse(expiresAt) > now),
  };
}

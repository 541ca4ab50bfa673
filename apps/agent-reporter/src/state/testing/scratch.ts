import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { generateSigningKey, signRelease, textDigest } from "@ambit/policy/signing";
import type { DeviceRelease, ReleaseStatement } from "@ambit/schema";
import { onTestFinished } from "vitest";
import { prepareStateDirectory } from "../directory.ts";

export const testKey = generateSigningKey();

/** Removed when the test ends. */
export function scratchDirectory() {
  const directory = mkdtempSync(join(tmpdir(), "ambit-device-"));
  onTestFinished(() => rmSync(directory, { recursive: true, force: true }));
  return directory;
}

export function scratchState() {
  const directory = scratchDirectory();
  prepareStateDirectory(directory);
  return directory;
}

export function releaseOf(fields: Partial<DeviceRelease> = {}): DeviceRelease {
  return {
    format: 1,
    number: 1,
    group: "default",
    platform: "linux",
    mode: "allowlist",
    delivery: "reporter",
    rules: [],
    files: [],
    guard: { servers: [], policies: [] },
    ...fields,
  };
}

export function signedRelease(fields: Partial<DeviceRelease> = {}, stated: Partial<ReleaseStatement> = {}) {
  const release = releaseOf(fields);
  const payload = JSON.stringify(release);
  const statement = {
    deviceId: "device-a",
    group: release.group,
    number: release.number,
    effectiveAt: "2027-01-01T00:00:00Z",
    payloadDigest: textDigest(payload),
    ...stated,
  };
  return signRelease(payload, statement, { ...testKey, keys: [{ publicKey: testKey.publicKey }] });
}

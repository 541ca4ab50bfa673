import { type VerifiedRelease, verifyRelease } from "@ambit/policy/signing";
import type { DeviceRelease, SignedRelease } from "@ambit/schema";
import { makeReadableDirectory } from "./atomic-file.ts";
import { statePath } from "./directory.ts";
import { stateFile } from "./state-file.ts";

/** One file, so that a crash cannot part the release from its key. */
const heldFile = stateFile<{ publicKey: string; signed: SignedRelease }>("public", "release.json");

export function holdRelease(directory: string, signed: SignedRelease, publicKey: string): void {
  makeReadableDirectory(statePath(directory, "public"));
  heldFile.write(directory, { publicKey, signed });
}

/** The sync passes the key pinned beside its credential. Other accounts can read only the public copy of it. */
export function verifyHeldRelease(directory: string, pinnedKey?: string): VerifiedRelease | undefined {
  const held = heldFile.read(directory);
  if (!held) return undefined;
  try {
    const verified = verifyRelease(held.signed, pinnedKey ?? held.publicKey);
    return "error" in verified ? undefined : verified;
  } catch {
    // Edited out of shape. The next sync fetches it again.
    return undefined;
  }
}

/** The last good release. Undefined when there is none, or when it no longer matches its signature. */
export function readHeldRelease(directory: string): DeviceRelease | undefined {
  return verifyHeldRelease(directory)?.release;
}

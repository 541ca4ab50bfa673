import { createHash } from "node:crypto";
import type { DeviceRelease, ReleaseStatement, SignedRelease } from "@ambit/schema";
import { followChain, isSignedBy, signText } from "./keys.ts";

export interface ReleaseSigner {
  /** Of the last of `keys`. */
  privateKey: string;
  keys: SignedRelease["keys"];
}

export interface VerifiedRelease {
  release: DeviceRelease;
  statement: ReleaseStatement;
  /** The key that signed it, to be pinned from now on. */
  publicKey: string;
}

/** `sha256:` and the hex digest, as a statement's `payloadDigest` is written. */
export function textDigest(content: string | Uint8Array): string {
  return `sha256:${createHash("sha256").update(content).digest("hex")}`;
}

/** The caller supplies `payloadDigest`, so that one payload is hashed once for a whole group. */
export function signRelease(
  payload: string,
  statement: ReleaseStatement,
  signer: ReleaseSigner,
): SignedRelease {
  const text = JSON.stringify(statement);
  return { payload, statement: text, signature: signText(signer.privateKey, text), keys: signer.keys };
}

/** Parses nothing before its signature holds. Whether it is for this device, and new, is the caller's question. */
export function verifyRelease(signed: SignedRelease, pinnedKey: string): VerifiedRelease | { error: string } {
  const publicKey = followChain(signed.keys, pinnedKey);
  if (publicKey === undefined) return { error: "its signing key does not follow from the pinned key" };
  if (!isSignedBy(publicKey, signed.statement, signed.signature))
    return { error: "its signature is not valid" };
  const statement = JSON.parse(signed.statement) as ReleaseStatement;
  if (statement.payloadDigest !== textDigest(signed.payload)) {
    return { error: "its content was changed after it was signed" };
  }
  const release = JSON.parse(signed.payload) as DeviceRelease;
  if (release.group !== statement.group || release.number !== statement.number) {
    return { error: "its content is for another group or release than its signature names" };
  }
  return { release, statement, publicKey };
}

export function isOlder(offered: ReleaseStatement, held: ReleaseStatement): boolean {
  const lead = Date.parse(offered.effectiveAt) - Date.parse(held.effectiveAt);
  return lead === 0 ? offered.number < held.number : lead < 0;
}

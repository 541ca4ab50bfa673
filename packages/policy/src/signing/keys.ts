import { generateKeyPairSync, sign, verify } from "node:crypto";
import type { SignedRelease } from "@ambit/schema";

/** Ed25519, as base64 of SPKI and PKCS #8. */
export interface SigningKey {
  publicKey: string;
  privateKey: string;
}

export function generateSigningKey(): SigningKey {
  const { publicKey, privateKey } = generateKeyPairSync("ed25519", {
    publicKeyEncoding: { type: "spki", format: "der" },
    privateKeyEncoding: { type: "pkcs8", format: "der" },
  });
  return { publicKey: publicKey.toString("base64"), privateKey: privateKey.toString("base64") };
}

export function signText(privateKey: string, text: string): string {
  const key = Buffer.from(privateKey, "base64");
  return sign(null, Buffer.from(text), { key, format: "der", type: "pkcs8" }).toString("base64");
}

export function isSignedBy(publicKey: string, text: string, signature: string): boolean {
  const key = Buffer.from(publicKey, "base64");
  try {
    return verify(
      null,
      Buffer.from(text),
      { key, format: "der", type: "spki" },
      Buffer.from(signature, "base64"),
    );
  } catch {
    // Node throws for bytes that are not a key.
    return false;
  }
}

/** The prefix keeps an endorsement from passing as a statement, which is JSON, or the reverse. */
function endorsementText(publicKey: string): string {
  return `ambit next signing key ${publicKey}`;
}

/** The outgoing key's word for its successor, which lets devices follow a rotation. */
export function endorseKey(previousPrivateKey: string, nextPublicKey: string): string {
  return signText(previousPrivateKey, endorsementText(nextPublicKey));
}

/** The chain's last key, if endorsements lead to it from the pinned one. Keys before that one count for nothing. */
export function followChain(keys: SignedRelease["keys"], pinnedKey: string): string | undefined {
  const start = keys.findIndex((key) => key.publicKey === pinnedKey);
  if (start < 0) return undefined;
  let trusted = pinnedKey;
  for (const { publicKey, endorsement = "" } of keys.slice(start + 1)) {
    if (!isSignedBy(trusted, endorsementText(publicKey), endorsement)) return undefined;
    trusted = publicKey;
  }
  return trusted;
}

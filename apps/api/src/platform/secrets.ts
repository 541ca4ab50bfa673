import {
  createCipheriv,
  createDecipheriv,
  createHmac,
  hash,
  hkdfSync,
  randomBytes,
  timingSafeEqual,
} from "node:crypto";

/** All that is derived from the service's secret key, which is never in the database. */
export interface Secrets {
  encrypt: (text: string) => string;
  decrypt: (sealed: string) => string;
  /** A keyed hash, in hex. Each purpose has a key of its own. */
  sign: (purpose: string, text: string) => string;
}

const IV_BYTES = 12;
const TAG_BYTES = 16;

export function createSecrets(secretKey: string): Secrets {
  const keys = new Map<string, Buffer>();
  function keyFor(purpose: string): Buffer {
    const key = keys.get(purpose) ?? Buffer.from(hkdfSync("sha256", secretKey, "ambit", purpose, 32));
    keys.set(purpose, key);
    return key;
  }
  return {
    encrypt(text) {
      const iv = randomBytes(IV_BYTES);
      const cipher = createCipheriv("aes-256-gcm", keyFor("encryption"), iv);
      return Buffer.concat([iv, cipher.update(text, "utf8"), cipher.final(), cipher.getAuthTag()]).toString(
        "base64url",
      );
    },
    decrypt(sealed) {
      const bytes = Buffer.from(sealed, "base64url");
      const decipher = createDecipheriv("aes-256-gcm", keyFor("encryption"), bytes.subarray(0, IV_BYTES), {
        authTagLength: TAG_BYTES,
      });
      decipher.setAuthTag(bytes.subarray(-TAG_BYTES));
      return Buffer.concat([
        decipher.update(bytes.subarray(IV_BYTES, -TAG_BYTES)),
        decipher.final(),
      ]).toString("utf8");
    },
    sign: (purpose, text) => createHmac("sha256", keyFor(purpose)).update(text).digest("hex"),
  };
}

/** The prefix lets people and secret scanners tell what a leaked token is. */
export function newToken(kind: string): string {
  return `ambit_${kind}_${randomBytes(32).toString("base64url")}`;
}

/** Tokens are random and long, so a quick hash is enough to store them by. */
export function hashToken(token: string): string {
  return hash("sha256", token);
}

export function sameToken(first: string, second: string): boolean {
  return timingSafeEqual(Buffer.from(hashToken(first)), Buffer.from(hashToken(second)));
}

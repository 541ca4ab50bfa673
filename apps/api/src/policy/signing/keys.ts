import { endorseKey, generateSigningKey, type ReleaseSigner, textDigest } from "@ambit/policy/signing";
import type { SigningKeyRecord } from "@ambit/schema";
import { desc, isNotNull, sql } from "drizzle-orm";
import { type Database, only } from "../../platform/database/database.ts";
import { insertRow } from "../../platform/database/one-row.ts";
import type { Secrets } from "../../platform/secrets.ts";
import type { Context } from "../../platform/service/context.ts";
import type { DraftEdit } from "../groups/draft-edit.ts";
import { groups } from "../groups/tables.ts";
import { signingKeys } from "./tables.ts";

type KeyRow = typeof signingKeys.$inferSelect;

export function readKeysNewestFirst(db: Database): Promise<KeyRow[]> {
  return db.select().from(signingKeys).orderBy(desc(signingKeys.number));
}

export function toKeyRecord({ number, publicKey, sealedPrivateKey, createdAt }: KeyRow): SigningKeyRecord {
  return {
    number,
    publicKey,
    fingerprint: textDigest(Buffer.from(publicKey, "base64")),
    current: sealedPrivateKey !== null,
    createdAt: createdAt.toISOString(),
  };
}

/** Of replicas that start together, one's key is kept. */
export async function createFirstKey({ db, secrets }: Context): Promise<void> {
  const { publicKey, privateKey } = generateSigningKey();
  await db
    .insert(signingKeys)
    .values({ number: 1, publicKey, sealedPrivateKey: secrets.encrypt(privateKey) })
    .onConflictDoNothing();
}

/** What a device pins when it enrols. */
export async function currentPublicKey({ db }: Pick<Context, "db">): Promise<string> {
  return only(await readKeysNewestFirst(db)).publicKey;
}

export async function readSigner({ db, secrets }: Pick<Context, "db" | "secrets">): Promise<ReleaseSigner> {
  const rows = await readKeysNewestFirst(db);
  return {
    privateKey: secrets.decrypt(only(rows).sealedPrivateKey ?? ""),
    keys: rows
      .toReversed()
      .map(({ publicKey, endorsement }) => ({ publicKey, endorsement: endorsement ?? undefined })),
  };
}

export async function rotateKey({ tx, audit }: DraftEdit, secrets: Secrets): Promise<SigningKeyRecord> {
  const outgoing = await readSigner({ db: tx, secrets });
  const { publicKey, privateKey } = generateSigningKey();
  await tx.update(signingKeys).set({ sealedPrivateKey: null });
  const values = {
    number: outgoing.keys.length + 1,
    publicKey,
    endorsement: endorseKey(outgoing.privateKey, publicKey),
    sealedPrivateKey: secrets.encrypt(privateKey),
  };
  const record = toKeyRecord(await insertRow(tx, signingKeys, values));
  // Makes every device fetch its release again, and so pin the new key.
  await tx
    .update(groups)
    .set({ releasedAt: sql`greatest(clock_timestamp(), ${groups.releasedAt} + interval '1 millisecond')` })
    .where(isNotNull(groups.releasedAt));
  audit("signing-key.rotated", record.fingerprint, { number: record.number });
  return record;
}

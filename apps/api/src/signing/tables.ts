import { integer, pgTable, text, timestamp } from "drizzle-orm/pg-core";

export const signingKeys = pgTable("signing_keys", {
  number: integer().primaryKey(),
  publicKey: text().notNull(),
  /** The previous key's signature of this one. */
  endorsement: text(),
  /** Encrypted, and erased when the key is rotated out. */
  sealedPrivateKey: text(),
  createdAt: timestamp({ withTimezone: true, precision: 3 }).notNull().defaultNow(),
});

import type { Parsed } from "@ambit/schema";
import { and, eq, gt } from "drizzle-orm";
import { type Database, lockUntilCommit } from "../../platform/database/database.ts";
import { conflict, forbidden } from "../../platform/errors.ts";
import { hashToken, newToken } from "../../platform/secrets.ts";
import type { Context } from "../../platform/service/context.ts";
import { DAY_MS, fromNow } from "../../platform/time.ts";
import { audited } from "../audit/record.ts";
import { saveLocalAdmin } from "../users/people.ts";
import { type UserRow, users } from "../users/tables.ts";
import { hashPassword } from "./passwords.ts";
import { setupTokens } from "./tables.ts";

export async function needsSetup(db: Database): Promise<boolean> {
  return (await db.$count(users, eq(users.role, "admin"))) === 0;
}

/** The token is in the fragment, which browsers send to no server or proxy. */
export async function issueSetupLink({ db, publicUrl }: Context): Promise<string | undefined> {
  if (!(await needsSetup(db))) return undefined;
  const token = newToken("setup");
  await db.insert(setupTokens).values({ hash: hashToken(token), expiresAt: fromNow(DAY_MS) });
  return `${publicUrl()}/setup#${token}`;
}

export async function createFirstAdmin(
  context: Context,
  { token, password, email, name }: Parsed<"POST /setup", "body">,
): Promise<UserRow> {
  const passwordHash = await hashPassword(password);
  return audited(context, { label: email }, async ({ tx, audit }) => {
    await lockUntilCommit(tx, "admins");
    if (!(await needsSetup(tx)))
      throw conflict(
        "already-set-up",
        "Ambit has its first admin already. Sign in, or run ambit-server recover.",
      );
    const valid = await tx.$count(
      setupTokens,
      and(eq(setupTokens.hash, hashToken(token)), gt(setupTokens.expiresAt, new Date())),
    );
    if (valid === 0)
      throw forbidden(
        "bad-link",
        "This link is not valid, or is over a day old. Restart the service to print a new one.",
      );
    await tx.delete(setupTokens);
    const user = await saveLocalAdmin(tx, email, { name, passwordHash });
    audit("user.created", email, { role: "admin", with: "setup link" });
    return user;
  });
}

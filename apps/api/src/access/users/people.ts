import type { User } from "@ambit/schema";
import { and, eq, isNotNull, isNull, or } from "drizzle-orm";
import { type Database, idsOf, lockUntilCommit, only } from "../../platform/database/database.ts";
import { conflict } from "../../platform/errors.ts";
import { hashToken, newToken } from "../../platform/secrets.ts";
import { DAY_MS, fromNow } from "../../platform/time.ts";
import { apiTokens, sessions, type UserRow, users } from "./tables.ts";

export function toUser(row: UserRow): User {
  const { id, email, name, role } = row;
  const unrevoked = row.passwordHash || row.ssoSubject ? "active" : "invited";
  const status = row.revokedAt ? "revoked" : unrevoked;
  return {
    id,
    email,
    name,
    role,
    signsInWith: row.ssoSubject ? "sso" : "password",
    status,
    invitationExpired: status === "invited" && Number(row.invitationExpiresAt) < Date.now(),
    lastSignInAt: row.lastSignInAt?.toISOString() ?? null,
  };
}

interface Invitation {
  columns: { invitationHash: string; invitationExpiresAt: Date };
  shown: { link: string; expiresAt: string };
}

export const noInvitation = { invitationHash: null, invitationExpiresAt: null };

export function newInvitation(publicUrl: string): Invitation {
  const token = newToken("invite");
  const expiresAt = fromNow(7 * DAY_MS);
  return {
    columns: { invitationHash: hashToken(token), invitationExpiresAt: expiresAt },
    shown: { link: `${publicUrl}/invite#${token}`, expiresAt: expiresAt.toISOString() },
  };
}

/** Makes a local admin, or turns whoever has the address into one. */
export async function saveLocalAdmin(
  transaction: Database,
  email: string,
  given: Partial<UserRow> & Pick<UserRow, "passwordHash">,
): Promise<UserRow> {
  const fields = { role: "admin", ssoSubject: null, revokedAt: null, ...given } as const;
  const rows = await transaction
    .insert(users)
    .values({ email, name: email, ...fields })
    .onConflictDoUpdate({ target: users.email, set: fields })
    .returning();
  return only(rows);
}

export async function endSessionsOf(transaction: Database, userId: string): Promise<void> {
  await transaction.delete(sessions).where(eq(sessions.userId, userId));
}

/** For good: letting the person back in must not revive what may have been stolen. Gives the ids of their tokens. */
export async function endAccessOf(transaction: Database, userId: string): Promise<string[]> {
  await endSessionsOf(transaction, userId);
  await transaction.update(users).set(noInvitation).where(eq(users.id, userId));
  const revoked = await transaction
    .update(apiTokens)
    .set({ revokedAt: new Date() })
    .where(and(eq(apiTokens.userId, userId), isNull(apiTokens.revokedAt)))
    .returning({ id: apiTokens.id });
  return idsOf(revoked);
}

function countAdmins(db: Database): Promise<number> {
  return db.$count(
    users,
    and(
      eq(users.role, "admin"),
      isNull(users.revokedAt),
      or(isNotNull(users.passwordHash), isNotNull(users.ssoSubject)),
    ),
  );
}

/** Refuses a change that leaves no admin who can sign in. */
export async function keepingAnAdmin<Result>(
  transaction: Database,
  change: () => Promise<Result>,
): Promise<Result> {
  await lockUntilCommit(transaction, "admins");
  const before = await countAdmins(transaction);
  const result = await change();
  if (before > 0 && (await countAdmins(transaction)) === 0)
    throw conflict("last-admin", "This is the only admin. Make someone else an admin first.");
  return result;
}

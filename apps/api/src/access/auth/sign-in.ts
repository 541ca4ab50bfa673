import type { Parsed } from "@ambit/schema";
import { and, eq, gt, isNull } from "drizzle-orm";
import { updateRow } from "../../platform/database/one-row.ts";
import { ApiError, forbidden } from "../../platform/errors.ts";
import { countAttempt, refundAttempt } from "../../platform/http/rate-limits.ts";
import { hashToken } from "../../platform/secrets.ts";
import type { Actor, Author, Context } from "../../platform/service/context.ts";
import { audited } from "../audit/record.ts";
import { endSessionsOf, noInvitation } from "../users/people.ts";
import { type UserRow, users } from "../users/tables.ts";
import { hashPassword, isPasswordOf } from "./passwords.ts";
import { actorOfUser } from "./sessions.ts";

const ANONYMOUS: Author = { label: "anonymous" };

export async function checkPassword(
  context: Context,
  address: string,
  email: string,
  password: string,
): Promise<UserRow> {
  const { db } = context;
  // Tightest first, so that one address cannot use up a person's allowance and lock them out everywhere.
  const allowances = Object.entries({
    [`both ${address} ${email}`]: 10,
    [`address ${address}`]: 200,
    [`person ${email}`]: 100,
  });
  for (const [key, allowed] of allowances) await countAttempt(db, hashToken(key), allowed);
  const [user] = await db
    .select()
    .from(users)
    .where(and(eq(users.email, email), isNull(users.revokedAt)));
  if (!(await isPasswordOf(user?.passwordHash, password)) || !user) {
    // An unknown address is not recorded: it may be a password typed in the wrong field.
    if (user)
      await audited(context, ANONYMOUS, async ({ audit }) => audit("session.refused", email, { address }));
    throw new ApiError(
      401,
      "wrong-password",
      "The email address or password is wrong. An admin can give you a link to set a new password.",
    );
  }
  for (const [key] of allowances) await refundAttempt(db, hashToken(key));
  return user;
}

export async function changePassword(
  context: Context,
  actor: Actor,
  address: string,
  body: Parsed<"PUT /session/password", "body">,
): Promise<UserRow> {
  if (actor.via !== "session")
    throw new ApiError(
      400,
      "not-a-session",
      "An API token has no password. Sign in to the dashboard to change yours.",
    );
  const { id } = await checkPassword(context, address, actor.label, body.current).catch((error: unknown) => {
    // A 401 would read as being signed out.
    throw error instanceof ApiError && error.status === 401
      ? new ApiError(400, error.code, "The current password is wrong. Type it again.")
      : error;
  });
  const passwordHash = await hashPassword(body.password);
  return audited(context, actor, async ({ tx, audit }) => {
    const user = await updateRow(tx, users, id, "person", { passwordHash, ...noInvitation });
    await endSessionsOf(tx, id);
    audit("user.password-changed", user.email);
    return user;
  });
}

export async function acceptInvitation(
  context: Context,
  { token, password, name }: Parsed<"POST /invitations/accept", "body">,
): Promise<UserRow> {
  const passwordHash = await hashPassword(password);
  return audited(context, ANONYMOUS, async ({ tx, audit }) => {
    const [user] = await tx
      .update(users)
      .set({ passwordHash, name, ...noInvitation })
      .where(
        and(
          eq(users.invitationHash, hashToken(token)),
          gt(users.invitationExpiresAt, new Date()),
          isNull(users.revokedAt),
        ),
      )
      .returning();
    if (!user)
      throw forbidden("bad-link", "This link was used already, or has expired. Ask an admin for a new one.");
    await endSessionsOf(tx, user.id);
    audit("user.password-set", user.email, {}, actorOfUser(user));
    return user;
  });
}

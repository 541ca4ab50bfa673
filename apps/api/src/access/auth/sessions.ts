import type { CookieSerializeOptions } from "@fastify/cookie";
import { and, eq, gt, isNull } from "drizzle-orm";
import type { FastifyReply, FastifyRequest } from "fastify";
import type { Database } from "../../platform/database/database.ts";
import { hashToken, newToken, type Secrets } from "../../platform/secrets.ts";
import type { Actor, Context } from "../../platform/service/context.ts";
import { fromNow, HOUR_MS } from "../../platform/time.ts";
import { audited, type Edit } from "../audit/record.ts";
import { sessions, type UserRow, users } from "../users/tables.ts";

const SESSION_COOKIE = "ambit_session";
const SESSION_MS = 12 * HOUR_MS;

export function cookieOptions(context: Context, request: FastifyRequest): CookieSerializeOptions {
  return {
    path: "/",
    httpOnly: true,
    sameSite: "lax",
    secure: context.publicUrl().startsWith("https:") || request.protocol === "https",
  };
}

export function cookieOf(request: FastifyRequest, name: string): string | undefined {
  return request.server.parseCookie(request.headers.cookie ?? "")[name];
}

export function sessionTokenOf(request: FastifyRequest): string | undefined {
  return cookieOf(request, SESSION_COOKIE);
}

export function csrfTokenFor(secrets: Secrets, sessionToken: string): string {
  return secrets.sign("csrf", sessionToken);
}

export function actorOfUser(user: UserRow): Actor {
  return { label: user.email, role: user.role, personId: user.id, email: user.email, via: "session" };
}

export async function actorOfSession(db: Database, token: string): Promise<Actor | undefined> {
  const [row] = await db
    .select({ user: users })
    .from(sessions)
    .innerJoin(users, eq(users.id, sessions.userId))
    .where(
      and(eq(sessions.hash, hashToken(token)), gt(sessions.expiresAt, new Date()), isNull(users.revokedAt)),
    );
  return row && actorOfUser(row.user);
}

/** Gives the session's token, to be set as the cookie once the transaction has committed. */
export async function startSession({ tx, audit }: Edit, user: UserRow): Promise<string> {
  const token = newToken("session");
  await tx
    .insert(sessions)
    .values({ hash: hashToken(token), userId: user.id, expiresAt: fromNow(SESSION_MS) });
  await tx.update(users).set({ lastSignInAt: new Date() }).where(eq(users.id, user.id));
  audit("session.started", user.email, { with: user.ssoSubject ? "sso" : "password", role: user.role });
  return token;
}

export function setSessionCookie(context: Context, reply: FastifyReply, token: string): void {
  reply.setCookie(SESSION_COOKIE, token, {
    ...cookieOptions(context, reply.request),
    maxAge: SESSION_MS / 1000,
  });
}

export async function endSession(context: Context, actor: Actor, reply: FastifyReply): Promise<void> {
  const hash = hashToken(sessionTokenOf(reply.request) ?? "");
  await audited(context, actor, async ({ tx, audit }) => {
    const ended = await tx.delete(sessions).where(eq(sessions.hash, hash)).returning();
    if (ended.length > 0) audit("session.ended", actor.label);
  });
  reply.clearCookie(SESSION_COOKIE, cookieOptions(context, reply.request));
}

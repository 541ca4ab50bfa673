import { and, asc, eq, getTableColumns, gt, ilike, or } from "drizzle-orm";
import { z } from "zod";
import { containing, type Database } from "../../platform/database/database.ts";
import { ApiError, found } from "../../platform/errors.ts";
import { keyset, readCursor, toKeysetPage, toPage } from "../../platform/paging.ts";
import { newToken } from "../../platform/secrets.ts";
import type { Api } from "../../platform/service/api.ts";
import type { Context } from "../../platform/service/context.ts";
import { refuseUnseenChanges } from "../../platform/unseen-changes.ts";
import { audited } from "../audit/record.ts";
import { isPaused, storeApiToken, toApiToken } from "./api-tokens.ts";
import { endAccessOf, keepingAnAdmin, newInvitation, toUser } from "./people.ts";
import { apiTokens, users } from "./tables.ts";

/** Deletes what the features above this one keep about a person. */
type ErasePerson = (transaction: Database, personId: string) => Promise<void>;

function peopleRoutes(api: Api, context: Context, erasePerson: ErasePerson): void {
  const { db, publicUrl } = context;

  api.list("GET /users", async ({ query: { q, cursor, limit } }) => {
    const rows = await db
      .select()
      .from(users)
      .where(
        and(
          gt(users.email, readCursor(cursor, z.string()) ?? ""),
          q ? or(ilike(users.email, containing(q)), ilike(users.name, containing(q))) : undefined,
        ),
      )
      .orderBy(asc(users.email))
      .limit(limit + 1);
    return toPage(rows, limit, (row) => row.email, toUser);
  });

  api.route("POST /users", ({ actor, body: { email, name = email, role } }) =>
    audited(context, actor, async ({ tx, audit }) => {
      const invitation = newInvitation(publicUrl());
      const [user] = await tx
        .insert(users)
        .values({ email, name, role, ...invitation.columns })
        .onConflictDoNothing()
        .returning();
      if (!user)
        throw new ApiError(
          409,
          "exists",
          `${email} has an account already. Change its role, or make it a new link.`,
        );
      audit("user.invited", email, { role });
      return { ...invitation.shown, user: toUser(user) };
    }),
  );

  api.route("PATCH /users/:id", ({ actor, params: { id }, body: { seen, ...body } }) =>
    audited(context, actor, async ({ tx, audit }) => {
      const user = await keepingAnAdmin(tx, async () => {
        const before = found(await tx.select().from(users).where(eq(users.id, id)), "person");
        refuseUnseenChanges(`the role of ${before.email}`, before, seen);
        const revokedAt = (body.revoked ?? before.revokedAt) ? (before.revokedAt ?? new Date()) : null;
        return found(
          await tx.update(users).set({ role: body.role, revokedAt }).where(eq(users.id, id)).returning(),
          "person",
        );
      });
      if (body.revoked) await endAccessOf(tx, id);
      audit(body.revoked ? "user.revoked" : "user.changed", user.email, body);
      return toUser(user);
    }),
  );

  api.route("POST /users/:id/invitation", ({ actor, params: { id } }) =>
    audited(context, actor, async ({ tx, audit }) => {
      const invitation = newInvitation(publicUrl());
      const user = found(
        await tx.update(users).set(invitation.columns).where(eq(users.id, id)).returning(),
        "person",
      );
      if (user.ssoSubject)
        throw new ApiError(
          409,
          "uses-sso",
          `${user.email} signs in through the identity provider. Reset their password there.`,
        );
      audit("user.invited", user.email, { role: user.role });
      return invitation.shown;
    }),
  );

  api.route("DELETE /users/:id", ({ actor, params: { id } }) =>
    audited(context, actor, async ({ tx, audit }) => {
      const user = await keepingAnAdmin(tx, async () =>
        found(await tx.delete(users).where(eq(users.id, id)).returning(), "person"),
      );
      await erasePerson(tx, id);
      audit("user.deleted", user.email);
    }),
  );
}

function apiTokenRoutes(api: Api, context: Context): void {
  const { db, config } = context;

  api.list("GET /api-tokens", async ({ query: { cursor, limit } }) => {
    const page = keyset({ columns: [apiTokens.createdAt, apiTokens.id], descending: true }, cursor);
    const rows = await db
      .select({ ...getTableColumns(apiTokens), isPaused: isPaused(config), position: page.position })
      .from(apiTokens)
      .leftJoin(users, eq(users.id, apiTokens.userId))
      .where(page.after)
      .orderBy(...page.by)
      .limit(limit + 1);
    return toKeysetPage(rows, limit, toApiToken);
  });

  api.route("POST /api-tokens", async ({ actor, body }) => {
    const token = newToken("api");
    const userId = actor.email === null ? null : actor.personId;
    const stored = await audited(context, actor, (edit) => storeApiToken(edit, { ...body, token, userId }));
    return { ...stored, token };
  });

  api.route("DELETE /api-tokens/:id", ({ actor, params: { id } }) =>
    audited(context, actor, async ({ tx, audit }) => {
      const { name } = found(
        await tx.update(apiTokens).set({ revokedAt: new Date() }).where(eq(apiTokens.id, id)).returning(),
        "API token",
      );
      audit("api-token.revoked", name, { id });
    }),
  );
}

export function userFeature(api: Api, context: Context, erasePerson: ErasePerson): void {
  peopleRoutes(api, context, erasePerson);
  apiTokenRoutes(api, context);
}

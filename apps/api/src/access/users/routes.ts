import { eq } from "drizzle-orm";
import { anyHolds, type Database } from "../../platform/database/database.ts";
import { deleteRow, readRow, updateRow } from "../../platform/database/one-row.ts";
import { conflict } from "../../platform/errors.ts";
import { ascending, descending, readPage } from "../../platform/paging.ts";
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

export function userFeature(api: Api, context: Context, erasePerson: ErasePerson): void {
  const { db, config, publicUrl } = context;

  api.list("GET /users", async ({ query }) => {
    const named = anyHolds([users.email, users.name], query.q);
    const page = await readPage(query, ascending(users.email), named, (position) =>
      db.select({ user: users, position }).from(users),
    );
    return { ...page, items: page.items.map(({ user }) => toUser(user)) };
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
        throw conflict("exists", `${email} has an account already. Change its role, or make it a new link.`);
      audit("user.invited", email, { role });
      return { ...invitation.shown, user: toUser(user) };
    }),
  );

  api.route("PATCH /users/:id", ({ actor, params: { id }, body: { seen, ...body } }) =>
    audited(context, actor, async ({ tx, audit }) => {
      const user = await keepingAnAdmin(tx, async () => {
        const before = await readRow(tx, users, id, "person");
        refuseUnseenChanges(`the role of ${before.email}`, before, seen);
        const revokedAt = (body.revoked ?? before.revokedAt) ? (before.revokedAt ?? new Date()) : null;
        return updateRow(tx, users, id, "person", { role: body.role, revokedAt });
      });
      if (body.revoked) await endAccessOf(tx, id);
      audit(body.revoked ? "user.revoked" : "user.changed", user.email, body);
      return toUser(user);
    }),
  );

  api.route("POST /users/:id/invitation", ({ actor, params: { id } }) =>
    audited(context, actor, async ({ tx, audit }) => {
      const invitation = newInvitation(publicUrl());
      const user = await updateRow(tx, users, id, "person", invitation.columns);
      if (user.ssoSubject)
        throw conflict(
          "uses-sso",
          `${user.email} signs in through the identity provider. Reset their password there.`,
        );
      audit("user.invited", user.email, { role: user.role });
      return invitation.shown;
    }),
  );

  api.route("DELETE /users/:id", ({ actor, params: { id } }) =>
    audited(context, actor, async ({ tx, audit }) => {
      const user = await keepingAnAdmin(tx, () => deleteRow(tx, users, id, "person"));
      await erasePerson(tx, id);
      audit("user.deleted", user.email);
    }),
  );

  api.list("GET /api-tokens", async ({ query }) => {
    const page = await readPage(query, descending(apiTokens.createdAt, apiTokens.id), undefined, (position) =>
      db
        .select({ token: apiTokens, isPaused: isPaused(config), position })
        .from(apiTokens)
        .leftJoin(users, eq(users.id, apiTokens.userId)),
    );
    return { ...page, items: page.items.map((row) => toApiToken(row.token, row.isPaused)) };
  });

  api.route("POST /api-tokens", async ({ actor, body }) => {
    const token = newToken("api");
    const userId = actor.email === null ? null : actor.personId;
    const stored = await audited(context, actor, (edit) => storeApiToken(edit, { ...body, token, userId }));
    return { ...stored, token };
  });

  api.route("DELETE /api-tokens/:id", ({ actor, params: { id } }) =>
    audited(context, actor, async ({ tx, audit }) => {
      const { name } = await updateRow(tx, apiTokens, id, "API token", { revokedAt: new Date() });
      audit("api-token.revoked", name, { id });
    }),
  );
}

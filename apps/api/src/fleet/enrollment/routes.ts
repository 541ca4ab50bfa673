import type { EnrollmentToken } from "@ambit/schema";
import { desc, eq, getTableColumns, lt, sql } from "drizzle-orm";
import { v7 as timeOrderedId } from "uuid";
import { z } from "zod";
import { audited } from "../../access/audit/record.ts";
import { only } from "../../platform/database/database.ts";
import { found } from "../../platform/errors.ts";
import { readCursor, toPage } from "../../platform/paging.ts";
import { hashToken, newToken } from "../../platform/secrets.ts";
import type { Api } from "../../platform/service/api.ts";
import type { Context } from "../../platform/service/context.ts";
import { DAY_MS, fromNow } from "../../platform/time.ts";
import { chooseGroups, readGroupNames } from "../../policy/groups/queries.ts";
import { claimOwner } from "../owners/set-owners.ts";
import { enroll, split } from "./enroll.ts";
import { enrollmentTokens, tokenStatus } from "./tables.ts";

/** Enrolments queue for the audit log, and must leave connections for everything else. */
const ENROLLMENTS_AT_ONCE = 32;

const columns = { ...getTableColumns(enrollmentTokens), status: tokenStatus };

function toToken(
  row: typeof enrollmentTokens.$inferSelect & Pick<EnrollmentToken, "status">,
): EnrollmentToken {
  const { id, name, groupName, status, uses, maxUses, createdBy } = row;
  return {
    id,
    name,
    group: groupName,
    status,
    uses,
    maxUses,
    createdBy,
    expiresAt: row.expiresAt.toISOString(),
    createdAt: row.createdAt.toISOString(),
  };
}

export function enrollmentFeature(api: Api, context: Context): void {
  const { db } = context;

  api.route("POST /device/enroll", ({ body }) => enroll(context, body), {
    concurrency: ENROLLMENTS_AT_ONCE,
  });

  api.route("POST /device/split", ({ deviceId, body }) => split(context, deviceId, body), {
    concurrency: ENROLLMENTS_AT_ONCE,
  });

  api.route(
    "PUT /device/owner",
    ({ deviceId, body }) => claimOwner(context, { id: deviceId, owner: body.owner }),
    { concurrency: ENROLLMENTS_AT_ONCE },
  );

  api.list("GET /enrollment-tokens", async ({ query: { cursor, limit } }) => {
    const before = readCursor(cursor, z.uuid());
    const rows = await db
      .select(columns)
      .from(enrollmentTokens)
      .where(before ? lt(enrollmentTokens.id, before) : undefined)
      .orderBy(desc(enrollmentTokens.id))
      .limit(limit + 1);
    return toPage(rows, limit, (row) => row.id, toToken);
  });

  api.route("POST /enrollment-tokens", ({ actor, body }) =>
    audited(context, actor, async ({ tx, audit }) => {
      const { name, group, maxUses, expiresInDays } = body;
      chooseGroups(await readGroupNames(tx), [group]);
      const [id, token] = [timeOrderedId(), newToken("enroll")];
      const rows = await tx
        .insert(enrollmentTokens)
        .values({
          id,
          hash: hashToken(token),
          name,
          groupName: group,
          maxUses,
          expiresAt: fromNow(expiresInDays * DAY_MS),
          createdBy: actor.label,
        })
        .returning(columns);
      audit("enrollment-token.created", name || id, { id, ...body });
      return { ...toToken(only(rows)), token };
    }),
  );

  api.route("DELETE /enrollment-tokens/:id", ({ actor, params: { id } }) =>
    audited(context, actor, async ({ tx, audit }) => {
      const rows = await tx
        .update(enrollmentTokens)
        .set({ revokedAt: sql`coalesce(${enrollmentTokens.revokedAt}, now())` })
        .where(eq(enrollmentTokens.id, id))
        .returning();
      const { name } = found(rows, "enrolment token");
      audit("enrollment-token.revoked", name || id, { id });
    }),
  );
}

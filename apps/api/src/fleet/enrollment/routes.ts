import { getTableColumns, sql } from "drizzle-orm";
import { v7 as timeOrderedId } from "uuid";
import { audited } from "../../access/audit/record.ts";
import { only } from "../../platform/database/database.ts";
import { updateRow } from "../../platform/database/one-row.ts";
import { descending, readPage } from "../../platform/paging.ts";
import { hashToken, newToken } from "../../platform/secrets.ts";
import { type Api, withOptions } from "../../platform/service/api.ts";
import { type Context, deviceAuthor } from "../../platform/service/context.ts";
import { DAY_MS, datesAsText, fromNow } from "../../platform/time.ts";
import { chooseGroups, readGroupNames } from "../../policy/groups/queries.ts";
import { claimOwner } from "../owners/set-owners.ts";
import { enroll, split } from "./enroll.ts";
import { enrollmentTokens, tokenStatus } from "./tables.ts";

const { hash: _hash, groupName, ...shown } = getTableColumns(enrollmentTokens);
const columns = { ...shown, group: groupName, status: tokenStatus };

export function enrollmentFeature(api: Api, context: Context): void {
  const { db } = context;
  // Enrolments queue for the audit log, and must leave connections for everything else.
  const enrolling = withOptions(api, { concurrency: 32 });

  enrolling.route("POST /device/enroll", ({ body }) => enroll(context, body));
  enrolling.route("POST /device/split", ({ deviceId, body }) => split(context, deviceId, body));
  enrolling.route("PUT /device/owner", ({ deviceId, body }) =>
    audited(context, deviceAuthor(deviceId), (edit) => claimOwner(edit, { id: deviceId, owner: body.owner })),
  );

  api.list("GET /enrollment-tokens", ({ query }) =>
    readPage(query, descending(enrollmentTokens.id), undefined, (position) =>
      db.select({ ...columns, position }).from(enrollmentTokens),
    ),
  );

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
      return { ...datesAsText(only(rows)), token };
    }),
  );

  api.route("DELETE /enrollment-tokens/:id", ({ actor, params: { id } }) =>
    audited(context, actor, async ({ tx, audit }) => {
      const revokedAt = sql`coalesce(${enrollmentTokens.revokedAt}, now())`;
      const { name } = await updateRow(tx, enrollmentTokens, id, "enrolment token", { revokedAt });
      audit("enrollment-token.revoked", name || id, { id });
    }),
  );
}

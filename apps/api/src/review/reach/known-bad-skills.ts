import { getTableColumns, sql } from "drizzle-orm";
import { v7 as timeOrderedId } from "uuid";
import { audited } from "../../access/audit/record.ts";
import { recordChange } from "../../fleet/inventory/changes.ts";
import { accountSkills, skills } from "../../fleet/inventory/tables.ts";
import type { Database } from "../../platform/database/database.ts";
import { valuesOf } from "../../platform/database/many-rows.ts";
import { deleteRow, insertRow } from "../../platform/database/one-row.ts";
import { descending, readPage } from "../../platform/paging.ts";
import type { Api } from "../../platform/service/api.ts";
import type { Context } from "../../platform/service/context.ts";
import { datesAsText } from "../../platform/time.ts";
import { knownBadSkills } from "../assessment/tables.ts";

async function reassessHolders(
  transaction: Database,
  { name, digest }: typeof knownBadSkills.$inferSelect,
): Promise<void> {
  const isIt = sql`skill_id in (
    select id from ${skills} where lower(skill ->> 'name') = lower(${name}) or skill ->> 'digest' = ${digest})`;
  const holders = await valuesOf(transaction, accountSkills.accountId, isIt);
  await recordChange(transaction, { accounts: holders }, { isDecision: true });
}

export function knownBadSkillRoutes(api: Api, context: Context): void {
  api.list("GET /known-bad-skills", ({ query }) =>
    readPage(query, descending(knownBadSkills.id), undefined, (position) =>
      context.db.select({ ...getTableColumns(knownBadSkills), position }).from(knownBadSkills),
    ),
  );

  api.route("POST /known-bad-skills", ({ actor, body }) =>
    audited(context, actor, async ({ tx, audit }) => {
      const row = await insertRow(tx, knownBadSkills, {
        id: timeOrderedId(),
        ...body,
        createdBy: actor.label,
      });
      await reassessHolders(tx, row);
      audit("known-bad-skill.added", row.name ?? row.digest ?? row.id, body);
      return datesAsText(row);
    }),
  );

  api.route("DELETE /known-bad-skills/:id", ({ actor, params }) =>
    audited(context, actor, async ({ tx, audit }) => {
      const row = await deleteRow(tx, knownBadSkills, params.id, "known-bad skill");
      await reassessHolders(tx, row);
      audit("known-bad-skill.removed", row.name ?? row.digest ?? row.id);
    }),
  );
}

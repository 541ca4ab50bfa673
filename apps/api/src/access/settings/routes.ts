import { sql } from "drizzle-orm";
import { upsertRow } from "../../platform/database/one-row.ts";
import type { Api } from "../../platform/service/api.ts";
import type { Context } from "../../platform/service/context.ts";
import { refuseUnseenChanges } from "../../platform/unseen-changes.ts";
import { audited } from "../audit/record.ts";
import { readSettings } from "./queries.ts";
import { settings } from "./tables.ts";

export function settingsFeature(api: Api, context: Context): void {
  api.route("GET /settings", () => readSettings(context.db));

  api.route("PATCH /settings", ({ body: { seen, ...body }, actor }) =>
    audited(context, actor, async ({ tx, audit }) => {
      if (Object.keys(body).length === 0) return readSettings(tx);
      await tx.execute(sql`lock table ${settings} in exclusive mode`);
      refuseUnseenChanges("the settings", await readSettings(tx), seen);
      for (const [name, value] of Object.entries(body))
        await upsertRow(tx, settings, settings.name, { name, value });
      audit("settings.changed", Object.keys(body).join(", "), body);
      return readSettings(tx);
    }),
  );
}

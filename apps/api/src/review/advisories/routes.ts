import { packagesOf } from "@ambit/findings/advisories";
import { type AdvisoryImport, limits } from "@ambit/schema";
import { eq, sql } from "drizzle-orm";
import { audited } from "../../access/audit/record.ts";
import { readSettings } from "../../access/settings/queries.ts";
import { launches } from "../../fleet/inventory/tables.ts";
import type { Database } from "../../platform/database/database.ts";
import { valuesOf } from "../../platform/database/many-rows.ts";
import { upsertRow } from "../../platform/database/one-row.ts";
import { conflict } from "../../platform/errors.ts";
import { mapPaced } from "../../platform/give-way.ts";
import { type Api, withOptions } from "../../platform/service/api.ts";
import { type Author, type Context, SERVICE } from "../../platform/service/context.ts";
import { DAY_MS, HOUR_MS } from "../../platform/time.ts";
import { advisories, advisoryRefreshes } from "../assessment/tables.ts";
import { afterCatchingUp } from "../counts/catch-up.ts";
import { fetchOsvRecords } from "./osv-api.ts";
import { listAdvisories, withAffected } from "./queries.ts";
import { removeAdvisory, storeBundled, storeOsv } from "./store.ts";

const SOURCE = "osv";

async function readRefreshedAt(db: Database): Promise<Date | undefined> {
  const [refresh] = await db.select().from(advisoryRefreshes).where(eq(advisoryRefreshes.source, SOURCE));
  return refresh?.at;
}

/** A look-up key may be a guess, such as a file's name, and none of those is sent. */
async function readPackageKeys(db: Database): Promise<string[]> {
  const mayNameMore = sql`exists(select from unnest(look_up_keys) as own where own ~ '^(npm|pypi):' and own is distinct from package_key)`;
  const rows = await db.select({ launch: launches.launch }).from(launches).where(mayNameMore);
  const more = (await mapPaced(rows, ({ launch }) => packagesOf(launch))).flat().map(({ key }) => key);
  const all = new Set([...(await valuesOf(db, launches.packageKey)), ...more]);
  return [...all].filter(({ length }) => length <= limits.nameLength);
}

async function refresh(context: Context, author: Author): Promise<AdvisoryImport> {
  const { db, config } = context;
  const packageKeys = await readPackageKeys(db);
  const heldIds = await valuesOf(db, advisories.id, eq(advisories.origin, SOURCE));
  const records = await fetchOsvRecords(config.AMBIT_OSV_URL, packageKeys, heldIds);
  const result = await storeOsv(context, author, SOURCE, records);
  await upsertRow(db, advisoryRefreshes, advisoryRefreshes.source, { source: SOURCE, at: new Date() });
  return result;
}

export async function advisoryFeature(api: Api, context: Context): Promise<void> {
  const { db } = context;
  await db.transaction(storeBundled);

  afterCatchingUp(api, db).list("GET /advisories", async ({ query }) => {
    const { items, nextCursor } = await listAdvisories(db, query);
    return {
      items: await withAffected(db, items, query.group),
      nextCursor,
      refreshedAt: (await readRefreshedAt(db))?.toISOString() ?? null,
    };
  });

  api.route("POST /advisories/import", ({ actor, body }) => storeOsv(context, actor, "imported", body), {
    concurrency: 2,
  });

  withOptions(api, { concurrency: 1 }).route("POST /advisories/refresh", async ({ actor }) => {
    if ((await readSettings(db)).refreshAdvisories) return refresh(context, actor);
    throw conflict(
      "refresh-off",
      "Asking the OSV API is turned off, since it is sent the names of your packages. Turn refreshAdvisories on in the settings, or import OSV files.",
    );
  });

  api.route("DELETE /advisories/:id", ({ actor, params }) =>
    audited(context, actor, (edit) => removeAdvisory(edit, params.id)),
  );

  api.job("refresh advisories", HOUR_MS, async () => {
    if (!(await readSettings(db)).refreshAdvisories) return;
    const last = await readRefreshedAt(db);
    // Either way, so that a clock that was once ahead does not put it off.
    if (!last || Math.abs(Date.now() - last.getTime()) > DAY_MS) await refresh(context, SERVICE);
  });
}

import { eq } from "drizzle-orm";
import { servers } from "../../fleet/inventory/tables.ts";
import { cleanText } from "../../platform/database/clean-text.ts";
import { type Database, only } from "../../platform/database/database.ts";
import { valuesOf } from "../../platform/database/many-rows.ts";
import { found } from "../../platform/errors.ts";
import type { Api } from "../../platform/service/api.ts";
import type { Context } from "../../platform/service/context.ts";
import { refuseUnseenChanges } from "../../platform/unseen-changes.ts";
import { editDraft } from "../../policy/groups/draft-edit.ts";
import { readNeeds, saveNeeds, skillKey } from "../../policy/needs/needs.ts";
import { afterCatchingUp } from "../counts/catch-up.ts";
import { readTraitCounts } from "../counts/traits.ts";
import { describeServers, describeSkills, listCapabilities } from "./capabilities.ts";
import { knownBadSkillRoutes } from "./known-bad-skills.ts";
import { listSkills, readSkills } from "./skills.ts";
import { gateCells, readinessPoints } from "./summaries.ts";
import { serveUsage } from "./usage.ts";

/** The key under which a server's or skill's needs are recorded. */
async function needsKeyOf(db: Database, id: string): Promise<string> {
  const asServer = await valuesOf(db, servers.key, eq(servers.id, id));
  const asSkill = (await readSkills(db, [id])).map(({ name }) => skillKey(name));
  return found([...asServer, ...asSkill], "server or skill");
}

export function reachFeature(plain: Api, context: Context): void {
  const { db } = context;
  const api = afterCatchingUp(plain, db);
  knownBadSkillRoutes(plain, context);
  serveUsage(api, db);

  api.list("GET /gates", async ({ query }) => gateCells(await readTraitCounts(db, query.group)));
  api.list("GET /readiness", async ({ query }) => readinessPoints(await readTraitCounts(db, query.group)));
  api.list("GET /skills", ({ query }) => listSkills(db, query));
  api.list("GET /capabilities", ({ query }) => listCapabilities(db, query));

  api.route("PUT /capabilities/:id/needs", async ({ actor, params: { id }, body: { seen, ...body } }) => {
    const key = await needsKeyOf(db, id);
    await editDraft(context, actor, async ({ tx, audit }) => {
      // A guess is nobody's change, so only recorded needs can be overwritten.
      const recorded = (await readNeeds(tx, [key])).get(key);
      if (recorded) refuseUnseenChanges("these needs", { needs: recorded }, seen);
      await saveNeeds(tx, key, cleanText(body));
      audit("needs.changed", key, body);
    });
    return only([...(await describeServers(db, [id])), ...(await describeSkills(db, [id]))]);
  });
}

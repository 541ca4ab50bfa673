import { setImmediate } from "node:timers/promises";
import { createGroupJudge, type Judgement } from "@ambit/policy/release";
import { isServerRule } from "@ambit/policy/server-rules";
import type { Parsed } from "@ambit/schema";
import { canonicalJson } from "@ambit/text/formats";
import { clientsLoading } from "../../fleet/inventory/identified.ts";
import type { Database } from "../../platform/database/database.ts";
import { groupBy } from "../../platform/group-by.ts";
import { readServersFor } from "../plan/group-servers.ts";
import { readStanding } from "../plan/plan.ts";
import { spellingsOf } from "../plan/spellings.ts";
import { makeJudge } from "../stored/judges.ts";

type Unlisted = Parsed<"GET /releases/unlisted", "response">["items"];

function loads({ verdict, enforced }: Judgement): boolean {
  return verdict === "allowed" || !enforced;
}

/** What releasing the same rules again would put right, in each group with `mdm` delivery. */
export async function listUnlisted(db: Database): Promise<Unlisted> {
  const { held, texts } = await readStanding(db);
  const items: Unlisted = [];
  for (const [group, { policy, build }] of held) {
    const rules = policy.rules.filter(isServerRule);
    if (policy.delivery !== "mdm" || policy.interim || rules.length === 0) continue;
    const servers = await readServersFor(db, group, policy, rules);
    const spellings = await spellingsOf(policy, servers);
    const item = { group, allowed: 0, denied: 0 };
    for (const [platform, own] of groupBy(servers, (server) => server.platform)) {
      if (canonicalJson([spellings[platform]]) === canonicalJson([policy.spellings?.[platform]])) continue;
      await setImmediate();
      const [before, after] = [
        await makeJudge(texts, build, platform),
        createGroupJudge({ ...policy, spellings }, platform),
      ];
      for (const server of own.flatMap((each) =>
        clientsLoading(each).map((client) => ({ ...each, client })),
      )) {
        const [was, now] = [before(server), after(server)];
        if (!loads(was) && now.verdict === "allowed") item.allowed += server.installations;
        if (loads(was) && was.verdict === "blocked" && !loads(now)) item.denied += server.installations;
      }
    }
    if (item.allowed + item.denied > 0) items.push(item);
  }
  return items;
}

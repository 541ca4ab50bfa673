import { policyClient } from "@ambit/policy/clients";
import { lookUpKeysOfRule } from "@ambit/policy/server-rules";
import { clientLabels, type Exposure, type Rule } from "@ambit/schema";
import { eq, sql } from "drizzle-orm";
import { devices } from "../../fleet/devices/tables.ts";
import { accounts, launches, servers } from "../../fleet/inventory/tables.ts";
import type { Database } from "../../platform/database/database.ts";
import { isAmong } from "../../platform/database/many-rows.ts";
import { found } from "../../platform/errors.ts";
import type { Api } from "../../platform/service/api.ts";
import type { Context } from "../../platform/service/context.ts";
import { mayMatch, readDraftFor, readLookUpKeys } from "../../review/assessment/draft.ts";
import { afterCatchingUp } from "../../review/counts/catch-up.ts";
import { byPeople, countPeople } from "../../review/servers/uses.ts";
import { provesRelease, readCurrentReleases } from "../stored/current.ts";
import { deniesAmong } from "../stored/policies.ts";
import { Texts } from "../stored/texts.ts";
import { createEnforcementFinder, type Enforcement, type Gap, readReleasedDenies } from "./enforcement.ts";
import { type Loaded, readLoaded } from "./installations.ts";
import { countUnlisted, listUnlisted } from "./unlisted.ts";

const MOST_ACCOUNTS = 200;
const UNLISTED_CHECK_MS = 5000;

const NOT_RELEASED: Gap = {
  cause: "not released",
  reason: "The deny is only in the draft.",
  fix: "Publish it.",
};

function undelivered({ proof, server }: Loaded, { release, delivery }: Enforcement): Gap | undefined {
  const cause = "not delivered";
  if (!proof || !provesRelease(proof, release)) {
    const fix = delivery === "mdm" ? "Ship its files with your MDM." : "Wait for its next sync.";
    return { cause, reason: `The device has not proved release ${release.number} yet.`, fix };
  }
  const governed = policyClient(server.client);
  // Only a hook can have stopped it, and the proof has no state for a client with no policy files.
  if (!governed?.evaluator) return undefined;
  const governing = [server.client, governed.readsFilesOf];
  const { state = "unknown" } =
    governing.map((id) => proof.clients.find(({ client }) => client === id)).find(Boolean) ?? {};
  if (state === "in force") return undefined;
  const reason = `The state of the policy for ${clientLabels[server.client]} is "${state}".`;
  return { cause, reason, fix: "The device's page says why." };
}

/** Until the deny has arrived, not even the calls are refused. */
function worstGap(loaded: Loaded, enforcement: Enforcement): Gap | undefined {
  const { gap } = enforcement;
  return gap?.cause === "not enforced" ? gap : (undelivered(loaded, enforcement) ?? gap);
}

async function readAccounts(db: Database, loaded: Loaded[]): Promise<Exposure["items"][number]["accounts"]> {
  const ids = new Set(loaded.flatMap(({ holders }) => holders.map(({ accountId }) => accountId)));
  return db
    .select({ deviceId: devices.id, hostname: devices.hostname, account: accounts.name })
    .from(accounts)
    .innerJoin(devices, eq(devices.id, accounts.deviceId))
    .where(isAmong(accounts.id, [...ids]))
    .orderBy(devices.hostname, accounts.name)
    .limit(MOST_ACCOUNTS);
}

/** It includes the launches that are listed under another server, and that a deny of this one covers. */
async function readExposure(db: Database, id: string): Promise<Exposure> {
  const { key } = found(await db.select().from(servers).where(eq(servers.id, id)), "server");
  const isNear = sql`server_id = ${id} or ${mayMatch(lookUpKeysOfRule({ server: key }))}`;
  const [current, texts] = [await readCurrentReleases(db), new Texts(db)];
  const nearKeys = new Set(await readLookUpKeys(db, isNear));
  const draft = await readDraftFor(db, nearKeys);
  const deniedKeys = [...deniesAmong(draft.rules), ...(await readReleasedDenies(db, texts, current))]
    .flatMap(lookUpKeysOfRule)
    .filter((each) => nearKeys.has(each));
  const near = await readLoaded(
    db,
    sql`launch_id in (select id from ${launches} where (${isNear}) and ${mayMatch(deniedKeys)})`,
  );
  const enforcementOf = createEnforcementFinder(db, texts, current);

  const denied: (Loaded & { personIds: number[]; gap?: Gap })[] = [];
  for (const loaded of near) {
    const isItsDeny = (rule: Rule | undefined): boolean =>
      rule?.action === "deny" && (loaded.serverId === id || rule.server === key);
    const personIds = loaded.holders.map(({ personId }) => personId);
    const enforcement = await enforcementOf(loaded);
    if (enforcement && isItsDeny(enforcement.deny))
      denied.push({ ...loaded, personIds, gap: worstGap(loaded, enforcement) });
    else if (isItsDeny(draft.of(loaded.group, loaded.platform).ruleFor(loaded.launch)))
      denied.push({ ...loaded, personIds, gap: NOT_RELEASED });
  }

  const exposed = denied.flatMap(({ gap, ...loaded }) => (gap ? { ...loaded, gap } : []));
  const items: Exposure["items"] = [];
  for (const alike of byPeople(exposed, ({ server, gap }) => `${server.client} ${gap.reason} ${gap.fix}`)) {
    const [{ server, gap }] = alike.items;
    items.push({
      client: server.client,
      ...gap,
      people: alike.people,
      accounts: await readAccounts(db, alike.items),
    });
  }
  return { people: countPeople(denied), exposed: countPeople(exposed), items };
}

export function exposureFeature(api: Api, { db }: Context): void {
  afterCatchingUp(api, db).route("GET /servers/:id/exposure", ({ params }) => readExposure(db, params.id));
  api.route("GET /releases/unlisted", async () => ({ items: await listUnlisted(db) }));
  api.job("count unlisted", UNLISTED_CHECK_MS, () => countUnlisted(db));
}

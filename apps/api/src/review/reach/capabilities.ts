import {
  guessServerNeeds,
  guessSkillNeeds,
  profileNeeds,
  serverCapability,
  skillCapability,
} from "@ambit/findings/readiness";
import { splitKey } from "@ambit/launch/identity";
import { lookUpKeysOfRule } from "@ambit/policy/server-rules";
import {
  type Capability,
  type ClientId,
  type Needs,
  needsSchema,
  type Page,
  type Parsed,
  SKILLS_CLIENT,
} from "@ambit/schema";
import { and, desc, eq, gt, sql } from "drizzle-orm";
import { serversHolding } from "../../fleet/inventory/search.ts";
import { findings, launches, servers } from "../../fleet/inventory/tables.ts";
import { type Database, idsOf } from "../../platform/database/database.ts";
import { isAmong } from "../../platform/database/many-rows.ts";
import { commonestFirst, groupBy, inOrderOf } from "../../platform/group-by.ts";
import { descending, keyset, toPage } from "../../platform/paging.ts";
import { readNeeds, skillKey } from "../../policy/needs/needs.ts";
import { readDraftFor } from "../assessment/draft.ts";
import { commonestLaunchesOf, commonestNames } from "../counts/read-launches.ts";
import { isServerCountIn } from "../counts/sql.ts";
import { findingCounts, launchCounts, serverCounts, skillCounts, WHOLE_FLEET } from "../counts/tables.ts";
import { readTraitCounts } from "../counts/traits.ts";
import { readSkills, skillOrder, skillsMatching } from "./skills.ts";
import { gateCells } from "./summaries.ts";

/** A row is for a person to read, so a server's rarest launches are left out of it. */
const MOST_LAUNCHES = 20;
const MOST_VARIABLES = 50;

/** Of the clients in which the scan can tell, those where nobody's servers get the whole environment. */
async function clientsThatTrimEnvironment(db: Database): Promise<ClientId[]> {
  const inheriting = await db
    .selectDistinct({ client: findings.client })
    .from(findings)
    .innerJoin(findingCounts, eq(findingCounts.findingId, findings.id))
    .where(and(eq(findings.code, "inherited-environment"), gt(findingCounts.people, 0)));
  const measured = gateCells(await readTraitCounts(db)).map(({ client }) => client);
  return measured.filter((id) => !inheriting.some(({ client }) => client === id));
}

/** A guess can be longer than what a person may record. */
function withinLimits(needs: Needs): Needs {
  return needsSchema.safeParse(needs).data ?? needsSchema.parse({ shell: needs.shell });
}

export async function describeServers(
  db: Database,
  ids: string[],
  group = WHOLE_FLEET,
): Promise<Capability[]> {
  if (ids.length === 0) return [];
  const [rows, commonest, trimming] = await Promise.all([
    db
      .select({
        id: servers.id,
        key: servers.key,
        envNames: commonestNames("envNames", MOST_VARIABLES),
        headerNames: commonestNames("headerNames", MOST_VARIABLES),
        unguardedPeople: serverCounts.unguardedPeople,
        people: serverCounts.people,
        clients: serverCounts.clients,
      })
      .from(servers)
      .leftJoin(serverCounts, isServerCountIn(group))
      .where(isAmong(servers.id, ids)),
    db
      .select({ serverId: launches.serverId, launch: launches.launch })
      .from(launches)
      .innerJoin(launchCounts, eq(launchCounts.launchId, launches.id))
      .where(sql`${launches.id} in (${commonestLaunchesOf(ids, MOST_LAUNCHES)})`)
      .orderBy(desc(launchCounts.people), desc(launches.id)),
    clientsThatTrimEnvironment(db),
  ]);
  const byServer = groupBy(commonest, ({ serverId }) => serverId);
  const recorded = await readNeeds(
    db,
    rows.map(({ key }) => key),
  );
  const guarded = rows.filter(({ unguardedPeople }) => unguardedPeople === 0);
  const draft = await readDraftFor(
    db,
    guarded.flatMap(({ key }) => lookUpKeysOfRule({ server: key })),
  );

  return rows.map(({ id, key, envNames, headerNames, people, clients }) => {
    const used = (byServer.get(id) ?? []).map(({ launch }, index) =>
      index === 0 ? { ...launch, envNames, headerNames } : launch,
    );
    const needs = recorded.get(key) ?? guessServerNeeds(used);
    const allows = draft.rules.filter(({ serverKey, action }) => serverKey === key && action === "allow");
    const isGuarded = allows.length > 0 && !allows.some(({ guard }) => guard && guard.sandbox !== "required");
    const inheritsEnvironment = commonestFirst(clients ?? {}).some((client) => !trimming.includes(client));
    return {
      type: "server",
      id,
      name: splitKey(key).name,
      digest: null,
      people: people ?? 0,
      needs: withinLimits(needs),
      needsConfirmed: recorded.has(key),
      profile: profileNeeds(used),
      ...serverCapability(used, needs, { isGuarded, inheritsEnvironment, isGuess: !recorded.has(key) }),
    };
  });
}

export async function describeSkills(
  db: Database,
  ids: string[],
  group = WHOLE_FLEET,
): Promise<Capability[]> {
  if (ids.length === 0) return [];
  const found = await readSkills(db, ids, group);
  const recorded = await readNeeds(
    db,
    found.map(({ name }) => skillKey(name)),
  );
  // A gate counts as closed to a skill only when it is closed for everyone whose client runs skills.
  const closed = gateCells(await readTraitCounts(db)).filter(
    ({ client, open, partial, unknown }) => client === SKILLS_CLIENT && open + partial + unknown === 0,
  );
  const gates = Object.fromEntries(closed.map(({ gate }) => [gate, "closed"]));
  return found.map((skill) => {
    const { id, name, digest, people } = skill;
    const needs = recorded.get(skillKey(name)) ?? guessSkillNeeds(skill);
    const needsConfirmed = recorded.has(skillKey(name));
    return {
      type: "skill",
      id,
      name,
      digest,
      people,
      needs: withinLimits(needs),
      needsConfirmed,
      ...skillCapability(needs, gates),
    };
  });
}

/** Servers and skills in one order: a page of each is read, and the first of both are kept. */
export async function listCapabilities(
  db: Database,
  query: Parsed<"GET /capabilities", "query">,
): Promise<Page<Capability>> {
  const { q, type, group = WHOLE_FLEET, cursor, limit } = query;
  const serverOrder = descending(serverCounts.people, serverCounts.serverId);
  const [ofServers, ofSkills] = [keyset(serverOrder, cursor), keyset(skillOrder, cursor)];
  const serverRows = await db
    .select({ id: serverCounts.serverId, people: serverCounts.people })
    .from(serverCounts)
    .where(
      and(
        eq(serverCounts.groupName, group),
        ofServers.after,
        q ? sql`${serverCounts.serverId} in (${serversHolding(q)})` : undefined,
      ),
    )
    .orderBy(...ofServers.by)
    .limit(type === "skill" ? 0 : limit + 1);
  const skillRows = await db
    .select({ id: skillCounts.versionId, people: skillCounts.people })
    .from(skillCounts)
    .where(and(skillsMatching({ q, group }), ofSkills.after))
    .orderBy(...ofSkills.by)
    .limit(type === "server" ? 0 : limit + 1);

  const rows = [...serverRows, ...skillRows].sort(
    (one, other) => other.people - one.people || (one.id < other.id ? 1 : -1),
  );
  const { items, nextCursor } = toPage(rows, limit, ({ people, id }) => [String(people), id]);
  const ids = idsOf(items);
  const described = [...(await describeServers(db, ids, group)), ...(await describeSkills(db, ids, group))];
  return { items: inOrderOf(ids, described, ({ id }) => id), nextCursor };
}

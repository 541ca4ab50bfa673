import { findingTitle } from "@ambit/findings/catalogue";
import { splitKey } from "@ambit/launch/identity";
import type { FindingCode } from "@ambit/schema";
import { and, desc, eq, not, sql } from "drizzle-orm";
import type { Notice } from "../../access/webhooks/notify.ts";
import { isWanted, notify } from "../../access/webhooks/notify.ts";
import { COUNTING_LOCK } from "../../fleet/inventory/changes.ts";
import { findings, servers } from "../../fleet/inventory/tables.ts";
import type { Database } from "../../platform/database/database.ts";
import { lockUntilCommit } from "../../platform/database/database.ts";
import { isAmong } from "../../platform/database/many-rows.ts";
import { type Ids, isFindingCountIn, isIn, isServerCountIn } from "./sql.ts";
import { announcements, findingCounts, serverCounts, WHOLE_FLEET } from "./tables.ts";

/** On the day of a rollout everything is new, and one message with a count serves better than thousands. */
const MOST_NOTICES_PER_EVENT = 20;
const driftCodes: FindingCode[] = ["digest-drift", "tool-changed"];

/** Notes which of these servers and findings are news. An open finding is news again once it has worsened, closed or been accepted. */
export async function noteNews(
  transaction: Database,
  serverIds: Ids,
  findingIds: Ids,
  worsened: string[],
): Promise<void> {
  if (worsened.length > 0) await transaction.delete(announcements).where(isAmong(announcements.id, worsened));
  const ofFindings = sql`${findingCounts} where ${isIn(findingCounts.findingId, findingIds)} and group_name = ${WHOLE_FLEET}`;
  await transaction.execute(sql`
    with settled as (
      delete from ${announcements} where id in (select finding_id from ${ofFindings} and status in ('closed', 'accepted'))
    )
    insert into ${announcements} (id)
    select server_id from ${serverCounts} where ${isIn(serverCounts.serverId, serverIds)} and group_name = ${WHOLE_FLEET}
    union all
    select finding_id from ${ofFindings} and status = 'open'
    on conflict do nothing`);
}

const isUnsent = sql`not ${announcements.isSent}`;
const total = sql<number>`count(*) over ()`;

/** The first of an event's notices, each with how many there are in all. */
type News = (Notice & { total: number })[];

async function newServers(transaction: Database): Promise<News> {
  const rows = await transaction
    .select({ id: servers.id, key: servers.key, people: serverCounts.people, total })
    .from(announcements)
    .innerJoin(servers, eq(servers.id, announcements.id))
    .innerJoin(serverCounts, isServerCountIn(WHOLE_FLEET))
    .where(isUnsent)
    .orderBy(desc(serverCounts.people))
    .limit(MOST_NOTICES_PER_EVENT);
  return rows.map(({ total, ...data }) => ({
    event: "server.new",
    summary: `A new server is in use: ${splitKey(data.key).name}.`,
    page: `/servers/${data.id}`,
    data,
    total,
  }));
}

const isDrift = isAmong(findings.code, driftCodes);
const findingEvents = {
  drift: { which: isDrift, most: MOST_NOTICES_PER_EVENT },
  "finding.critical": {
    which: and(not(isDrift), eq(findings.severity, "critical")),
    most: MOST_NOTICES_PER_EVENT,
  },
  // This one is for a SIEM, which wants each of them.
  finding: { which: undefined, most: Number.MAX_SAFE_INTEGER },
};

async function newFindings(transaction: Database, event: keyof typeof findingEvents): Promise<News> {
  if (!(await isWanted(transaction, event))) return [];
  const { which, most } = findingEvents[event];
  const rows = await transaction
    .select({ finding: findings, serverKey: servers.key, people: findingCounts.people, total })
    .from(announcements)
    .innerJoin(findings, eq(findings.id, announcements.id))
    .innerJoin(findingCounts, isFindingCountIn(WHOLE_FLEET))
    .leftJoin(servers, eq(servers.id, findings.serverId))
    .where(and(isUnsent, which))
    .orderBy(desc(findingCounts.people))
    .limit(most);
  return rows.map(({ finding, serverKey, people, total }) => {
    const { id, code, severity, subject, bridge } = finding;
    const about = [serverNameOf(serverKey, bridge), subject].filter(Boolean).join(", ");
    return {
      event,
      summary: `${findingTitle(finding)}${about && `: ${about}`}.`,
      page: `/findings/${id}`,
      severity: event === "finding" ? severity : undefined,
      data: { id, code, severity, serverKey: serverKey ?? undefined, subject: subject ?? undefined, people },
      total,
    };
  });
}

/** What a finding is about: its server, the bridge to it, or another package in its launch. */
export function serverNameOf(serverKey: string | null, bridge: string | null): string | null {
  if (serverKey === null) return null;
  const { kind, name } = splitKey(serverKey);
  return bridge ? `${bridge} (${kind === "url" ? "to" : "with"} ${name})` : name;
}

/** In the order that they are sent, each with the words and the page for those that are only counted. */
const events = [
  ["server.new", "new servers", "/servers?sort=newest"],
  ["finding.critical", "critical findings", "/findings?severity=critical"],
  ["drift", "cases of drift", "/findings?sort=newest"],
  ["finding", "findings", "/findings"],
] as const;

/** Tells the webhooks all the news since the last time. */
export function announce(db: Database): Promise<void> {
  return db.transaction(async (transaction) => {
    await lockUntilCommit(transaction, COUNTING_LOCK);
    for (const [event, noun, page] of events) {
      const news = await (event === "server.new" ? newServers(transaction) : newFindings(transaction, event));
      const notices: Notice[] = news.map(({ total: _total, ...notice }) => notice);
      const more = (news[0]?.total ?? 0) - news.length;
      if (more > 0) notices.push({ event, summary: `And more ${noun}: ${more}.`, page, data: { more } });
      await notify(transaction, notices);
    }
    await transaction.update(announcements).set({ isSent: true }).where(isUnsent);
  });
}

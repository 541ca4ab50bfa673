import { hasRole, type Page, type Parsed, type RequestAnswer, type ServerRequest } from "@ambit/schema";
import { and, desc, eq, or, type SQL } from "drizzle-orm";
import { devices } from "../../fleet/devices/tables.ts";
import { requests } from "../../fleet/requests/tables.ts";
import { anyHolds, type Database } from "../../platform/database/database.ts";
import { found } from "../../platform/errors.ts";
import { descending, type PageQuery, readPage } from "../../platform/paging.ts";
import type { Actor } from "../../platform/service/context.ts";
import { datesAsText } from "../../platform/time.ts";
import { readDraftRules } from "../../policy/rules/queries.ts";
import { requesterOfRequest } from "./requester.ts";
import { checkedSuggestion } from "./suggestion.ts";

const ANSWERS_PER_DEVICE = 500;

/** `CORP\First.Last`, `first.last@example.com` and `firstlast` are all one name. */
function bareName(account: string): string {
  const [local = ""] = account.slice(account.lastIndexOf("\\") + 1).split("@", 1);
  return local.toLowerCase().replace(/[\s._-]/g, "");
}

/**
 * A device's request is its owner's: the one it had then, and the one it has now, so that changing it hides nothing.
 * Without either, only the account's name is known, and that is held against the name in the person's address.
 */
function isOwnRequest(
  request: { personId: string | null; requester: string; owner: string | null },
  presentOwner: string | null,
  actor: Actor,
): boolean {
  if (request.personId !== null) return request.personId === actor.personId;
  if (actor.email === null) return false;
  const owners = [request.owner, presentOwner].filter((owner) => owner !== null);
  return owners.length > 0
    ? owners.includes(actor.email)
    : bareName(request.requester) === bareName(actor.email);
}

/** The newest first. */
export async function selectRequests(
  db: Database,
  actor: Actor,
  where: SQL | undefined,
  query: PageQuery,
): Promise<Page<ServerRequest>> {
  const page = await readPage(query, descending(requests.createdAt, requests.id), where, (position) =>
    db
      .select({
        request: requests,
        presentOwner: devices.owner,
        device: { id: devices.id, hostname: devices.hostname, group: devices.groupName },
        place: requesterOfRequest,
        position,
      })
      .from(requests)
      .leftJoin(devices, eq(devices.id, requests.deviceId)),
  );
  // A member may not read the draft.
  const needsDraft =
    hasRole(actor.role, "viewer") && page.items.some(({ request }) => request.status === "pending");
  const rules = needsDraft ? await readDraftRules(db) : [];
  const items = page.items.map(({ request, presentOwner, device, place }) => ({
    ...datesAsText(request),
    ...request.launch,
    ...checkedSuggestion(request, place, request.status === "pending" ? rules : []),
    device,
    own: isOwnRequest(request, presentOwner, actor),
  }));
  return { ...page, items };
}

export async function readRequest(db: Database, actor: Actor, id: string): Promise<ServerRequest> {
  return found((await selectRequests(db, actor, eq(requests.id, id), { limit: 1 })).items, "request");
}

export function listRequests(
  db: Database,
  actor: Actor,
  query: Parsed<"GET /requests", "query">,
): Promise<Page<ServerRequest>> {
  const { name, serverKey, requester, owner, reason, personId, status } = requests;
  const isOwn = or(eq(personId, actor.personId), actor.email === null ? undefined : eq(owner, actor.email));
  const where = and(
    query.only === "own" || !hasRole(actor.role, "viewer") ? isOwn : undefined,
    query.status && eq(status, query.status),
    anyHolds([name, serverKey, requester, owner, reason], query.q),
  );
  return selectRequests(db, actor, where, query);
}

export async function listAnswers(db: Database, deviceId: string): Promise<RequestAnswer[]> {
  const { id, requester, name, status, answer, ruleId, createdAt } = requests;
  const rows = await db
    .select({ id, account: requester, name, status, answer, ruleId, createdAt })
    .from(requests)
    .where(eq(requests.deviceId, deviceId))
    .orderBy(desc(requests.createdAt))
    .limit(ANSWERS_PER_DEVICE);
  return rows.map(datesAsText);
}

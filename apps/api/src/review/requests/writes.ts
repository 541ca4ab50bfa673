import { randomUUID } from "node:crypto";
import { identifyServer, launchKey } from "@ambit/launch/identity";
import { redactLaunch, redactText } from "@ambit/launch/redaction";
import { checkRule } from "@ambit/policy/rules";
import {
  type ClientId,
  DEFAULT_GROUP,
  type Launch,
  limits,
  type Parsed,
  type ReleaseOutcome,
  type RuleRepeat,
  type ServerRequest,
  usualAnswers,
} from "@ambit/schema";
import { and, eq, sql } from "drizzle-orm";
import { audited } from "../../access/audit/record.ts";
import { composeMessage, isMailOn, queueMail } from "../../access/mail/queue.ts";
import { notify } from "../../access/webhooks/notify.ts";
import { devices } from "../../fleet/devices/tables.ts";
import { requests } from "../../fleet/requests/tables.ts";
import { type Database, idsOf, only } from "../../platform/database/database.ts";
import { conflict, forbidden, invalid } from "../../platform/errors.ts";
import type { Actor, Author, Context } from "../../platform/service/context.ts";
import { type DraftEdit, editDraft } from "../../policy/groups/draft-edit.ts";
import { addRules } from "../../policy/rules/writes.ts";
import { findCautions } from "./cautions.ts";
import { findBlockingDenies, liftDenies } from "./denies.ts";
import { readRequest } from "./queries.ts";
import { type Asked, suggestRule } from "./suggestion.ts";

const MAX_PENDING = 100;

type Origin = { id: string; requester: string } & (
  | { deviceId: string; client: ClientId }
  | { personId: string; owner: string | null }
);

function redactAsked(launch: Launch): Launch {
  if ((launch.command === undefined) === (launch.url === undefined))
    throw invalid("Give either the server's command or its url.");
  return redactLaunch(launch).launch;
}

export function checkAsked({
  envNames,
  headerNames,
  ...given
}: Parsed<"POST /requests/check", "body">): Parsed<"POST /requests/check", "response"> {
  const launch = redactAsked(given);
  const { key } = identifyServer(launch);
  const rule = suggestRule({ name: "", launch, envNames, headerNames });
  return { ...launch, ...checkRule(rule), serverKey: key, hasSecret: launchKey(launch) !== launchKey(given) };
}

/** A repeat of an id changes nothing. */
export async function fileRequest(
  context: Context,
  author: Author,
  origin: Origin,
  asked: Asked & { reason: string },
): Promise<void> {
  const launch = redactAsked(asked.launch);
  const text = { name: redactText(asked.name), reason: redactText(asked.reason) };
  const serverKey = identifyServer(launch).key;
  const values = {
    ...origin,
    ...text,
    launch,
    serverKey,
    // The lock waits for an owner who is just being set, and who would otherwise miss this request.
    owner:
      "deviceId" in origin
        ? sql`(select owner from ${devices} where id = ${origin.deviceId} for share)`
        : origin.owner,
    suggestedRule: suggestRule({ ...asked, name: text.name, launch }),
  };
  const sameOrigin =
    "deviceId" in origin ? eq(requests.deviceId, origin.deviceId) : eq(requests.personId, origin.personId);
  await audited(context, author, async ({ tx, audit }) => {
    const added = await tx.insert(requests).values(values).onConflictDoNothing().returning();
    if (added.length === 0) return;
    if ((await tx.$count(requests, and(sameOrigin, eq(requests.status, "pending")))) > MAX_PENDING) {
      throw conflict(
        "too-many-requests",
        `${MAX_PENDING} requests from here are waiting already. Ask again once some are answered.`,
      );
    }
    const details = { requester: origin.requester, serverKey, ...text };
    const summary = `${origin.requester} asks for ${text.name} (${serverKey}): ${text.reason}`;
    await notify(tx, { event: "request", summary, page: "/requests", data: { id: origin.id, ...details } });
    audit("request.created", origin.id, details);
  });
}

async function readPending(tx: Database, actor: Actor, id: string): Promise<ServerRequest> {
  const request = await readRequest(tx, actor, id);
  if (request.status === "pending") return request;
  throw conflict(
    "already-answered",
    `${request.answeredBy} has ${request.status} this request already. Reload the list.`,
  );
}

async function answerRequest(
  { tx, author, audit }: DraftEdit,
  { config }: Context,
  request: ServerRequest,
  outcome: { status: "approved" | "declined"; answer: string; ruleId?: string },
): Promise<void> {
  const { id, device, requester, serverKey, owner, name, createdAt } = request;
  const { status, answer, ruleId } = outcome;
  // The device first, as when its owner is set, so that the two cannot deadlock.
  if (device) await tx.update(devices).set({ requestsTag: randomUUID() }).where(eq(devices.id, device.id));
  await tx
    .update(requests)
    .set({ ...outcome, answeredBy: author.label, answeredAt: sql`now()` })
    .where(eq(requests.id, id));
  if (owner && isMailOn(config)) {
    const lines = [
      `Your request of ${createdAt.slice(0, 10)} for ${name} (${serverKey}) was ${status}.`,
      "",
      answer,
    ];
    await queueMail(tx, [composeMessage(owner, `Your request for ${name} was ${status}`, lines)]);
  }
  audit(`request.${status}`, id, { requester, serverKey, answer, ruleId });
}

/** Gives undefined when the rule is released already. */
export type ReleaseApproval = (
  edit: DraftEdit,
  actor: Actor,
  approval: { ruleId: string; liftedIds: string[]; group: string; note: string; confirm?: boolean },
) => Promise<ReleaseOutcome | undefined>;

export function approveRequest(
  context: Context,
  actor: Actor,
  id: string,
  body: Parsed<"POST /requests/:id/approve", "body">,
  releaseApproval: ReleaseApproval,
): Promise<{ repeat?: RuleRepeat; release?: ReleaseOutcome }> {
  return editDraft(context, actor, async (edit) => {
    const request = await readPending(edit.tx, actor, id);
    if (request.own)
      throw forbidden(
        "own-request",
        "This request is your own, so another approver or admin must approve it.",
      );
    const rule = body.rule ?? request.suggestedRule;
    if (rule.action !== "allow")
      throw invalid("Approving needs an allow rule. To say no, decline the request.");
    const denies = await findBlockingDenies(edit.tx, request, rule);
    await liftDenies(edit, denies, body.liftDenies);
    const { bypassed, staysBlocked } = await findCautions(edit.tx, request, rule);
    if (!body.rule && bypassed.length > 0)
      throw conflict(
        "rule-needed",
        `${bypassed.join(" ")} To approve it anyway, send the rule that you want as rule.`,
        { cautions: bypassed },
      );
    const { added, existing, repeats } = await addRules(edit, [rule]);
    const ruleId = only([...idsOf(added), ...existing]);
    const release = body.release
      ? await releaseApproval(edit, actor, {
          ruleId,
          liftedIds: idsOf(denies),
          group: request.device?.group ?? rule.groups?.[0] ?? DEFAULT_GROUP,
          note: `Approved the request for ${request.name}`,
          confirm: body.confirm,
        })
      : undefined;
    const usual = staysBlocked
      ? `The launch that you asked for does not load as it is. ${staysBlocked}`.slice(0, limits.textLength)
      : usualAnswers[body.release ? (release?.status ?? "released") : "drafted"];
    const answer = body.answer || usual;
    await answerRequest(edit, context, request, { status: "approved", answer, ruleId });
    return { repeat: repeats[0], release };
  });
}

export function declineRequest(context: Context, actor: Actor, id: string, answer: string): Promise<void> {
  return editDraft(context, actor, async (edit) =>
    answerRequest(edit, context, await readPending(edit.tx, actor, id), { status: "declined", answer }),
  );
}

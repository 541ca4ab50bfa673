import { randomUUID } from "node:crypto";
import { redactInstallation } from "@ambit/launch/redaction";
import { cleanText } from "../../platform/database/clean-text.ts";
import type { Api } from "../../platform/service/api.ts";
import { type Context, deviceAuthor } from "../../platform/service/context.ts";
import { findCautions } from "./cautions.ts";
import { findBlockingDenies } from "./denies.ts";
import { listAnswers, listRequests, readRequest } from "./queries.ts";
import { approveRequest, checkAsked, declineRequest, fileRequest, type ReleaseApproval } from "./writes.ts";

export function requestsFeature(api: Api, context: Context, releaseApproval: ReleaseApproval): void {
  const { db } = context;

  api.list("GET /requests", ({ query, actor }) => listRequests(db, actor, query));

  api.route("POST /requests", async ({ body: { name, reason, envNames, headerNames, ...launch }, actor }) => {
    const id = randomUUID();
    const origin = {
      id,
      requester: actor.email ?? actor.label,
      personId: actor.personId,
      owner: actor.email,
    };
    await fileRequest(context, actor, origin, { name, reason, launch, envNames, headerNames });
    return readRequest(db, actor, id);
  });

  api.route("POST /requests/check", ({ body }) => checkAsked(body));

  api.route("POST /requests/:id/approve", async ({ params, body, actor }) => {
    const outcome = await approveRequest(context, actor, params.id, body, releaseApproval);
    return { ...(await readRequest(db, actor, params.id)), ...outcome };
  });

  api.route("POST /requests/:id/denies", async ({ params, body, actor }) => {
    const request = await readRequest(db, actor, params.id);
    const rule = body.rule ?? request.suggestedRule;
    const { bypassed, staysBlocked } = await findCautions(db, request, rule);
    const blocked = staysBlocked ? [`The launch that was asked for would stay blocked. ${staysBlocked}`] : [];
    return { items: await findBlockingDenies(db, request, rule), cautions: [...bypassed, ...blocked] };
  });

  api.route("POST /requests/:id/decline", async ({ params, body, actor }) => {
    await declineRequest(context, actor, params.id, body.answer);
    return readRequest(db, actor, params.id);
  });

  api.route("POST /device/requests", async ({ body, deviceId }) => {
    const { id, account, reason, installation } = cleanText(body);
    const { name, client, command, url, guarded, envNames, headerNames } = redactInstallation(installation);
    const asked = { name, reason, launch: guarded ?? { command, url }, envNames, headerNames };
    await fileRequest(context, deviceAuthor(deviceId), { id, requester: account, deviceId, client }, asked);
  });

  api.route("GET /device/requests", async ({ deviceId }) => ({ items: await listAnswers(db, deviceId) }));
}

import type { Session } from "@ambit/schema";
import type { FastifyReply } from "fastify";
import manifest from "../../../package.json" with { type: "json" };
import { readRow } from "../../platform/database/one-row.ts";
import { type Api, withOptions } from "../../platform/service/api.ts";
import type { Actor, Context } from "../../platform/service/context.ts";
import { audited } from "../audit/record.ts";
import { type UserRow, users } from "../users/tables.ts";
import { identify } from "./access.ts";
import {
  actorOfUser,
  csrfTokenFor,
  endSession,
  sessionTokenOf,
  setSessionCookie,
  startSession,
} from "./sessions.ts";
import { createFirstAdmin, needsSetup } from "./setup.ts";
import { acceptInvitation, changePassword, checkPassword } from "./sign-in.ts";
import { singleSignOnFeature } from "./single-sign-on.ts";

export function authFeature(api: Api, context: Context): void {
  const { db, config, secrets } = context;
  // Hashing a password is slow on purpose, so only so many may wait for it.
  const hashing = withOptions(api, { concurrency: 32 });

  async function describeUser({ personId: id, role, via, label }: Actor): Promise<Session["user"]> {
    if (via === "token") return { id, role, name: label, email: null, hasPassword: false };
    const { name, email, passwordHash } = await readRow(db, users, id, "person");
    return { id, role, name, email, hasPassword: passwordHash !== null };
  }

  async function describeSession(actor: Actor | undefined, token: string | undefined): Promise<Session> {
    return {
      user: actor ? await describeUser(actor) : null,
      csrfToken: actor?.via === "session" && token ? csrfTokenFor(secrets, token) : null,
      needsSetup: await needsSetup(db),
      singleSignOn: config.AMBIT_OIDC_ISSUER !== undefined,
      demo: config.AMBIT_DEMO,
      publicUrl: context.publicUrl(),
      version: manifest.version,
    };
  }

  async function signIn(reply: FastifyReply, user: UserRow): Promise<Session> {
    const token = await audited(context, actorOfUser(user), (edit) => startSession(edit, user));
    setSessionCookie(context, reply, token);
    return describeSession(actorOfUser(user), token);
  }

  api.route("GET /session", async ({ request }) =>
    describeSession(await identify(context, request), sessionTokenOf(request)),
  );
  hashing.route("POST /session", async ({ body, request, reply }) =>
    signIn(reply, await checkPassword(context, request.ip, body.email, body.password)),
  );
  hashing.route("POST /setup", async ({ body, reply }) =>
    signIn(reply, await createFirstAdmin(context, body)),
  );
  hashing.route("POST /invitations/accept", async ({ body, reply }) =>
    signIn(reply, await acceptInvitation(context, body)),
  );
  hashing.route("PUT /session/password", async ({ actor, body, request, reply }) =>
    signIn(reply, await changePassword(context, actor, request.ip, body)),
  );
  api.route("DELETE /session", ({ actor, reply }) => endSession(context, actor, reply));
  singleSignOnFeature(api, context);
}

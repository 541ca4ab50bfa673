import { hasRole, type Role } from "@ambit/schema";
import type { FastifyInstance, FastifyRequest } from "fastify";
import { ApiError, forbidden } from "../../platform/errors.ts";
import { nulRefusal } from "../../platform/http/json-body.ts";
import { createRateLimiter } from "../../platform/http/rate-limits.ts";
import { sameToken } from "../../platform/secrets.ts";
import type { Actor, Context } from "../../platform/service/context.ts";
import { actorOfToken } from "../users/api-tokens.ts";
import { actorOfSession, csrfTokenFor, sessionTokenOf } from "./sessions.ts";

export function deviceRefusal(): ApiError {
  return new ApiError(
    401,
    "unknown-device",
    "This device's credential is not valid: the device was revoked or deleted, or belongs to another service.",
  );
}

function bearerOf(request: FastifyRequest): string | undefined {
  return /^Bearer +(\S+)$/i.exec(request.headers.authorization ?? "")?.[1];
}

function deviceIdOf(context: Context, request: FastifyRequest): string {
  const id = context.readDeviceCredential(bearerOf(request) ?? "");
  if (id === undefined) throw deviceRefusal();
  return id;
}

export async function identify(context: Context, request: FastifyRequest): Promise<Actor | undefined> {
  const bearer = bearerOf(request);
  if (bearer) return actorOfToken(context.db, bearer, context.config);
  const session = sessionTokenOf(request);
  return session ? actorOfSession(context.db, session) : undefined;
}

async function admitPerson(context: Context, request: FastifyRequest, needed: Role): Promise<Actor> {
  const actor = await identify(context, request);
  if (!actor)
    throw new ApiError(
      401,
      "unauthenticated",
      "Sign in, or send an API token that is not expired or revoked as Authorization: Bearer.",
    );
  const changes = request.method !== "GET" && request.method !== "HEAD";
  if (changes && actor.via === "session") {
    const expected = csrfTokenFor(context.secrets, sessionTokenOf(request) ?? "");
    if (!sameToken(String(request.headers["x-csrf-token"]), expected))
      throw forbidden("csrf", "The request lacks this session's x-csrf-token. Reload the page.");
  }
  if (!hasRole(actor.role, needed))
    throw forbidden("forbidden", `This needs the ${needed} role, and yours is ${actor.role}. Ask an admin.`);
  return actor;
}

/** Decides every request before its body is read. A route that declares no access is for admins. */
export async function enforceAccess(
  app: FastifyInstance,
  context: Context,
  isEnrolled: (deviceId: string) => Promise<boolean>,
): Promise<void> {
  const limitRate = await createRateLimiter(app);
  app.decorateRequest("actor");
  app.decorateRequest("deviceId");
  app.addHook("onRequest", async (request) => {
    if (request.url.includes("%00")) throw nulRefusal();
    if (request.is404) return;
    const { access = "admin", checksRevocation } = request.routeOptions.config;
    if (access === "device") request.deviceId = deviceIdOf(context, request);
    else if (access !== "public") request.actor = await admitPerson(context, request, access);
    await limitRate(request);
    if (request.deviceId && !checksRevocation && !(await isEnrolled(request.deviceId))) throw deviceRefusal();
  });
}

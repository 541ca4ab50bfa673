import { isLoopback } from "@ambit/launch/loopback";
import type { FastifyReply } from "fastify";
import type * as OpenId from "openid-client";
import type { RequestInit } from "undici";
import type { Config } from "../../platform/config.ts";
import { ApiError, loggable } from "../../platform/errors.ts";
import { openOutbound } from "../../platform/outbound.ts";
import type { Api } from "../../platform/service/api.ts";
import type { Context } from "../../platform/service/context.ts";
import { admit } from "./admission.ts";
import { type Claims, readClaims } from "./provider-claims.ts";
import { cookieOf, cookieOptions, setSessionCookie } from "./sessions.ts";

const FLOW_COOKIE = "ambit_sso";
const CALLBACK_PATH = "/api/v1/sso/callback";

async function callProvider(url: string, options: OpenId.CustomFetchOptions): Promise<Response> {
  const { fetch } = await import("undici");
  const dispatcher = await openOutbound();
  try {
    const answer = await fetch(url, { ...(options as RequestInit), dispatcher });
    return new Response(await answer.arrayBuffer(), { status: answer.status, headers: [...answer.headers] });
  } finally {
    await dispatcher.destroy();
  }
}

async function discover(config: Config): Promise<[typeof OpenId, OpenId.Configuration]> {
  const openId = await import("openid-client");
  const issuer = new URL(config.AMBIT_OIDC_ISSUER ?? "");
  const options = {
    timeout: 10,
    execute: isLoopback(issuer) ? [openId.allowInsecureRequests] : [],
    [openId.customFetch]: callProvider,
  };
  const { AMBIT_OIDC_CLIENT_ID: clientId = "", AMBIT_OIDC_CLIENT_SECRET: secret } = config;
  return [openId, await openId.discovery(issuer, clientId, secret, undefined, options)];
}

async function start(context: Context, reply: FastifyReply): Promise<string> {
  const [openId, provider] = await discover(context.config);
  const flow = {
    pkceCodeVerifier: openId.randomPKCECodeVerifier(),
    expectedState: openId.randomState(),
    expectedNonce: openId.randomNonce(),
  };
  reply.setCookie(FLOW_COOKIE, context.secrets.encrypt(JSON.stringify(flow)), {
    ...cookieOptions(context, reply.request),
    maxAge: 600,
  });
  return openId.buildAuthorizationUrl(provider, {
    redirect_uri: context.publicUrl() + CALLBACK_PATH,
    scope: context.config.AMBIT_OIDC_SCOPES,
    code_challenge: await openId.calculatePKCECodeChallenge(flow.pkceCodeVerifier),
    code_challenge_method: "S256",
    state: flow.expectedState,
    nonce: flow.expectedNonce,
  }).href;
}

async function finish(context: Context, reply: FastifyReply): Promise<string> {
  const { request } = reply;
  reply.clearCookie(FLOW_COOKIE, cookieOptions(context, request));
  const sealedFlow = cookieOf(request, FLOW_COOKIE);
  if (!sealedFlow)
    throw new Error("The sign-on took over ten minutes, or did not start at AMBIT_PUBLIC_URL.");
  const flow = JSON.parse(context.secrets.decrypt(sealedFlow)) as OpenId.AuthorizationCodeGrantChecks;
  const [openId, provider] = await discover(context.config);
  const tokens = await openId.authorizationCodeGrant(
    provider,
    new URL(request.url, context.publicUrl()),
    flow,
  );
  const identity = tokens.claims() as Claims;
  // Some providers keep the address or the groups out of the ID token.
  const isThin =
    !(identity.email && identity[context.config.AMBIT_OIDC_GROUPS_CLAIM]) &&
    provider.serverMetadata().userinfo_endpoint;
  const more = isThin ? await openId.fetchUserInfo(provider, tokens.access_token, identity.sub) : {};
  const person = readClaims(context.config, { ...more, ...identity });
  const outcome = await admit(context, person);
  if ("refusal" in outcome) {
    context.log.warn({ email: person.email, cause: outcome.refusal }, "single sign-on was refused");
    return `/sign-in?error=${outcome.refusal}`;
  }
  setSessionCookie(context, reply, outcome.token);
  return "/";
}

/** The library's own messages are general. The cause is in the provider's error code, or further down the chain. */
function causesOf(error: unknown): string[] {
  if (!(error instanceof Error)) return [];
  const { error: code, error_description: description } = error as Partial<OpenId.ResponseBodyError>;
  const said = [loggable(error).message, code, description].filter((text) => typeof text === "string");
  return [...new Set([...said, ...causesOf(error.cause)])];
}

export function singleSignOnFeature(api: Api, context: Context): void {
  async function redirectBy(step: typeof start, reply: FastifyReply): Promise<FastifyReply> {
    if (!context.config.AMBIT_OIDC_ISSUER)
      throw new ApiError(
        404,
        "no-sso",
        "Single sign-on is not set up. Set AMBIT_OIDC_ISSUER, or sign in with a password.",
      );
    const next = await step(context, reply).catch((error: unknown) => {
      context.log.warn({ cause: causesOf(error).join(": ") }, "single sign-on failed");
      return "/sign-in?error=sso-failed";
    });
    return reply.redirect(next);
  }
  api.route("GET /sso/start", ({ reply }) => redirectBy(start, reply));
  api.route("GET /sso/callback", ({ reply }) => redirectBy(finish, reply));
}

import {
  type Access,
  API_PREFIX,
  done,
  type Page,
  type Parsed,
  type Role,
  type RouteContract,
  type RouteKey,
  type Routes,
  routes,
  type Sent,
} from "@ambit/schema";
import type {
  FastifyInstance,
  FastifyReply,
  FastifyRequest,
  FastifySchemaCompiler,
  HTTPMethods,
} from "fastify";
import type { z } from "zod";
import { asDownload, toCsv } from "../http/downloads.ts";
import { TINY_BODY_BYTES } from "../http/in-flight.ts";
import { compileStrictValidator, unknownKeyRefusal, withoutPaging } from "../http/validation.ts";
import { everyItem } from "../paging.ts";
import type { Actor, Context } from "./context.ts";
import type { Job } from "./jobs.ts";

const EXPORT_PAGE_SIZE = 500;
const USUAL_BODY_BYTES = 1024 * 1024;

declare module "fastify" {
  interface FastifyContextConfig extends RouteOptions {
    access?: Access;
  }
  interface FastifyRequest {
    actor: Actor | undefined;
    deviceId: string | undefined;
    /** The handler's work, once it has begun. */
    handling: unknown;
  }
}

export interface Call<Key extends RouteKey> {
  params: Parsed<Key, "params">;
  query: Parsed<Key, "query">;
  body: Parsed<Key, "body">;
  actor: Routes[Key]["access"] extends Role ? Actor : undefined;
  deviceId: Routes[Key]["access"] extends "device" ? string : undefined;
  request: FastifyRequest;
  reply: FastifyReply;
}

/** A route with nothing to say needs no answer from its handler. */
type Answer<Key extends RouteKey> = Routes[Key] extends { response: typeof done }
  ? unknown
  : Routes[Key] extends { response: z.ZodType }
    ? Sent<Key, "response">
    : unknown;
type ListAnswer<Key extends RouteKey> =
  Answer<Key> | (Page<never> extends Answer<Key> ? ItemsOf<Answer<Key>> : never);
type ItemsOf<Paged> = Paged extends Page<infer Item> ? Item[] : never;
type Handler<Key extends RouteKey, Result> = (call: Call<Key>) => Promise<Result> | Result;

export interface RouteOptions {
  /** The handler's own statement refuses a revoked device, which saves a query. The body must then be tiny. */
  checksRevocation?: boolean;
  /** Requests in progress at once on this replica. More get 503 with `Retry-After` before their body is read. */
  concurrency?: number;
  /** Hears why the body of a device's request was refused, whether the handler ran or not. */
  onBodyRefused?: (deviceId: string, message: string) => Promise<void>;
}

/** What a feature registers itself with. */
export interface Api {
  route: <Key extends RouteKey>(key: Key, handler: Handler<Key, Answer<Key>>, options?: RouteOptions) => void;
  /** A route that answers a page, and its twin ending in `.csv`, which streams every page. An array is the only page. */
  list: <Key extends RouteKey>(key: Key, handler: Handler<Key, ListAnswer<Key>>) => void;
  /** Runs about every `everyMs`, on one replica at a time. */
  job: (name: string, everyMs: number, run: () => Promise<unknown>) => void;
}

/** For routes that have the same options. Each has a `concurrency` of its own. */
export function withOptions(api: Api, options: RouteOptions): Pick<Api, "route"> {
  return { route: (key, handler, own) => api.route(key, handler, { ...options, ...own }) };
}

export type Feature = (api: Api, context: Context) => void | Promise<void>;

type AnyCall = Record<keyof Call<RouteKey>, unknown> & { reply: FastifyReply };
type AnyHandler = (call: AnyCall) => unknown;

function addRoute(
  app: FastifyInstance,
  key: string,
  contract: RouteContract,
  handler: AnyHandler,
  options: RouteOptions = {},
): void {
  const [method, path = ""] = key.split(" ");
  const { summary, access, params, query, body, response, bodyLimit } = contract;
  const readsUnchecked = access === "public" || options.checksRevocation;
  // A newer reporter may send keys that are not known yet, and so may an identity provider or a link.
  const isStrict = !path.startsWith("/device/") && !(access === "public" && method === "GET");
  app.route({
    ...(isStrict && { validatorCompiler: compileStrictValidator as FastifySchemaCompiler<unknown> }),
    method: method as HTTPMethods,
    url: API_PREFIX + path,
    config: { access, ...options },
    bodyLimit: readsUnchecked ? TINY_BODY_BYTES : (bodyLimit ?? USUAL_BODY_BYTES),
    schema: {
      summary,
      description: `Access: ${access}.`,
      tags: [path.split(/[/.]/)[1] ?? ""],
      security: access === "public" ? [] : [{ bearer: [] }],
      ...(params && { params }),
      ...(query && { querystring: query }),
      ...(body && { body }),
      ...(response && { response: { 200: response } }),
    },
    async handler(request, reply) {
      const unasked = [query ? undefined : withoutPaging(request.query), body ? undefined : request.body];
      const refusal = isStrict && unasked.map((part) => unknownKeyRefusal(part, {})).find(Boolean);
      if (refusal) throw refusal;
      request.handling = handler({
        params: request.params,
        query: request.query,
        body: request.body,
        actor: request.actor,
        deviceId: request.deviceId,
        request,
        reply,
      });
      const answer = await request.handling;
      return response === done ? { ok: true } : answer;
    },
  });
}

function addList(app: FastifyInstance, key: string, contract: RouteContract, handler: AnyHandler): void {
  async function answerPage(call: AnyCall): Promise<Page<unknown>> {
    const answer = (await handler(call)) as Page<unknown> | unknown[];
    return Array.isArray(answer) ? { items: answer, nextCursor: null } : answer;
  }
  addRoute(app, key, contract, answerPage);

  const { response, ...rest } = contract;
  const item = (response as z.ZodObject<{ items: z.ZodArray<z.ZodObject> }>).shape.items.element;
  addRoute(app, `${key}.csv`, { ...rest, summary: `${contract.summary}, as CSV` }, async (call) => {
    async function readPage(cursor?: string): Promise<Page<unknown>> {
      const query = { ...(call.query as object), cursor, limit: EXPORT_PAGE_SIZE };
      const page = await answerPage({ ...call, query });
      return { items: page.items.map((row) => item.parse(row)), nextCursor: page.nextCursor };
    }
    // Read before the headers go out, so that a bad filter still gets its error.
    const first = await readPage();
    asDownload(call.reply, `${key.split("/").at(-1)}.csv`, "text/csv; charset=utf-8");
    return toCsv(everyItem(first, readPage), Object.keys(item.shape));
  });
}

export function createApi(app: FastifyInstance, jobs: Job[]): Api {
  return {
    route: (key, handler, options) => addRoute(app, key, routes[key], handler as AnyHandler, options),
    list: (key, handler) => addList(app, key, routes[key], handler as AnyHandler),
    job: (name, everyMs, run) => void jobs.push({ name, everyMs, run }),
  };
}

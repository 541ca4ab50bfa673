import { randomUUID } from "node:crypto";
import type { AddressInfo } from "node:net";
import { API_PREFIX } from "@ambit/schema";
import fastifyCookie from "@fastify/cookie";
import fastifyJwt from "@fastify/jwt";
import fastifySwagger from "@fastify/swagger";
import Fastify, { type FastifyInstance, LogController } from "fastify";
import { jsonSchemaTransform, serializerCompiler } from "fastify-type-provider-zod";
import manifest from "../package.json" with { type: "json" };
import { enforceAccess } from "./access/auth/access.ts";
import { prepareFirstStart } from "./access/users/api-tokens.ts";
import { features } from "./features.ts";
import { isDeviceEnrolled } from "./fleet/devices/check-in.ts";
import { monitor } from "./overview/operations/monitoring.ts";
import { type Config, publicUrlOf } from "./platform/config.ts";
import type { Database } from "./platform/database/database.ts";
import { loadSecrets } from "./platform/database/secret-key.ts";
import { loggable } from "./platform/errors.ts";
import { serveDashboard } from "./platform/http/dashboard.ts";
import { handleError } from "./platform/http/error-handler.ts";
import { BodyBudget, limitInFlight, TINY_BODY_BYTES } from "./platform/http/in-flight.ts";
import { acceptJsonBodies } from "./platform/http/json-body.ts";
import { sendSecurityHeaders } from "./platform/http/security-headers.ts";
import { compileValidator } from "./platform/http/validation.ts";
import { createApi } from "./platform/service/api.ts";
import type { Context } from "./platform/service/context.ts";
import type { Job } from "./platform/service/jobs.ts";

export interface Service {
  app: FastifyInstance;
  context: Context;
  jobs: Job[];
  /** Each route as `METHOD /path`. */
  routeTable: string[];
}

function createServer(config: Config, logStream: NodeJS.WritableStream): FastifyInstance {
  const app = Fastify({
    logger: {
      level: config.AMBIT_LOG_LEVEL,
      stream: logStream,
      serializers: { err: (error) => ({ type: "Error", ...loggable(error), stack: "" }) },
    },
    logController: new LogController({ disableRequestLogging: true }),
    genReqId: () => randomUUID(),
    bodyLimit: TINY_BODY_BYTES,
    requestTimeout: 60_000,
    routerOptions: { maxParamLength: 4096 },
    trustProxy: config.AMBIT_TRUSTED_PROXIES.length > 0 && config.AMBIT_TRUSTED_PROXIES,
  });
  app.setValidatorCompiler(compileValidator);
  app.setSerializerCompiler(serializerCompiler);
  app.setErrorHandler(handleError);
  const budget = new BodyBudget();
  limitInFlight(app, budget);
  acceptJsonBodies(app, budget);
  sendSecurityHeaders(app, config);
  return app;
}

async function describeApi(app: FastifyInstance): Promise<void> {
  await app.register(fastifySwagger, {
    openapi: {
      openapi: "3.1.0",
      info: { title: "Ambit", version: manifest.version },
      components: { securitySchemes: { bearer: { type: "http", scheme: "bearer" } } },
    },
    transform: jsonSchemaTransform,
  });
  app.get(`${API_PREFIX}/openapi.json`, { config: { access: "public" } }, () => app.swagger());
}

/** The whole service, not yet listening and with its jobs not yet started. */
export async function buildService(
  db: Database,
  config: Config,
  logStream: NodeJS.WritableStream,
): Promise<Service> {
  const secrets = await loadSecrets(db, config);
  const app = createServer(config, logStream);
  const routeTable: string[] = [];
  app.addHook("onRoute", ({ method, url }) => void routeTable.push(`${String(method)} ${url}`));
  await app.register(fastifyCookie, { hook: false });
  await app.register(fastifyJwt, {
    secret: secrets.sign("device-credentials", ""),
    verify: { algorithms: ["HS256"] },
  });

  const context: Context = {
    db,
    config,
    secrets,
    log: app.log,
    publicUrl: () => publicUrlOf(config, (app.server.address() as AddressInfo | null)?.port),
    issueDeviceCredential: (deviceId) => app.jwt.sign({ sub: deviceId }),
    readDeviceCredential(credential) {
      try {
        return app.jwt.verify<{ sub: string }>(credential).sub;
      } catch {
        return undefined;
      }
    },
  };
  await enforceAccess(app, context, (deviceId) => isDeviceEnrolled(db, deviceId));
  await describeApi(app);
  monitor(app, context);
  await serveDashboard(app);
  await prepareFirstStart(context);
  const jobs: Job[] = [];
  const api = createApi(app, jobs);
  for (const feature of features) await feature(api, context);
  await app.ready();
  return { app, context, jobs, routeTable };
}

import type { z } from "zod";
import { deviceProtocolRoutes } from "./device-protocol.ts";

/** The whole API. The service registers nothing that is not here, and the dashboard takes its types from it. */
export const routes = {
  ...deviceProtocolRoutes,
};

export type Routes = typeof routes;
export type RouteKey = keyof Routes;

type Part = "params" | "query" | "body" | "response";

/** A part of a route after validation. */
export type Parsed<Key extends RouteKey, Name extends Part> =
  Routes[Key] extends Record<Name, infer Schema extends z.ZodType> ? z.output<Schema> : undefined;

/** A part of a route as a caller writes it. */
export type Sent<Key extends RouteKey, Name extends Part> =
  Routes[Key] extends Record<Name, infer Schema extends z.ZodType> ? z.input<Schema> : undefined;

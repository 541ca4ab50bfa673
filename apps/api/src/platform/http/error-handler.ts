import type { ErrorBody } from "@ambit/schema";
import type { FastifyError, FastifyReply, FastifyRequest } from "fastify";
import {
  ApiError,
  conflict,
  invalid,
  loggable,
  readOnlyRefusal,
  tooLarge,
  withoutParameters,
} from "../errors.ts";

/** SQLSTATE classes for a lost connection, a deadlock, no resources and a shutdown, and the driver's own codes. */
const TRANSIENT =
  /^(08...|40...|53...|57...|CONNECT.*|QUEUE_TIMEOUT|ECONN.*|EPIPE|ETIMEDOUT|ENOTFOUND|EAI_AGAIN|EHOSTUNREACH)$/;
/** SQLSTATE classes for a value that is malformed or too large. */
const BAD_VALUE = /^(22|54)...$/;
/** Foreign key and unique violations, which a concurrent change causes. */
const CONFLICT = /^2350[35]$/;
const READ_ONLY = "25006";

export function toApiError(error: FastifyError, request: FastifyRequest): ApiError {
  if (error instanceof ApiError) return error;
  if (error.statusCode === 413)
    return tooLarge(`The body is over this route's limit of ${request.routeOptions.bodyLimit} bytes.`);
  if (error.statusCode === 415)
    return new ApiError(415, "not-json", "Send the body as JSON, with Content-Type: application/json.");
  if (error.statusCode && error.statusCode < 500)
    return new ApiError(error.statusCode, "bad-request", error.message);

  const code = withoutParameters(error).code ?? "";
  if (BAD_VALUE.test(code))
    return invalid(
      "A value is malformed or too large to store. Check the request's text, numbers and cursor.",
    );
  if (CONFLICT.test(code))
    return conflict("conflict", "Someone else changed this at the same time. Reload and try again.");
  request.log.error({ error: loggable(error), route: request.routeOptions.url }, "request failed");
  if (code === READ_ONLY) return readOnlyRefusal();
  if (TRANSIENT.test(code))
    return new ApiError(503, "unavailable", "The database is not available just now. Try again shortly.", {
      retryAfterSeconds: 5,
    });
  return new ApiError(500, "internal", `Ambit failed. Its log has the cause under request ${request.id}.`);
}

export async function handleError(
  error: FastifyError,
  request: FastifyRequest,
  reply: FastifyReply,
): Promise<ErrorBody> {
  const { status, code, message, details, retryAfterSeconds } = toApiError(error, request);
  if (retryAfterSeconds !== undefined) reply.header("retry-after", retryAfterSeconds);
  if (request.deviceId && (status === 400 || status === 413))
    await request.routeOptions.config
      .onBodyRefused?.(request.deviceId, message)
      .catch((cause: unknown) => request.log.error({ error: loggable(cause) }, "refusal not recorded"));
  reply.removeHeader("content-disposition").type("application/json").status(status);
  return { error: { code, message, details } };
}

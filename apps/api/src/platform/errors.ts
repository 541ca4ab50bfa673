/** An error whose message is safe to show. It names the cause and the next step. */
export class ApiError extends Error {
  readonly status: number;
  readonly code: string;
  readonly details: unknown;
  readonly retryAfterSeconds: number | undefined;

  constructor(
    status: number,
    code: string,
    message: string,
    extra: { details?: unknown; cause?: unknown; retryAfterSeconds?: number } = {},
  ) {
    super(message, { cause: extra.cause });
    this.status = status;
    this.code = code;
    this.details = extra.details;
    this.retryAfterSeconds = extra.retryAfterSeconds;
  }
}

export function invalid(message: string, cause?: unknown): ApiError {
  return new ApiError(400, "invalid", message, { cause });
}

export function forbidden(code: string, message: string): ApiError {
  return new ApiError(403, code, message);
}

/** The request is sound, but the present state does not allow it. */
export function conflict(code: string, message: string, details?: unknown): ApiError {
  return new ApiError(409, code, message, { details });
}

export function tooLarge(cause: string): ApiError {
  return new ApiError(413, "too-large", `${cause} Send less at once.`);
}

export function missing(message: string): ApiError {
  return new ApiError(404, "not-found", message);
}

export function notFound(what: string): ApiError {
  return missing(`There is no such ${what}. It may have been deleted: reload the list.`);
}

export function readOnlyRefusal(): ApiError {
  return new ApiError(
    503,
    "read-only",
    "The database is read-only, so nothing can be saved. Try again shortly; if it lasts, check that DATABASE_URL names the primary and that its disk has room.",
    { retryAfterSeconds: 5 },
  );
}

/** The row that a lookup by id gave, or a 404. */
export function found<Row>(rows: Row[], what: string): Row {
  const [row] = rows;
  if (row === undefined) throw notFound(what);
  return row;
}

/** Stops a command with its message alone, for faults that the operator can mend. */
export class OperatorError extends Error {}

/** Drizzle's own message holds the query's parameters, so only its cause may be logged or shown. */
export function withoutParameters(error: unknown): Error & { code?: string } {
  if (!(error instanceof Error)) return new Error("A value that is not an error was thrown");
  return "params" in error && error.cause instanceof Error ? error.cause : error;
}

/** The fields of an error that may be logged. A driver's error also carries the parameters. */
export function loggable(error: unknown): { code?: string; message: string; stack?: string } {
  const { code, message, stack } = withoutParameters(error);
  return { code, message, stack };
}

const CONFIRMATIONS_IN_MESSAGE = 20;

/** Throws if there is anything that the caller has yet to confirm. */
export function refuseUnconfirmed(confirmations: string[], nextStep: string): void {
  if (confirmations.length === 0) return;
  const more = confirmations.length - CONFIRMATIONS_IN_MESSAGE;
  const shown = confirmations.slice(0, CONFIRMATIONS_IN_MESSAGE).join(" ");
  const message = `${shown}${more > 0 ? ` (${more} more in the details.)` : ""} ${nextStep}`;
  throw conflict("confirmation-needed", message, { confirmations });
}

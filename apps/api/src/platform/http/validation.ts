import type { FastifySchemaCompiler } from "fastify";
import { z } from "zod";
import { ApiError, invalid } from "../errors.ts";

const SHOWN_ISSUES = 3;

/** Zod's own words for the commonest faults speak of arrays and strings. */
function plainWords(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.code === "invalid_type" && issue.input === undefined) return "This is required";
  if (issue.code !== "too_small" && issue.code !== "too_big") return undefined;
  if (issue.exact || (issue.origin !== "string" && issue.origin !== "array")) return undefined;
  const unit = issue.origin === "string" ? "characters" : "items";
  if (issue.code === "too_big") return `Give at most ${issue.maximum} ${unit}`;
  return issue.minimum === 1 ? "This cannot be empty" : `Give at least ${issue.minimum} ${unit}`;
}

// Without `abortEarly`, a list of a million wrong items builds a million issues.
const parsing = { abortEarly: true, error: plainWords } as z.core.ParseContext<z.core.$ZodIssue>;

type Validator = (data: unknown) => { value: unknown } | { error: Error };
type RoutePart = Parameters<FastifySchemaCompiler<z.ZodType>>[0];

/** The path of the first key that was given and that parsing left out. */
function findDroppedKey(given: unknown, kept: unknown): string[] | undefined {
  if (given === kept || !given || !kept || typeof given !== "object" || typeof kept !== "object")
    return undefined;
  for (const [key, value] of Object.entries(given)) {
    if (!Object.hasOwn(kept, key)) return [key];
    const inner = findDroppedKey(value, (kept as Record<string, unknown>)[key]);
    if (inner) return [key, ...inner];
  }
  return undefined;
}

/** A misspelt key would otherwise be taken for a request without it. */
export function unknownKeyRefusal(given: unknown, kept: unknown): ApiError | undefined {
  const key = findDroppedKey(given, kept)?.join(".").slice(0, 200);
  if (key === undefined) return undefined;
  return invalid(`${key}: This route does not know that key. Check its spelling, or leave it out.`);
}

/** A script may page through any list alike, also through one that always fits on a page. */
export function withoutPaging(query: unknown): object {
  const { cursor: _cursor, limit: _limit, ...rest } = query as Record<string, unknown>;
  return rest;
}

export function compileStrictValidator(part: RoutePart): Validator {
  const validate = compileValidator(part);
  return (data) => {
    const result = validate(data);
    const error =
      "value" in result &&
      unknownKeyRefusal(part.httpPart === "querystring" ? withoutPaging(data) : data, result.value);
    return error ? { error } : result;
  };
}

export function compileValidator({ schema, httpPart }: RoutePart): Validator {
  const compiled = z.compile(schema);
  return (data) => {
    const result = compiled.safeParse(data ?? {}, parsing);
    if (result.success) return { value: result.data };
    const faults = result.error.issues
      .slice(0, SHOWN_ISSUES)
      .map(
        (issue) =>
          `${z.core.toDotPath(issue.path).slice(0, 200) || httpPart}: ${issue.message.slice(0, 400)}`,
      );
    return { error: invalid(`${faults.join("; ")}.`) };
  };
}

import { gunzipSync } from "node:zlib";
import { limits } from "@ambit/schema";
import type { FastifyInstance, FastifyRequest } from "fastify";
import { ApiError, invalid, tooLarge } from "../errors.ts";
import { type BodyBudget, busyRefusal } from "./in-flight.ts";

const MAX_DEPTH = 64;
const MAX_KEYS = 10_000;

const [QUOTE, BACKSLASH, COMMA, COLON, OPEN_BRACE, OPEN_BRACKET, CLOSE_BRACE, CLOSE_BRACKET, LETTER_U] =
  Buffer.from('"\\,:{[}]u');
const utf8 = new TextDecoder();

export function nulRefusal(): ApiError {
  return invalid("The request holds a NUL character, which cannot be stored. Remove it.");
}

function endOfString(bytes: Buffer, start: number): number {
  let at = start + 1;
  for (; at < bytes.length && bytes[at] !== QUOTE; at++) {
    if (bytes[at] !== BACKSLASH) continue;
    at++;
    if (bytes[at] === LETTER_U && bytes.toString("latin1", at + 1, at + 5) === "0000") throw nulRefusal();
  }
  return at;
}

function refuseOver(limit: number, count: number, what: string): void {
  if (count > limit) throw tooLarge(`The body has more than ${limit} ${what}.`);
}

/** Refuses in one pass, before any object is built. */
function checkShape(bytes: Buffer): void {
  const keysOfParents: number[] = [];
  let keys = 0;
  let containers = 0;
  let values = 0;
  for (let at = 0; at < bytes.length; at++) {
    const byte = bytes[at];
    if (byte === QUOTE) at = endOfString(bytes, at);
    else if (byte === COMMA) refuseOver(limits.bodyValues, ++values, "values");
    else if (byte === COLON) refuseOver(MAX_KEYS, ++keys, "keys in one object");
    else if (byte === CLOSE_BRACE || byte === CLOSE_BRACKET) keys = keysOfParents.pop() ?? 0;
    else if (byte === OPEN_BRACE || byte === OPEN_BRACKET) {
      refuseOver(limits.bodyContainers, ++containers, "objects and lists");
      if (keysOfParents.push(keys) > MAX_DEPTH) {
        throw new ApiError(
          400,
          "too-deep",
          `The body nests more than ${MAX_DEPTH} levels deep. Send a flatter one.`,
        );
      }
      keys = 0;
    }
  }
}

/** On this thread: the hop to another costs more than a report takes, and parsing the result blocks for longer anyway. */
function inflate(request: FastifyRequest, bytes: Buffer, budget: BodyBudget): Buffer {
  const encoding = request.headers["content-encoding"] ?? "identity";
  if (encoding === "identity") return bytes;
  if (encoding !== "gzip")
    throw new ApiError(415, "bad-encoding", "Send the body plain, or with Content-Encoding: gzip.");
  const limit = request.routeOptions.bodyLimit;
  const room = budget.roomFor(request);
  try {
    const unpacked = gunzipSync(bytes, { maxOutputLength: Math.min(limit, room) });
    budget.resize(request, unpacked.length);
    return unpacked;
  } catch (cause) {
    if (cause instanceof RangeError && room < limit) throw busyRefusal();
    if (cause instanceof RangeError)
      throw tooLarge(`The body unpacks to more than this route's limit of ${limit} bytes.`);
    throw new ApiError(400, "bad-encoding", "The body is not valid gzip. Send it again.", { cause });
  }
}

/** JSON is the only body accepted, which also keeps other sites' forms from posting here. */
export function acceptJsonBodies(app: FastifyInstance, budget: BodyBudget): void {
  app.removeAllContentTypeParsers();
  app.addContentTypeParser(
    "application/json",
    { parseAs: "buffer" },
    async (request: FastifyRequest, received: Buffer) => {
      if (received.length === 0) return undefined;
      const bytes = inflate(request, received, budget);
      checkShape(bytes);
      try {
        return JSON.parse(utf8.decode(bytes)) as unknown;
      } catch {
        // The parser's own message quotes the body.
        throw new ApiError(
          400,
          "not-json",
          "The body is not valid JSON. Check its quotes, commas and brackets.",
        );
      }
    },
  );
}

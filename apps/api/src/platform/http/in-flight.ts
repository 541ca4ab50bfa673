import type { FastifyInstance, FastifyReply, FastifyRequest } from "fastify";
import { ApiError } from "../errors.ts";

const MEGABYTE = 1024 * 1024;
/** The limit of a check-in and of what anyone may send unsigned. There is always room for such a body. */
export const TINY_BODY_BYTES = 16 * 1024;
/** Of all the bodies that a replica is reading or working on. Each counts packed, and then unpacked. */
const BYTES_IN_FLIGHT = 48 * MEGABYTE;
/** A caller who holds this much gets no more, so that one device cannot keep out the others. */
const BYTES_PER_CALLER = 8 * MEGABYTE;

export function busyRefusal(): ApiError {
  return new ApiError(503, "busy", "The service is busy. Try again shortly.", {
    retryAfterSeconds: 1 + Math.floor(Math.random() * 10),
  });
}

/** A caller who hangs up frees nothing until the handler has finished with their request. */
function whenFinished(reply: FastifyReply, release: () => void): void {
  const afterHandler = (): void => void Promise.allSettled([reply.request.handling]).then(release);
  if (reply.request.raw.socket.destroyed) afterHandler();
  else reply.raw.once("close", afterHandler);
}

function callerOf(request: FastifyRequest): string | undefined {
  return request.deviceId ?? request.actor?.personId;
}

/** Counts the bytes of the bodies in flight on this replica. */
export class BodyBudget {
  readonly #held = new Map<FastifyRequest, number>();

  /** The largest body that this request may have now. */
  roomFor(request: FastifyRequest): number {
    let [ofAll, ofCaller] = [0, 0];
    for (const [other, bytes] of this.#held) {
      if (other === request) continue;
      ofAll += bytes;
      if (callerOf(other) === callerOf(request)) ofCaller += bytes;
    }
    return Math.max(TINY_BODY_BYTES, ofCaller < BYTES_PER_CALLER ? BYTES_IN_FLIGHT - ofAll : 0);
  }

  /** Takes room for the body as it is announced, before any of it is read. */
  reserve(request: FastifyRequest, reply: FastifyReply): void {
    const { bodyLimit } = request.routeOptions;
    const bytes = request.headers["transfer-encoding"]
      ? bodyLimit
      : Number(request.headers["content-length"]);
    // A body over its route's limit is refused unread.
    if (bodyLimit <= TINY_BODY_BYTES || !(bytes > 0 && bytes <= bodyLimit)) return;
    if (bytes > this.roomFor(request)) throw busyRefusal();
    this.#held.set(request, bytes);
    whenFinished(reply, () => this.#held.delete(request));
  }

  /** Counts the body at the size that it unpacked to. */
  resize(request: FastifyRequest, bytes: number): void {
    if (this.#held.has(request)) this.#held.set(request, bytes);
  }
}

/** Refuses a request before its body is read, if its route has its `concurrency` in progress or there is no room. */
export function limitInFlight(app: FastifyInstance, budget: BodyBudget): void {
  const inProgress = new Map<object, number>();
  app.decorateRequest("handling");
  app.addHook("preParsing", async (request, reply) => {
    const route = request.routeOptions.config;
    if (route.concurrency) {
      const count = inProgress.get(route) ?? 0;
      if (count >= route.concurrency) throw busyRefusal();
      inProgress.set(route, count + 1);
      whenFinished(reply, () => inProgress.set(route, (inProgress.get(route) ?? 1) - 1));
    }
    budget.reserve(request, reply);
  });
}

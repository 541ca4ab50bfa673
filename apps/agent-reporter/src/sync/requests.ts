import { redactInstallation, redactText } from "@ambit/policy/redaction";
import type { DeviceRequest } from "@ambit/schema";
import { ServiceFault } from "../connection/faults.ts";
import type { Account } from "../scan/accounts.ts";
import { publishAnswers } from "../status/answers.ts";
import { accountOf } from "../status/file-owner.ts";
import { collectRequests } from "../status/request-spool.ts";
import type { Session } from "./session.ts";

/** The rest wait for later syncs, so that one account cannot crowd out the others. */
const REQUESTS_PER_OWNER = 10;

async function send({ service }: Session, request: DeviceRequest): Promise<void> {
  const { installation, reason } = request;
  try {
    await service.call("POST /device/requests", {
      ...request,
      installation: redactInstallation(installation),
      reason: redactText(reason),
    });
  } catch (error) {
    // One that the service will never take must not stay at the head of the queue.
    const isRefused =
      error instanceof ServiceFault && [400, 409, 413, 422].includes(error.facts.apiStatus ?? 0);
    if (!isRefused) throw error;
  }
}

/** Uploads the requests that accounts have left, and gives each account its own answers. */
export async function exchangeRequests(
  session: Session,
  accounts: Account[],
  tag: string | null,
): Promise<void> {
  const { directory, progress, service } = session;
  const requesters = new Map(progress.requesters);
  for (const { owner, value, remove } of collectRequests(directory, REQUESTS_PER_OWNER)) {
    const request = (await import("../connection/contracts.ts")).parseDeviceRequest(value);
    if (request) {
      // Whatever the file says, it speaks only for its owner.
      const account = accountOf(owner, accounts);
      progress.requesters = [...requesters.set(account, owner)];
      progress.requestsTag = undefined;
      await send(session, { ...request, account });
    }
    remove();
  }
  if (requesters.size === 0 || tag === progress.requestsTag) return;
  const { items } = await service.call("GET /device/requests", undefined);
  for (const owner of new Set(requesters.values())) {
    publishAnswers(
      directory,
      owner,
      items.filter((item) => requesters.get(item.account) === owner),
    );
  }
  progress.requestsTag = tag;
}

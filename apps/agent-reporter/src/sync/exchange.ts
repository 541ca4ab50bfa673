import { textDigest } from "@ambit/policy/signing";
import { type CheckInAnswer, limits, type Proof } from "@ambit/schema";
import { showProgress } from "../cli/terminal.ts";
import { ServiceFault } from "../connection/faults.ts";
import { readClaims, saveClaims } from "../deliver/ownership.ts";
import { uploadActivity } from "../guard/activity.ts";
import { type Scan, scanDevice } from "../scan/index.ts";
import { holdRelease } from "../state/held-release.ts";
import { fetchRelease } from "./fetch-release.ts";
import { exchangeRequests } from "./requests.ts";
import { attempt, type Run, SCAN_DEADLINE_MS, settle } from "./run.ts";
import { changeIdentity, checkIn, type Session } from "./session.ts";

const DAY_MS = 24 * 60 * 60_000;

/** A check-in: what it described, and what the service wants next. */
interface CheckedIn extends CheckInAnswer {
  scan: Scan;
  reportHash: string;
  proofHash: string;
}

type Stage = (run: Run, session: Session, checkedIn: CheckedIn) => Promise<void>;

function digestOf(value: unknown): string {
  return textDigest(JSON.stringify(value));
}

/** Either way, so that a clock that was once ahead does not put a daily task off for good. */
function isWithinADay(time = 0): boolean {
  return Math.abs(Date.now() - time) < DAY_MS;
}

async function updateRelease(run: Run, session: Session): Promise<void> {
  const fetched = await fetchRelease(session.service, session.identity, run.held);
  if (!fetched) return;
  const { publicKey } = fetched.verified;
  // In this order, since the new release verifies under the old pin but the old release not under the new one.
  holdRelease(run.directory, fetched.signed, publicKey);
  if (publicKey !== session.identity.publicKey) changeIdentity(session, { publicKey });
  run.held = fetched.verified;
  const { takeOver } = await import("../deliver/take-over.ts");
  saveClaims(run.directory, takeOver(readClaims(run.directory), run.held.release));
  await settle(run);
}

/** Also daily, in case a cache once answered a new tag with the release that was already held. */
async function followRelease(run: Run, session: Session, { releaseTag }: CheckedIn): Promise<void> {
  const { progress } = session;
  const isCurrent = run.held && releaseTag === progress.releaseTag && isWithinADay(progress.releaseFetchedAt);
  if (releaseTag === null || isCurrent) return;
  await updateRelease(run, session);
  progress.releaseTag = releaseTag;
  progress.releaseFetchedAt = Date.now();
}

async function uploadReport(
  run: Run,
  { service }: Session,
  { scan, reportHash, sendReport }: CheckedIn,
): Promise<void> {
  const { report } = run.scan ?? scan;
  const hash = report === scan.report ? reportHash : digestOf(report);
  if (sendReport || hash !== reportHash) await service.call("PUT /device/report", { hash, report });
}

/** An edit that was undone since the last upload goes first, as `altered`, so that the service records it. */
async function uploadProof(
  { proof }: Run,
  { service, progress }: Session,
  { proofHash, sendProof }: CheckedIn,
): Promise<void> {
  if (!proof) return;
  const repairs = progress.unsentRepairs;
  if (repairs) {
    const clients = proof.clients.map((entry): Proof["clients"][number] => {
      const path = repairs[entry.client];
      return path
        ? { client: entry.client, state: "altered", detail: `${path} was changed on the device.` }
        : entry;
    });
    const drift = { ...proof, clients };
    await service.call("PUT /device/proof", { hash: digestOf(drift), proof: drift });
    progress.unsentRepairs = undefined;
  }
  const hash = digestOf(proof);
  if (sendProof || repairs || hash !== proofHash) await service.call("PUT /device/proof", { hash, proof });
}

/** At most daily, in a scan of its own: counting calls reads far more than the usual scan does. */
async function uploadUsage(
  { home }: Run,
  { service, progress }: Session,
  { collectUsage }: CheckedIn,
): Promise<void> {
  if (!collectUsage || isWithinADay(progress.usageSentAt)) return;
  const { usage } = await scanDevice({ home, deadlineMs: SCAN_DEADLINE_MS, collectUsage });
  await service.call("PUT /device/usage", { usage: usage.slice(0, limits.itemsPerAccount) });
  progress.usageSentAt = Date.now();
}

/** The release comes first, so that no trouble with an upload can hold up an emergency deny. */
const stages: Stage[] = [
  followRelease,
  uploadReport,
  uploadProof,
  (_run, session, { scan, requestsTag }) => exchangeRequests(session, scan.accounts, requestsTag),
  (_run, { service }, { scan }) =>
    uploadActivity(scan.accounts, async (upload) => {
      await service.call("POST /device/activity", upload);
    }),
  uploadUsage,
];

/** An error from the API itself may concern that one upload. Silence or an overload concerns them all. */
function isServiceLost({ faults }: Run): boolean {
  return faults.some(
    (fault) => fault instanceof ServiceFault && fault.facts.retry && fault.facts.apiStatus !== 500,
  );
}

/** Resolves to whether the service acknowledged a check-in. */
export async function exchange(run: Run, session: Session): Promise<boolean> {
  const { scan, proof } = run;
  if (!scan || !proof) {
    // Checking in would make a device that cannot report look current, but it must still get its policy.
    await updateRelease(run, session);
    return false;
  }
  showProgress(`Checking in with ${session.service.peer}`);
  const hashes = { reportHash: digestOf(scan.report), proofHash: digestOf(proof) };
  const checkedIn = { ...(await checkIn(session, hashes)), scan, ...hashes };
  for (const stage of stages) {
    if (!isServiceLost(run)) await attempt(run, () => stage(run, session, checkedIn));
  }
  return true;
}

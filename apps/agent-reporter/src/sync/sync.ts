import type { VerifiedRelease } from "@ambit/policy/signing";
import type { CheckInAnswer, DeviceRelease, Proof } from "@ambit/schema";
import { showProgress } from "../cli/terminal.ts";
import type { UserError } from "../cli/user-error.ts";
import { ServiceFault } from "../connection/faults.ts";
import { newDeadline } from "../connection/service.ts";
import { type Delivered, deliver } from "../deliver/deliver.ts";
import type { Change } from "../deliver/plan.ts";
import { uploadActivity } from "../guard/activity.ts";
import { prove } from "../prove/prove.ts";
import { currentHost } from "../scan/host.ts";
import { type Scan, scanDevice } from "../scan/index.ts";
import { holdRelease, verifyHeldRelease } from "../state/held-release.ts";
import { asUserError } from "../state/local-fault.ts";
import { type Identity, progressFile, summaryFile } from "../state/records.ts";
import { fetchRelease } from "./fetch-release.ts";
import { exchangeRequests } from "./requests.ts";
import { changeIdentity, checkIn, connectAs, readProgress, type Session } from "./session.ts";
import { digestOf, uploadProof, uploadUsage } from "./uploads.ts";

const SCAN_DEADLINE_MS = 45_000;

export interface Outcome {
  release?: DeviceRelease;
  proof?: Proof;
  changes: Change[];
  /** The first decides the exit code. */
  faults: UserError[];
}

/** What a sync knows of the machine. Each stage brings its part up to date. */
interface Run {
  directory: string;
  home?: string;
  held?: VerifiedRelease;
  delivered: Delivered;
  scan?: Scan;
  proof?: Proof;
  faults: UserError[];
}

/** A stage that fails costs only itself. */
async function attempt<Result>(run: Run, stage: () => Promise<Result> | Result): Promise<Result | undefined> {
  try {
    return await stage();
  } catch (error) {
    run.faults.push(asUserError(error));
    return undefined;
  }
}

/** Needs no service. The scan follows delivery, since it reads the managed files too. */
async function settle(run: Run): Promise<void> {
  const { directory, held, home } = run;
  const delivered = held && (await attempt(run, () => deliver(directory, held.release)));
  if (delivered)
    run.delivered = { made: [...run.delivered.made, ...delivered.made], faults: delivered.faults };
  if (!run.scan || delivered?.made.length) {
    showProgress("Scanning");
    run.scan = await attempt(run, () => scanDevice({ home, deadlineMs: SCAN_DEADLINE_MS }));
  }
  run.proof = await attempt(run, () =>
    prove(directory, { held, host: currentHost(), scan: run.scan, faults: run.delivered.faults }),
  );
}

async function updateRelease(run: Run, session: Session): Promise<void> {
  const fetched = await fetchRelease(session.service, session.identity, run.held);
  if (!fetched) return;
  const { publicKey } = fetched.verified;
  // In this order, since the new release verifies under the old pin but the old release not under the new one.
  holdRelease(run.directory, fetched.signed, publicKey);
  if (publicKey !== session.identity.publicKey) changeIdentity(session, { publicKey });
  run.held = fetched.verified;
  await settle(run);
}

function isServiceLost(run: Run): boolean {
  return run.faults.some((fault) => fault instanceof ServiceFault && fault.facts.retry !== undefined);
}

/** The release comes first, so that no trouble with an upload can hold up an emergency deny. */
function stagesAfterCheckIn(
  run: Run,
  session: Session,
  answer: CheckInAnswer,
  told: Told,
): (() => Promise<unknown>)[] {
  const { service, progress } = session;
  const { accounts } = told.scan;
  return [
    async () => {
      if (answer.releaseTag === null || (run.held && answer.releaseTag === progress.releaseTag)) return;
      await updateRelease(run, session);
      progress.releaseTag = answer.releaseTag;
    },
    async () => {
      const { report } = run.scan ?? told.scan;
      const hash = report === told.scan.report ? told.reportHash : digestOf(report);
      if (answer.sendReport || hash !== told.reportHash)
        await service.call("PUT /device/report", { hash, report });
    },
    async () => {
      if (run.proof) await uploadProof(session, run.proof, answer.sendProof ? undefined : told.proofHash);
    },
    () => exchangeRequests(session, accounts, answer.requestsTag),
    () =>
      uploadActivity(accounts, async (upload) => void (await service.call("POST /device/activity", upload))),
    async () => {
      if (answer.collectUsage) await uploadUsage(session, { home: run.home, deadlineMs: SCAN_DEADLINE_MS });
    },
  ];
}

/** What the check-in described. */
interface Told {
  scan: Scan;
  reportHash: string;
  proofHash: string;
}

/** Resolves to whether the service acknowledged a check-in. */
async function exchange(run: Run, session: Session): Promise<boolean> {
  const { scan, proof } = run;
  if (!scan || !proof) {
    // Checking in would make a device that cannot report look current, but it must still get its policy.
    await updateRelease(run, session);
    return false;
  }
  showProgress(`Checking in with ${session.service.peer}`);
  const hashes = { reportHash: digestOf(scan.report), proofHash: digestOf(proof) };
  const answer = await checkIn(session, hashes);
  for (const stage of stagesAfterCheckIn(run, session, answer, { scan, ...hashes })) {
    if (!isServiceLost(run)) await attempt(run, stage);
  }
  return true;
}

/** Someone else's file in the way is no fault if it carries the release. */
function deliveryFaults({ delivered, proof }: Run): UserError[] {
  const inForce = new Set(
    proof?.clients.filter(({ state }) => state === "in force").map(({ client }) => client),
  );
  return [...delivered.faults].flatMap(([client, fault]) => (inForce.has(client) ? [] : [fault]));
}

/** The caller holds the lock. */
export async function sync(
  directory: string,
  identity: Identity,
  home: string | undefined,
): Promise<Outcome> {
  const deadline = newDeadline();
  const held = verifyHeldRelease(directory, identity.publicKey);
  const run: Run = { directory, home, held, delivered: { made: [], faults: new Map() }, faults: [] };
  const progress = readProgress(directory, identity);
  await settle(run);
  for (const { action, client, path } of run.delivered.made) {
    if (action === "repair") progress.unsentRepairs = { ...progress.unsentRepairs, [client]: path };
  }

  const service = await attempt(run, () => connectAs(directory, identity, deadline));
  const session = service && { directory, deadline, identity, progress, service };
  const checkedIn = session && (await attempt(run, () => exchange(run, session)));

  await attempt(run, () => {
    progressFile.write(directory, session?.progress ?? progress);
    const syncedAt = checkedIn ? new Date().toISOString() : summaryFile.read(directory)?.syncedAt;
    summaryFile.write(directory, { server: identity.server, syncedAt, proof: run.proof });
  });
  showProgress("");
  const faults = [...run.faults, ...deliveryFaults(run)];
  return { release: run.held?.release, proof: run.proof, changes: run.delivered.made, faults };
}

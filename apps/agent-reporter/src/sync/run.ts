import type { VerifiedRelease } from "@ambit/policy/signing";
import type { DeviceRelease, Proof } from "@ambit/schema";
import { showProgress } from "../cli/terminal.ts";
import type { UserError } from "../cli/user-error.ts";
import { type Delivered, deliver } from "../deliver/deliver.ts";
import { type OwnFiles, ownFilesRecord, spellOutHere, withOwnFiles } from "../deliver/own-files.ts";
import { prove } from "../prove/prove.ts";
import { Excerpts, type SavedExcerpts } from "../scan/excerpts.ts";
import { currentHost } from "../scan/host.ts";
import { type Scan, scanDevice } from "../scan/index.ts";
import type { SeenPackage } from "../scan/report/former-packages.ts";
import { type Wired, wiredFile } from "../shim/records.ts";
import { asUserError } from "../state/local-fault.ts";
import { stateFile } from "../state/state-file.ts";

export const SCAN_DEADLINE_MS = 45_000;

const packagesFile = stateFile<{ accounts: [string, SeenPackage[]][] }>("private", "packages.json");
const excerptsFile = stateFile<{ excerpts: SavedExcerpts }>("private", "excerpts.json");

/** What a sync knows of the machine. Each stage brings its part up to date. */
export interface Run {
  directory: string;
  home?: string;
  held?: VerifiedRelease;
  /** What is delivered in place of the held release's files. */
  ownFiles?: OwnFiles;
  wired?: Wired;
  delivered: Delivered;
  scan?: Scan;
  proof?: Proof;
  faults: UserError[];
}

/** A stage that fails costs only itself. */
export async function attempt<Result>(
  run: Run,
  stage: () => Promise<Result> | Result,
): Promise<Result | undefined> {
  try {
    return await stage();
  } catch (error) {
    run.faults.push(asUserError(error));
    return undefined;
  }
}

/** Resolves to whether the files changed. If it fails, the signed files hold. */
async function updateOwnFiles(run: Run, held: VerifiedRelease): Promise<boolean> {
  const { directory, scan, ownFiles: delivered } = run;
  if (held.release.settings?.automaticGuard || wiredFile.read(directory)) {
    const wiring = async (): Promise<Wired> =>
      (await import("../shim/wire.ts")).wire(directory, held, run.wired, scan);
    run.wired = await attempt(run, wiring);
  }
  run.ownFiles = await attempt(run, async () => {
    const earlier = delivered ?? (held.release.settings && ownFilesRecord.read(directory));
    const own = await spellOutHere(held, earlier, scan, run.wired?.wiring);
    if (own && own !== earlier) ownFilesRecord.write(directory, own);
    if (own && run.wired?.wiring?.hasPrefix)
      (await import("../shim/shim-file.ts")).installFallback(own.mended);
    return own;
  });
  return run.ownFiles !== delivered;
}

async function install(run: Run, release: DeviceRelease): Promise<number> {
  const delivered = await attempt(run, () => deliver(run.directory, release));
  if (delivered)
    run.delivered = { made: [...run.delivered.made, ...delivered.made], faults: delivered.faults };
  return delivered?.made.length ?? 0;
}

/** Brings the disk in line with the held release. It needs no service, and reads no home. */
export async function deliverHeld(run: Run): Promise<void> {
  if (!run.held) return;
  await updateOwnFiles(run, run.held);
  await install(run, withOwnFiles(run.held.release, run.ownFiles));
}

/** For when an MDM is about to take over, since the files then stay as they are for as long as it takes. */
export async function withdrawGuard(run: Run): Promise<void> {
  const { directory, held, wired } = run;
  if (!held || !wired?.wiring) return;
  const release = await attempt(run, async () =>
    (await import("../shim/withdraw.ts")).withoutGuard(directory, held),
  );
  if (release) await install(run, release);
}

async function scan(run: Run, includeProtected: boolean): Promise<void> {
  const { directory, home, held } = run;
  run.scan = undefined;
  await attempt(run, async () => {
    const seenPackages = new Map(packagesFile.read(directory)?.accounts);
    const excerpts = new Excerpts(excerptsFile.read(directory)?.excerpts);
    run.scan = await scanDevice({
      home,
      deadlineMs: SCAN_DEADLINE_MS,
      includeProtected,
      seenPackages,
      excerpts,
      release: held?.release,
    });
    packagesFile.write(directory, { accounts: [...run.scan.seenPackages] });
    const changed = excerpts.toSave();
    if (changed) excerptsFile.write(directory, { excerpts: changed });
  });
}

/** Scans, lists the servers that are new, and proves. The scan reads the managed files too, so it follows each change. */
export async function survey(run: Run, includeProtected = false): Promise<void> {
  const { directory, held } = run;
  showProgress("Scanning");
  await scan(run, includeProtected);
  if (
    held &&
    (await updateOwnFiles(run, held)) &&
    (await install(run, withOwnFiles(held.release, run.ownFiles))) > 0
  )
    await scan(run, includeProtected);
  const { ownFiles, delivered } = run;
  run.proof = await attempt(run, () =>
    prove(directory, { held, ownFiles, host: currentHost(), scan: run.scan, faults: delivered.faults }),
  );
  if (run.proof && run.wired?.status) run.proof = { ...run.proof, automaticGuard: run.wired.status };
}

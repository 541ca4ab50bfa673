import { guardedName } from "@ambit/launch/identity";
import { redactReport } from "@ambit/launch/redaction";
import type { AccountReport, DeviceRelease, GuardedServer, Report, Usage } from "@ambit/schema";
import { parseConfig } from "@ambit/text/formats";
import { errorCode } from "../cli/user-error.ts";
import type { Definition } from "../clients/client.ts";
import { clients } from "../clients/index.ts";
import { readMdmPolicies } from "../reach/index.ts";
import { AccountFiles } from "./account-files.ts";
import {
  type Account,
  asAccount,
  currentAccount,
  listAccounts,
  needsSwitch,
  realAccounts,
} from "./accounts.ts";
import { discover } from "./discover.ts";
import type { Excerpts } from "./excerpts.ts";
import { currentHost, type Host } from "./host.ts";
import { isInside, isRootFolder } from "./paths.ts";
import { Places, type Standing, windowsFolders } from "./places.ts";
import { buildAccountReport } from "./report/account-report.ts";
import { followPackages, type SeenPackage, type SeenPackages } from "./report/former-packages.ts";
import { tidyReport, tidyUsage } from "./report/tidy.ts";
import { withholdUnreleased } from "./report/withhold.ts";

export const DEFAULT_DEADLINE_MS = 120_000;

export interface ScanOptions {
  home?: string;
  /** An absolute, real path. Other projects are left out, and root scans only the account that it belongs to. */
  project?: string;
  collectUsage?: boolean;
  deadlineMs?: number;
  includeProtected?: boolean;
  host?: Host;
  /** From the last scan. With them, the report says which packages outlived their servers. */
  seenPackages?: SeenPackages;
  /** From the last scan. This one adds to them. */
  excerpts?: Excerpts;
  /** The held release, if the caller has verified it. Otherwise it is read for each account that needs it. */
  release?: DeviceRelease;
  onAccount?(account: Account, index: number, count: number): void;
  /** What an account's files hold, secrets included. */
  onDefinitions?(definitions: Definition[], files: AccountFiles): void;
}

export interface Scan {
  /** Redacted, sorted and within the limits: exactly what is uploaded. */
  report: Report;
  usage: Usage[];
  accounts: Account[];
  seenPackages: SeenPackages;
}

interface AccountScan {
  report: AccountReport;
  usage: Usage[];
  seen?: SeenPackage[];
}

export async function scanDevice(options: ScanOptions = {}): Promise<Scan> {
  const { host = currentHost(), deadlineMs = DEFAULT_DEADLINE_MS } = options;
  const end = Date.now() + deadlineMs;
  const accounts = accountsToScan(options, host);
  const homes = [currentAccount(), ...realAccounts(host)]
    .map(({ home }) => home)
    .filter((home) => !isRootFolder(home));
  // The YAML parser loads on first use, which must not be as an account that may not read Ambit's own files.
  if (accounts.some(needsSwitch)) parseConfig("", "yaml");

  const scanned: AccountScan[] = [];
  const seenPackages: SeenPackages = new Map();
  for (const [index, account] of accounts.entries()) {
    options.onAccount?.(account, index, accounts.length);
    // One slow home may use half of what is left, so that the others still get their turn.
    const deadline = Date.now() + (end - Date.now()) / (index === accounts.length - 1 ? 1 : 2);
    const places = placesOf(account, { ...options, host }, homes, deadline);
    const scan = await scanAccount(places, deadline, options).catch((error) => failedScan(places, error));
    scanned.push(scan);
    seenPackages.set(account.name, scan.seen ?? options.seenPackages?.get(account.name) ?? []);
  }
  const report = redactReport({
    format: 1,
    platform: host.platform,
    accounts: scanned.map((scan) => scan.report),
  });
  const usage = tidyUsage(scanned.flatMap((scan) => scan.usage));
  return { report: tidyReport(report), usage, accounts, seenPackages };
}

async function scanAccount(places: Places, deadline: number, options: ScanOptions): Promise<AccountScan> {
  const { account } = places.files;
  const walkDeadline = (Date.now() + deadline) / 2;
  const discovery = asAccount(account, () => discover(places, walkDeadline, options.project));
  options.onDefinitions?.(discovery.definitions, places.files);
  const guardedServers = await guardedServersFor(discovery.definitions, options);
  const mdmPolicies = await readMdmPolicies(places);
  const { report, secrets, usage } = asAccount(account, () => ({
    ...buildAccountReport(places, discovery, guardedServers, mdmPolicies),
    usage: options.collectUsage ? clients.flatMap((client) => client.usage?.(places) ?? []) : [],
  }));
  const withheld = await withholdUnreleased(report, secrets, () => heldRelease(options));
  if (!options.seenPackages) return { report: withheld, usage };
  const earlier = options.seenPackages.get(account.name) ?? [];
  const { formerPackages, seen } = asAccount(account, () => followPackages(places, withheld, earlier));
  return { report: { ...withheld, formerPackages }, usage, seen };
}

/** One account's failure must not hide the others. The message is left out, since it may quote a file. */
function failedScan({ files }: Places, error: unknown): AccountScan {
  if (process.env.AMBIT_DEBUG) throw error;
  const cause = errorCode(error) ?? (error instanceof Error ? error.name : "unknown error");
  files.stopEarly(
    files.account.home,
    `The scan of this account failed (${cause}). Set AMBIT_DEBUG=1 to see where.`,
  );
  const nothing = { clients: [], servers: [], skills: [], hooks: [], findings: [] };
  return {
    report: { name: files.account.name, partial: true, sources: files.sources, ...nothing },
    usage: [],
  };
}

function accountsToScan({ home, project }: ScanOptions, host: Host): Account[] {
  const accounts = listAccounts({ home, host });
  if (!project || accounts.length === 1) return accounts;
  const holders = accounts.filter((account) => isInside(project, account.home));
  return [holders.sort((a, b) => b.home.length - a.home.length)[0] ?? currentAccount()];
}

function placesOf(
  account: Account,
  options: ScanOptions & { host: Host },
  homes: string[],
  deadline: number,
): Places {
  const { host, project, includeProtected, excerpts } = options;
  const standing = standingOf(account, options);
  const confined = host.platform === "windows" && standing === "other";
  const files = new AccountFiles(account, host.platform, {
    deadline,
    excerpts,
    includeProtected,
    confined,
    otherHomes: homes,
    allowedFolders: [...(project ? [project] : []), ...(confined ? Object.values(windowsFolders(host)) : [])],
  });
  return new Places(files, host, standing);
}

function standingOf(account: Account, { home }: ScanOptions): Standing {
  if (home !== undefined) return "given";
  return account.home === currentAccount().home ? "own" : "other";
}

async function guardedServersFor(definitions: Definition[], options: ScanOptions): Promise<GuardedServer[]> {
  if (!definitions.some((definition) => guardedName(definition))) return [];
  return (await heldRelease(options))?.guard.servers ?? [];
}

async function heldRelease({ release }: ScanOptions): Promise<DeviceRelease | undefined> {
  if (release) return release;
  const { readHeldRelease, stateDirectory } = await import("../state/index.ts");
  return readHeldRelease(stateDirectory());
}

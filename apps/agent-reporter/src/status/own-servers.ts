import { basename } from "node:path";
import { isPartlyRead } from "@ambit/findings/readiness";
import { guardedName, identifyServer, launchKey } from "@ambit/launch/identity";
import { policyClient, policyClients } from "@ambit/policy/clients";
import {
  type ApprovedLaunch,
  createGroupJudge,
  createJudge,
  createReplacements,
  createRuleFinder,
  isStopped,
  type Judgement,
  policyOfRelease,
  type ServerInUse,
  withHome,
} from "@ambit/policy/release";
import { createRewriter, type Rewrite } from "@ambit/policy/rewrite";
import {
  type DeviceRelease,
  type Finding,
  type Installation,
  type Launch,
  type PolicyFile,
  severities,
} from "@ambit/schema";
import { UserError } from "../cli/user-error.ts";
import type { Definition } from "../clients/client.ts";
import { readSystemFile } from "../deliver/system-file.ts";
import { reporterPathOf } from "../prove/released.ts";
import type { AccountFiles } from "../scan/account-files.ts";
import { currentAccount } from "../scan/accounts.ts";
import { scanDevice } from "../scan/index.ts";
import { serversInUse } from "../scan/servers-in-use.ts";
import { wiredFile } from "../shim/records.ts";
import { stateDirectory } from "../state/directory.ts";
import { deviceExitCodes } from "../state/exit-codes.ts";
import { type Summary, summaryFile } from "../state/records.ts";
import { type EntryFinder, indexEntries } from "./entries.ts";

export const homeOption = {
  home: { value: "DIR", help: "Use this home folder instead of your own" },
} as const;

export type OwnServer = Installation &
  Partial<Judgement> & {
    approved?: ApprovedLaunch;
    /** Its rule admits it only through the guard, so there is nothing to ask for. */
    needsGuard?: boolean;
    /** What `ambit fix` would make of it. */
    rewrite?: Rewrite;
    /** It is allowed, but newer than the files on the device. */
    awaitsSync?: boolean;
  };

export interface OwnServers {
  servers: OwnServer[];
  /** The account's, the most severe first. */
  findings: Finding[];
  /** Some of its configuration could not be read. */
  isPartial: boolean;
  entriesOf: EntryFinder;
  /** Absent if the scan failed. */
  files?: AccountFiles;
}

export function requireSummary(directory: string): Summary {
  const summary = summaryFile.read(directory);
  if (summary) return summary;
  throw new UserError(
    "This device is not enrolled.",
    "Ask your administrator to enrol it. Until then, `ambit scan` shows your servers.",
    {
      exitCode: deviceExitCodes.notEnrolled,
    },
  );
}

/** To deny a server in a client that goes by name, a device may write a file that the release does not have. */
function addedFiles({ files, rules, platform }: DeviceRelease): PolicyFile[] {
  if (!rules.some(({ action }) => action === "deny")) return [];
  return policyClients
    .filter((client) => client.goesByName && !files.some((file) => file.client === client.id))
    .flatMap((client) =>
      (client.paths?.(platform) ?? []).map((path) => ({
        client: client.id,
        file: basename(path),
        path,
        content: "",
      })),
    );
}

/** The device's files as they are on the disk now. */
function installedFiles(release: DeviceRelease): PolicyFile[] {
  return [...release.files, ...addedFiles(release)].flatMap((file) => {
    const content = (file.path && readSystemFile(file.path)?.bytes?.toString()) || file.content;
    return content ? { ...file, content } : [];
  });
}

/** A server that is given a folder or an address does not do its job with no arguments. The guard adds its rule's own. */
function lacksArguments(replacement: Launch, own: Launch): boolean {
  const { kind, serverArguments } = identifyServer(own);
  if (kind === "url" || !serverArguments.some((word) => /[\\/]|^[.~]|^\$\{(?:HOME|USERPROFILE)\}/.test(word)))
    return false;
  return guardedName(replacement) === undefined && identifyServer(replacement).serverArguments.length === 0;
}

export function goesByName({ client }: Installation): boolean {
  return policyClient(client)?.goesByName ?? false;
}

/** Adds each verdict and, to a blocked launch, the nearest approved launch of the same server that would load. */
function judgeServers(
  servers: (Installation & ServerInUse)[],
  release: DeviceRelease,
  entriesOf: EntryFinder,
): OwnServer[] {
  const { files, rules, platform } = release;
  const policy = policyOfRelease(release, Date.now(), wiredFile.read(stateDirectory())?.wiring);
  const { acceptances } = policy;
  const clients = summaryFile.read(stateDirectory())?.proof?.clients;
  const judge = createGroupJudge(policy, platform, files);
  const judgeNow =
    policy.delivery === "reporter" ? createJudge(installedFiles(release), rules, platform) : judge;
  const setting = { rules, platform, acceptances, reporterPath: reporterPathOf(release, platform) };
  const replacementsOf = createReplacements(setting);
  const findRule = createRuleFinder(rules, platform, acceptances);
  const rewriteOf = createRewriter(setting, judge);

  function loadsOnlyProvided({ client }: Installation): boolean {
    return policy.mode === "exclusive" && policyClient(client)?.proof?.exclusiveFile !== undefined;
  }

  function isEditable(server: Installation): boolean {
    return !loadsOnlyProvided(server) && entriesOf(server).length > 0;
  }

  function replacementFor(
    blocked: Installation & ServerInUse,
    { ruleId }: Judgement,
  ): ApprovedLaunch | undefined {
    const { client, project } = blocked;
    return replacementsOf({ ...blocked, ...blocked.guarded }, ruleId).find(({ name, launch }) => {
      const isSame = name === blocked.name && launchKey(launch) === launchKey(blocked);
      if (isSame || (!loadsOnlyProvided(blocked) && lacksArguments(launch, blocked))) return false;
      return judge({ client, project, name, ...launch }).verdict === "allowed";
    });
  }

  return servers.map((server) => {
    const { findings: _findings, home: _home, ...installation } = server;
    const judgement = {
      ...judge(server, servers, { clients }),
      rewrite: isEditable(server) ? rewriteOf(server) : undefined,
    };
    const onDisk = [server, { ...server, ...withHome(server) }].map((each) => judgeNow(each));
    if (judgement.verdict === "blocked")
      return {
        ...installation,
        ...judgement,
        // Another account's server of the same name can keep a deny out of the device's files.
        enforced:
          judgement.enforced && (policy.automaticGuard || !goesByName(server) || onDisk.some(isStopped)),
        approved: replacementFor(server, judgement),
        needsGuard: findRule(server)?.kind === "unguarded" || undefined,
      };
    const awaitsSync = onDisk.every(({ verdict }) => verdict === "blocked");
    return { ...installation, ...judgement, awaitsSync: awaitsSync || undefined };
  });
}

/** The caller's own servers: not those that policy provides, and never another account's, even for root. */
export async function ownServers(
  release: DeviceRelease | undefined,
  home: string | undefined,
): Promise<OwnServers> {
  let read: { definitions: Definition[]; files: AccountFiles } | undefined;
  const scan = await scanDevice({
    home: home ?? currentAccount().home,
    onDefinitions(definitions, files) {
      read = { definitions, files };
    },
  });
  const entriesOf = read ? indexEntries(read.definitions, read.files.portable) : () => [];
  const { accounts } = scan.report;
  const isOwn = ({ state, scope }: Installation): boolean => state !== "disabled" && scope !== "managed";
  const isPartial = accounts.some(isPartlyRead);
  const servers = release
    ? judgeServers(
        accounts.flatMap((account) => serversInUse(account, scan.accounts[0]?.home)).filter(isOwn),
        release,
        entriesOf,
      )
    : accounts.flatMap((account) => account.servers).filter(isOwn);
  const findings = accounts
    .flatMap((account) => account.findings)
    .sort((a, b) => severities.indexOf(a.severity) - severities.indexOf(b.severity));
  return { servers, findings, isPartial, entriesOf, files: read?.files };
}

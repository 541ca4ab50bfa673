import { type PolicyClient, type ProofFacts, policyClients } from "@ambit/policy/clients";
import { settingsDigest } from "@ambit/policy/signing";
import {
  type AccountClient,
  type AccountReport,
  type ClientId,
  type DeviceRelease,
  limits,
  type Proof,
  type ProofState,
} from "@ambit/schema";
import type { Account } from "../scan/accounts.ts";
import type { Host } from "../scan/host.ts";
import { compareVersions } from "../scan/versions.ts";
import { type Document, SystemView } from "./documents.ts";
import { createRightsJudge, type RightsJudge } from "./exposure.ts";
import { type Case, candidates, type FileHistory, type Judgement, judge } from "./judge.ts";
import { meansTheSame } from "./meaning.ts";
import { judgeOwnSettings } from "./own-settings.ts";
import { type RegistryReader, readWindowsRegistry } from "./preferences.ts";
import { releasedSettings, reporterPathOf } from "./released.ts";
import { accountSources, machineSources, type Source, settingsPath, strayCopies } from "./sources.ts";

const REMEMBERED_RELEASES = 50;
const WORST_FIRST: ProofState[] = [
  "altered",
  "unknown",
  "pending",
  "shadowed",
  "widened",
  "client too old",
  "in force",
];

export interface Situation {
  release: DeviceRelease | undefined;
  host: Host;
  accounts: (Account & { clients: AccountClient[]; sources?: AccountReport["sources"] })[];
  /** Added to a client's detail; `ifAmiss` only while the release is not in force. */
  remarks: { client: ClientId; text: string; ifAmiss?: boolean }[];
}

/** By client, and a client's exclusive file by its name. */
export type History = Record<string, FileHistory>;

export interface Examined {
  proof: Proof;
  history: History;
  /** Every path that the proof rests on, with its stamp. */
  stamps: [path: string, stamp: string][];
}

interface Inquiry extends Situation {
  release: DeviceRelease;
  view: SystemView;
  history: History;
  readRegistry: RegistryReader;
  judgeRights: RightsJudge;
}

function worst(judgements: (Judgement | undefined)[]): Judgement | undefined {
  const made = judgements.filter((judgement) => judgement !== undefined);
  const state = WORST_FIRST.find((candidate) => made.some((judgement) => judgement.state === candidate));
  const details = new Set(made.flatMap((judgement) => (judgement.state === state && judgement.detail) || []));
  return state && { state, detail: [...details].join(" ") };
}

/** Judges the file as each account gets it, and brings its history up to date. */
function judgeFile(
  { history }: Inquiry,
  key: string,
  file: Omit<Case, "sources">,
  views: Source[][],
): Judgement | undefined {
  const asked = settingsDigest(file.expected);
  const last = history[key];
  const before = last && { ...last, arrived: last.arrived && last.asked.at(-1) === asked };
  const judgement = worst(views.map((sources) => judge({ ...file, sources }, before)));
  const state = judgement?.state;
  const found = views.flatMap((sources) =>
    candidates({ ...file, sources }).map(({ settings }) => settingsDigest(settings)),
  );
  history[key] = {
    asked: [...(last?.asked ?? []).filter((digest) => digest !== asked), asked].slice(-REMEMBERED_RELEASES),
    accepted: state === "altered" ? (last?.accepted ?? []) : [...new Set(found)],
    arrived: before?.arrived || state === "in force" || state === "widened" || state === "shadowed",
  };
  return judgement;
}

function judgeSettings(inquiry: Inquiry, client: PolicyClient, facts: ProofFacts): Judgement | undefined {
  const { release, view, accounts, readRegistry } = inquiry;
  const { id } = client;
  const path = settingsPath(view, client);
  const name = release.files.find((file) => file.client === id && file.file !== facts.exclusiveFile)?.file;
  const machine = machineSources(view, client, path, readRegistry);
  const views = accounts.flatMap((account) => {
    const own = accountSources(view, client, account);
    return own.length > 0 || account.clients.some((entry) => entry.client === id) ? [own] : [];
  });
  // Accounts with no source of their own all get the same answer.
  const distinct = views.filter((own) => own.length > 0);
  if (distinct.length === 0 || distinct.length < views.length) distinct.push([]);
  const file = {
    facts,
    path,
    expected: releasedSettings(release, id, name),
    earlier: release.earlier?.[id],
    isDedicated: facts.dedicatedName !== undefined,
    judgeRights: (carrier: Document) => inquiry.judgeRights(client, carrier, machine.flat()),
  };
  const sources = distinct.map((own) => [...own, ...machine]);
  return worst([
    judgeFile(inquiry, id, file, sources),
    ...accounts.map((account) => judgeOwnSettings(view, client, account, file.expected)),
  ]);
}

/** Its mere presence puts the client in exclusive mode, whatever the release's mode is. */
function judgeProvidedServers(
  inquiry: Inquiry,
  client: PolicyClient,
  facts: ProofFacts,
): Judgement | undefined {
  const { release, view } = inquiry;
  const name = facts.exclusiveFile;
  const path = name && client.paths?.(release.platform).find((candidate) => candidate.endsWith(name));
  if (!path) return undefined;
  const download = releasedSettings(release, client.id, name);
  const expected = release.files.some((file) => file.path === path) ? download : undefined;
  const document = view.settingsFile(client.id, path);
  const judgeRights = (carrier: Document): Judgement | undefined =>
    inquiry.judgeRights(client, carrier, [carrier]);
  const file = {
    facts,
    path,
    expected,
    earlier: release.earlier?.[client.id],
    isDedicated: true,
    judgeRights,
  };
  const judgement = judgeFile(inquiry, name, file, [document ? [[document]] : []]);
  if (judgement || !document) return judgement;
  const isOurs = download && document.settings && meansTheSame(document.settings, download);
  return { state: isOurs ? "in force" : "shadowed", detail: `Only the servers in ${path} load.` };
}

function judgeVersion(
  { accounts }: Inquiry,
  { id, minimumVersion: minimum }: PolicyClient,
): Judgement | undefined {
  const versions = accounts.flatMap(({ clients }) =>
    clients.flatMap((entry) => (entry.client === id && entry.version) || []),
  );
  const [oldest] = versions.sort(compareVersions);
  if (!minimum || !oldest || compareVersions(oldest, minimum) >= 0) return undefined;
  return {
    state: "client too old",
    detail: `Version ${oldest} is installed, and full enforcement needs ${minimum}.`,
  };
}

function proveClient(inquiry: Inquiry, client: PolicyClient): Proof["clients"] {
  const facts = client.proof;
  if (!facts) return [];
  const files = worst([judgeSettings(inquiry, client, facts), judgeProvidedServers(inquiry, client, facts)]);
  if (!files) return [];
  const strays = strayCopies(inquiry.view, client).map((path) => `No client reads the copy at ${path}.`);
  const readers = policyClients.filter(({ id, readsFilesOf }) => (readsFilesOf ?? id) === client.id);
  return readers.flatMap((reader) => {
    const { id } = reader;
    const { state, detail } = worst([files, judgeVersion(inquiry, reader)]) ?? files;
    const isInstalled = inquiry.accounts.some(({ clients }) => clients.some((entry) => entry.client === id));
    const remarks = inquiry.remarks.filter(
      (remark) => remark.client === client.id && !(remark.ifAmiss && state === "in force"),
    );
    // An organisation need not ship files for clients that nobody here has.
    const isAwaited = id === client.id && (facts.isAlwaysProved || state !== "pending" || remarks.length > 0);
    if (!isInstalled && !isAwaited) return [];
    const text = [detail, ...remarks.map((remark) => remark.text), ...strays].filter(Boolean).join(" ");
    return [{ client: id, state, detail: text.slice(0, limits.textLength) || undefined }];
  });
}

export function examine(situation: Situation, before: History, readRegistry = readWindowsRegistry): Examined {
  const { release, host } = situation;
  const view = new SystemView(host);
  const history = { ...before };
  const inquiry = release && {
    ...situation,
    release,
    view,
    history,
    readRegistry,
    judgeRights: createRightsJudge(view, release),
  };
  const clients = inquiry ? policyClients.flatMap((client) => proveClient(inquiry, client)) : [];
  const proof = {
    release: release?.number ?? null,
    group: release?.group,
    clients,
    hasGuard: view.exists(reporterPathOf(release, host.platform)),
  };
  return { proof, history, stamps: [...view.stamps] };
}

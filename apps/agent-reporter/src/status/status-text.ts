import type { Refusals } from "@ambit/guard/refusals";
import { formatLaunch } from "@ambit/launch/identity";
import { describeAccess } from "@ambit/launch/needs";
import { policyClient } from "@ambit/policy/clients";
import {
  clientLabels,
  type DeviceRelease,
  type Finding,
  type RequestAnswer,
  usualAnswers,
} from "@ambit/schema";
import { coloursFor, counted, safeText } from "../cli/terminal.ts";
import { proofLines } from "../prove/proof-text.ts";
import type { Summary } from "../state/records.ts";
import { findingSections } from "./finding-text.ts";
import { goesByName, type OwnServer } from "./own-servers.ts";
import { requestLine } from "./request-line.ts";

export interface Status extends Summary {
  release: Pick<DeviceRelease, "number" | "group" | "mode" | "delivery"> | null;
  servers: OwnServer[];
  /** The critical and high ones. */
  findings: Finding[];
  /** What the guard's sandbox refused in each server's latest run. */
  refusals: Refusals[];
  /** Some of the account's configuration could not be read. */
  partial: boolean;
  /** `unsent` ones wait for the next sync. */
  requests: (Pick<RequestAnswer, "id" | "name" | "answer"> & {
    status: RequestAnswer["status"] | "unsent";
    /** The device's release has the rule that approved it. */
    isReleased?: boolean;
  })[];
}

const MOST_REFUSALS = 10;

const requestWords: Record<Status["requests"][number]["status"], string> = {
  unsent: "goes out with the next sync",
  pending: "waiting for an answer",
  approved: "approved",
  declined: "declined",
};

function replacementLines({ approved, client }: OwnServer, isExclusive: boolean): string[] {
  if (!approved) return [];
  if (isExclusive && policyClient(client)?.proof?.exclusiveFile)
    return [`Use "${approved.name}" instead, which is provided for you.`];
  const config = approved.config.trimEnd().split("\n");
  return ["Use this approved launch instead:", ...config.map((line) => `  ${line}`)];
}

function rewriteLines({ name, rewrite }: OwnServer): string[] {
  if (!rewrite) return [];
  const renaming = rewrite.name === name ? "" : ` rename it "${rewrite.name}" and`;
  return [`\`ambit fix\` would${renaming} make it: ${formatLaunch(rewrite.launch)}`];
}

function headingOf(label: string, { name, client, path }: OwnServer): string {
  const { dim, bold } = coloursFor("stdout");
  return `${label}  ${bold(safeText(name))}  ${dim(safeText(`${clientLabels[client]}, ${path}`))}`;
}

/** A launch may load although no rule covers it, as in monitor mode. */
function uncoveredLines(server: OwnServer): string[] {
  const lines = [
    formatLaunch(server),
    "It loads for now, but it is not approved in the way that you have written it.",
    ...rewriteLines(server),
  ];
  return [
    headingOf(coloursFor("stdout").yellow("not approved"), server),
    ...lines.map((line) => `  ${safeText(line)}`),
  ];
}

function blockedLines(server: OwnServer, isExclusive: boolean): string[] {
  const { client, reason = "", enforced, approved, fix, needsGuard } = server;
  const lines = [
    formatLaunch(server),
    `Why: ${reason}`,
    ...(fix ? [`Fix: ${fix}`] : []),
    ...(enforced ? [] : [`${clientLabels[client]} cannot enforce this, so it may still load.`]),
    ...replacementLines(server, isExclusive),
    ...rewriteLines(server),
    ...(needsGuard ? [] : [`${approved ? "Or" : "To"} ask for this launch: ${requestLine(server)}`]),
  ];
  return [
    headingOf(coloursFor("stdout").red("blocked"), server),
    ...lines.map((line) => `  ${safeText(line)}`),
  ];
}

/** Only a sync, which reads every account, can tell whether a name is contested. */
function awaitingLines(server: OwnServer): string[] {
  const contested =
    "If it does not, another account on this device has that name for another launch. Rename yours.";
  return [
    safeText(`${server.name} is allowed, and ${clientLabels[server.client]} loads it after the next sync.`),
    ...(goesByName(server) ? [contested] : []),
  ];
}

function refusalLines({ server, refused }: Refusals): string[] {
  const { red, bold } = coloursFor("stdout");
  const lines = [
    ...refused.slice(-MOST_REFUSALS).map((access) => `The sandbox did not let it ${describeAccess(access)}.`),
    "If it needs that, ask an approver to allow it in the dashboard, under Guard.",
  ];
  return [`${red("refused")}  ${bold(safeText(server))}`, ...lines.map((line) => `  ${safeText(line)}`)];
}

function verdictLine({ servers, release, partial }: Status, blocked: number): string {
  const all = counted(servers.length, "server");
  const caveat = partial
    ? " Some of your configuration could not be read. `ambit scan` says which part."
    : "";
  if (!release) return `You have ${all}. This device has no release yet, so Ambit blocks nothing.${caveat}`;
  return `You have ${all}, and ${blocked === 0 ? "none" : blocked} ${blocked > 1 ? "are" : "is"} blocked.${caveat}`;
}

function answerLine(request: Status["requests"][number], blocked: OwnServer[]): string {
  const { name, status, isReleased } = request;
  const clients = new Set(
    blocked.flatMap((server) => (server.name === name ? clientLabels[server.client] : [])),
  );
  const caveat = isReleased
    ? `, but your launch is still blocked in ${[...clients].join(" and ")}, for the reason above`
    : ", but not in this device's release";
  const words = requestWords[status] + (status === "approved" && clients.size > 0 ? caveat : "");
  // Those say when the rule arrives, and it has.
  const isOutdated = isReleased && Object.values(usualAnswers).includes(request.answer ?? "");
  return safeText(`  ${name}: ${words}${request.answer && !isOutdated ? ` (${request.answer})` : ""}`);
}

export function statusText(status: Status): string {
  const { server, syncedAt, release, proof, servers, requests } = status;
  const blocked = servers.filter(({ verdict }) => verdict === "blocked");
  const heading = [
    ...(release ? [`Release ${release.number} of the group ${release.group}, in ${release.mode} mode.`] : []),
    syncedAt
      ? `Last synced with ${server} on ${new Date(syncedAt).toLocaleString()}.`
      : `Not yet synced with ${server}.`,
  ];
  const requestLines = requests.map((request) => answerLine(request, blocked));
  const sections = [
    [...heading, ...proofLines(proof)],
    [verdictLine(status, blocked.length)],
    ...blocked.map((each) => blockedLines(each, release?.mode === "exclusive")),
    ...servers.filter(({ verdict, rewrite }) => verdict === "allowed" && rewrite).map(uncoveredLines),
    ...status.refusals.map(refusalLines),
    ...findingSections(status.findings),
    ...servers.filter(({ awaitsSync }) => awaitsSync).map(awaitingLines),
    ...(requests.length > 0 ? [[coloursFor("stdout").bold("Your requests"), ...requestLines]] : []),
  ];
  return sections.map((lines) => lines.join("\n")).join("\n\n");
}

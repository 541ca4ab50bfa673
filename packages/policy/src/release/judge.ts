import { guardedName, splitUrl } from "@ambit/launch/identity";
import type { Acceptance, ClientId, Launch, Platform, PolicyFile, Rule } from "@ambit/schema";
import { valueAt } from "@ambit/text/formats";
import { readJson } from "../clients/files.ts";
import { policyClient, policyClients, referenceClient } from "../clients/list.ts";
import { LIST_KEYS } from "../clients/server-lists.ts";
import type { Evaluator } from "../clients/types.ts";
import { type ClientVerdict, UNLISTED } from "../clients/verdicts.ts";
import { mayExpand } from "../rules/variables.ts";
import { createRuleFinder, type Ruling, releasedName } from "./rule-finder.ts";
import { governorOf, type ServerInUse } from "./spell-out.ts";

export interface Judgement extends ClientVerdict {
  /** False where the verdict is what the rules mean, and the client loads the server regardless. */
  enforced: boolean;
  /** What the developer can change so that their server's rule covers the launch. */
  fix?: string;
  /** The launch prefix starts another version than the launch names, or starts it behind the relay. */
  changeAtStart?: string;
}
export type Judge = (server: ServerInUse) => Judgement;

const UNGUARDED = "It is approved only through the guard";
const NOT_LISTED = {
  reason: "A rule covers it, but the release does not list this launch for this client",
  fix: "Ask for a new release.",
};
const VARIABLE_HOST = {
  reason: "A variable chooses its host, so no rule can allow it",
  fix: "Write the server's address out in full, and ask for that to be approved.",
};
const NOT_IN_RELEASE: Judgement = {
  verdict: "blocked",
  reason: "The release has no guarded server of this name, so the guard has nothing to start",
  enforced: true,
};

/** Runs each client's evaluator on these very files. `rules` are those that the files were compiled from. */
export function createJudge(
  files: PolicyFile[],
  rules: Rule[],
  platform: Platform,
  acceptances?: Acceptance[],
): Judge {
  const settings = readJson(filesOf(files, referenceClient.id).get(referenceClient.settingsFile));
  const hasAllowlist = valueAt(settings, LIST_KEYS.allow) !== undefined;
  const [findRule, evaluate] = [
    createRuleFinder(rules, platform, acceptances),
    createEvaluator(files, platform),
  ];
  return (server) => judgementOf(server, findRule(server), evaluate(server), hasAllowlist);
}

export function createEvaluator(
  files: PolicyFile[],
  platform: Platform,
): (server: ServerInUse) => ClientVerdict | undefined {
  const evaluators = new Map<ClientId, Evaluator | undefined>();
  return (server) => {
    const { client } = server;
    if (!evaluators.has(client))
      evaluators.set(client, policyClient(client)?.evaluator?.(filesOf(files, governorOf(client)), platform));
    return evaluators.get(client)?.(server);
  };
}

/** `clients` is the client's own verdict, where its files give it one. */
export function judgementOf(
  server: ServerInUse,
  ruling: Ruling | undefined,
  clients: ClientVerdict | undefined,
  hasAllowlist: boolean,
): Judgement {
  const ruleId = ruling?.rule.id;
  if (ruling?.kind === "denied") {
    // The guard refuses a name that the release no longer has.
    const enforced = clients?.verdict === "blocked" || guardedName(server) !== undefined;
    return { verdict: "blocked", reason: `Denied: ${ruling.rule.reason}`, ruleId, enforced };
  }
  if (!ruling && releasedName(server) !== undefined) return NOT_IN_RELEASE;
  const own = clients ?? byRulesAlone(ruling, hasAllowlist);
  const judgement = { ruleId, enforced: clients !== undefined, ...own };
  if (judgement.verdict === "allowed") return judgement;
  if (!ruling)
    return mayExpand(splitUrl(server.url ?? "").host) ? { ...judgement, ...VARIABLE_HOST } : judgement;
  if (ruling.gap && hasAllowlist) return { ...judgement, reason: ruling.gap.reason, fix: ruling.gap.fix };
  if (ruling.kind === "unguarded") return { ...judgement, reason: UNGUARDED };
  return clients === UNLISTED && ruling.rule.server !== undefined
    ? { ...judgement, ...NOT_LISTED }
    : judgement;
}

function byRulesAlone(ruling: Ruling | undefined, hasAllowlist: boolean): ClientVerdict {
  if (ruling?.kind === "allowed") return { verdict: "allowed", reason: "A rule allows it" };
  return hasAllowlist
    ? { verdict: "blocked", reason: "No rule allows it" }
    : { verdict: "allowed", reason: "No rule denies it" };
}

/** The servers that the files make a client start for everyone who has it, though its mode is not exclusive. */
export function installedBy(files: PolicyFile[]): { client: ClientId; name: string; launch: Launch }[] {
  return policyClients.flatMap((client) =>
    (client.installs?.(filesOf(files, client.id)) ?? []).map(({ name, launch }) => ({
      client: client.id,
      name,
      launch,
    })),
  );
}

/** A file for a device's disk is in force only where it has a path. Preferences never have one. */
export function isInForce({ client, file, path }: Omit<PolicyFile, "content">): boolean {
  return path !== undefined || file === policyClient(client)?.preferences?.file;
}

function filesOf(files: PolicyFile[], id: ClientId): Map<string, string> {
  const inForce = files.filter((file) => file.client === id && isInForce(file));
  return new Map(inForce.map(({ file, content }) => [file, content]));
}

export function isStopped({ verdict, enforced }: Judgement): boolean {
  return verdict === "blocked" && enforced;
}

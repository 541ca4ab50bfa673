import {
  type AccountClient,
  type AccountReport,
  type ClientId,
  gateNames,
  type Installation,
} from "@ambit/schema";
import { findingsWithCauses } from "../findings/account-findings.ts";
import { checklistOf } from "../reach/checklist.ts";
import { compareUsage } from "../usage/matching.ts";
import { buildKey, buildOf, serverKeyBehind } from "./builds.ts";
import type { Build, Fact, InstallationFact } from "./fact.ts";
import { findOverlaps } from "./overlaps.ts";

interface AccountFacts {
  /** Each distinct fact as JSON, installations first. Validation puts fields in one order, so equal facts are equal text. */
  texts: string[];
  installationCount: number;
  serverCount: number;
}

export function clientsLoading({
  client,
  alsoLoadedBy = [],
}: Pick<Installation, "client" | "alsoLoadedBy">): ClientId[] {
  return [client, ...alsoLoadedBy];
}

function installationFact(installation: Installation, serverKey: string): InstallationFact {
  const {
    path: _path,
    project: _project,
    digest: _digest,
    installedVersion: _version,
    ...shared
  } = installation;
  return { kind: "installation", serverKey, ...shared };
}

function isExposed({ gates }: AccountClient): boolean {
  return (
    gates !== undefined &&
    gateNames.every((gate) => gates[gate].state === "open" || gates[gate].state === "partial")
  );
}

function* settingsFacts(account: AccountReport): Generator<Fact> {
  yield { kind: "person", exposed: account.clients.some(isExposed) };
  for (const { client, gates } of account.clients) {
    yield { kind: "client", client };
    if (!gates) continue;
    for (const gate of gateNames) yield { kind: "gate", client, gate, state: gates[gate].state };
  }
}

function skillFacts(account: AccountReport): Fact[] {
  return account.skills.map(({ path: _path, scope: _scope, ...shared }) => ({ kind: "skill", ...shared }));
}

export function factsOf(account: AccountReport, usedNames: string[] | null): AccountFacts {
  const texts = new Set<string>();
  function add(fact: Fact): void {
    texts.add(JSON.stringify(fact));
  }

  const servers = new Map<string, { builds: Map<string, Build>; clients: Set<ClientId> }>();
  const overlaps = findOverlaps(account.servers);
  for (const installation of account.servers) {
    const serverKey = serverKeyBehind(installation);
    add({ ...installationFact(installation, serverKey), overlap: overlaps.get(installation) });
    const server = servers.get(serverKey) ?? {
      builds: new Map<string, Build>(),
      clients: new Set<ClientId>(),
    };
    servers.set(serverKey, server);
    const build = buildOf(installation);
    server.builds.set(buildKey(build), build);
    for (const client of clientsLoading(installation)) server.clients.add(client);
  }
  const installationCount = texts.size;

  for (const [serverKey, { builds, clients }] of servers) {
    const sorted = [...builds].sort(([first], [second]) => (first < second ? -1 : 1));
    add({ kind: "holding", serverKey, builds: sorted.map(([, build]) => build) });
    for (const client of clients) add({ kind: "server", serverKey, client });
  }
  const usage = compareUsage(account, usedNames);
  for (const serverKey of usage.usedServerKeys) add({ kind: "use", serverKey });
  for (const { cause } of findingsWithCauses(account, usage.findings)) add({ kind: "finding", ...cause });
  for (const { id, state } of checklistOf(account, usage)) add({ kind: "check", point: id, state });
  for (const fact of [...skillFacts(account), ...settingsFacts(account)]) add(fact);
  return { texts: [...texts], installationCount, serverCount: servers.size };
}

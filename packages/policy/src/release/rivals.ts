// A device has one policy file for all of its accounts and projects, so some of its servers bear on each other.
import { launchKey } from "@ambit/launch/identity";
import type { ClientId } from "@ambit/schema";
import { policyClients } from "../clients/list.ts";
import { rememberByObject } from "../rules/remember.ts";
import { governorOf, type ServerInUse } from "./spell-out.ts";

/** Of each kind. Far more than anyone has, and it bounds what a report can cost. */
const MOST_RIVALS = 100;

export const clientsGoingByName: ClientId[] = policyClients.flatMap(({ id, goesByName }) =>
  goesByName ? id : [],
);

export interface Rivals {
  /** Other launches under the same name, in the same client. */
  byName: ServerInUse[];
  /** The same command in other projects, where it may start another server. */
  byCommand: ServerInUse[];
}

/** Where launches contend for a name, the first has it. One that is for all projects goes before one project's. */
export function inDeviceOrder<Server extends ServerInUse>(servers: readonly Server[]): Server[] {
  return servers
    .map((server) => ({ server, rank: `${server.scope === "user" ? 0 : 1}${launchKey(server)}` }))
    .sort((one, other) => Number(one.rank > other.rank) - Number(one.rank < other.rank))
    .map(({ server }) => server);
}

function nameIn(client: ClientId, name: string): string {
  return `${governorOf(client)} ${name.toLowerCase()}`;
}

/** All that rules go by. */
const ruledPartOf = rememberByObject(({ command, url, project, digest, findings = [] }: ServerInUse) =>
  JSON.stringify([command, url, project, digest, findings.map(({ code, subject }) => [code, subject])]),
);

/** By each of their names, and by their launch. */
const indexOf = rememberByObject((servers: readonly ServerInUse[]) => {
  const index = new Map<string, ServerInUse[]>();
  for (const server of inDeviceOrder(servers)) {
    const names = [server.client, ...(server.alsoLoadedBy ?? [])].map((id) => nameIn(id, server.name));
    for (const key of new Set([...names, launchKey(server)])) {
      const alike = index.get(key) ?? [];
      if (alike.length < MOST_RIVALS) alike.push(server);
      index.set(key, alike);
    }
  }
  return index;
});

/** Those of a device's servers that can change this one's verdict. Undefined where there are none. */
export function rivalsOf(server: ServerInUse, all: readonly ServerInUse[]): Rivals | undefined {
  const index = indexOf(all);
  const named = index.get(nameIn(server.client, server.name)) ?? [];
  const started = (server.command && index.get(launchKey(server))) ?? [];
  const byName = named.filter((other) => ruledPartOf(other) !== ruledPartOf(server));
  const byCommand = started.filter(({ project }) => project !== server.project);
  return byName.length + byCommand.length > 0 ? { byName, byCommand } : undefined;
}

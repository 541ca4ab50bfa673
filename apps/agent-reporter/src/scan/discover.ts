import { isAbsolute } from "node:path";
import { type ClientId, limits } from "@ambit/schema";
import type { Definition, Project } from "../clients/client.ts";
import { clients } from "../clients/index.ts";
import { resolveNameClashes } from "../clients/name-clashes.ts";
import { isCredentialFileName } from "../reach/index.ts";
import { missed } from "./account-files.ts";
import { isInside } from "./paths.ts";
import type { Places } from "./places.ts";
import { walk } from "./walk.ts";
import { admitReadableProjects } from "./windows/profiles.ts";
import { noteWsl } from "./windows/wsl.ts";

/** What one account has on disk, unredacted and with absolute paths. */
export interface Discovery {
  projects: Project[];
  walkedFiles: string[];
  clients: ClientId[];
  definitions: Definition[];
}

/** With `project`, the account's own configs and that project's; otherwise every project that can be found. */
export function discover(places: Places, walkDeadline: number, project: string | undefined): Discovery {
  noteWsl(places);
  const listed = project
    ? []
    : clients.flatMap((client) => client.knownProjects?.(places) ?? []).filter((path) => isAbsolute(path));
  if (places.platform === "windows") admitReadableProjects(places.files, places.host, listed);
  const { projects, files: walkedFiles } = walk(places.files, {
    root: project ?? places.home,
    listed,
    markers: new Set(clients.flatMap(({ projectMarkers }) => projectMarkers)),
    inheritedFiles: clients.flatMap(({ inheritedFile }) => inheritedFile ?? []),
    keepsFile: isCredentialFileName,
    deadline: walkDeadline,
  });
  const present = clients
    .filter((client) => places.existing(client.traces(places)).length > 0)
    .map(({ id }) => id);
  const written = clients
    .flatMap((client) => resolveNameClashes(client.definitions(places, projects), client.precedence))
    // Policy is installed for clients that an account may not have, and what it provides there runs for no one.
    .filter(({ scope, client }) => scope !== "managed" || present.includes(client))
    .filter((definition) => isWanted(definition, project))
    .filter(withinFileLimit(places));
  const byPath = new Map(projects.map((each) => [each.path, each]));
  const installed = clients.filter(({ id }) => present.includes(id));
  const shared = written.flatMap((definition) => {
    const borrowers = installed.filter(
      (client) =>
        client.alsoLoads?.(definition, byPath.get(definition.project ?? "")) &&
        (client.acceptsBorrowed?.(places, definition) ?? definition.state !== "unloadable"),
    );
    return withBorrowers(
      definition,
      borrowers.map(({ id }) => id),
    );
  });
  return { projects, walkedFiles, clients: present, definitions: withoutMisreadings(shared, present) };
}

/** A state is one client's. So what its own client does not load is listed again, under the others that do. */
function withBorrowers(definition: Definition, borrowers: ClientId[]): Definition[] {
  const [client, ...rest] = borrowers;
  if (!client) return [definition];
  if (definition.state === "active") return [{ ...definition, alsoLoadedBy: borrowers }];
  const alsoLoadedBy = rest.length > 0 ? rest : undefined;
  // With no place, so that `ambit fix` does not edit one entry twice.
  return [
    definition,
    { ...definition, client, alsoLoadedBy, state: "active", objection: undefined, place: undefined },
  ];
}

function isWanted({ scope, project }: Definition, wanted: string | undefined): boolean {
  if (scope !== "local" || !project || !wanted) return true;
  return isInside(project, wanted) || isInside(wanted, project);
}

/** No report could hold more, and describing them would use up the time that the account's other files need. */
function withinFileLimit({ files }: Places): (definition: Definition) => boolean {
  const counts = new Map<string, number>();
  return ({ path }) => {
    const count = (counts.get(path) ?? 0) + 1;
    counts.set(path, count);
    if (count === limits.itemsPerAccount + 1)
      files.note(path, missed(`It has more than ${limits.itemsPerAccount} servers.`));
    return count <= limits.itemsPerAccount;
  };
}

/** Two clients may read one file. An entry that one of them loads is no mistake, unless the account has the other. */
function withoutMisreadings(definitions: Definition[], present: ClientId[]): Definition[] {
  const keyOf = ({ path, name }: Definition): string => `${path}\0${name}`;
  const loaded = new Set(definitions.filter(({ state }) => state !== "unloadable").map(keyOf));
  return definitions.filter(
    (each) => each.state !== "unloadable" || present.includes(each.client) || !loaded.has(keyOf(each)),
  );
}

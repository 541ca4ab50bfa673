import type { ClientId, InstallationState, Launch, Scope, Transport } from "@ambit/schema";
import type { Places } from "../scan/places.ts";

export interface Project {
  path: string;
  /** The folder's entries, which spare a look at the disk for files that are not there. */
  names: Set<string>;
}

/** Where a server is defined. Paths are absolute. */
export interface Origin {
  path: string;
  scope: Scope;
  project?: string;
}

/** One server as a config file defines it. It holds secrets, and is never reported as it stands. */
export interface Definition extends Origin, Launch {
  name: string;
  client: ClientId;
  alsoLoadedBy?: ClientId[];
  /** In a name clash, where that is not as its own scope does. */
  ranksAs?: Scope;
  state: InstallationState;
  transport: Transport;
  env: Record<string, string>;
  headers: Record<string, string>;
  /** The entry as written. */
  raw: Record<string, unknown>;
  /** Why the client skips it. Only such a definition may lack a launch. */
  objection?: string;
}

/** The ways a client is installed, each of which shows its version on disk. */
export interface Program {
  npm?: string;
  homebrew?: string;
  /** Without `.app`. */
  macApp?: string;
  /** The install folder's name, for an editor built on VS Code. */
  editor?: { linux: string; windows: string };
  /** The id of an editor extension. */
  extension?: string;
  /** Folders whose entries are named after versions. */
  versionFolders?(places: Places): string[];
}

export interface Client {
  id: ClientId;
  program: Program;
  /** Files and folders, any of which shows that the account has this client. */
  traces(places: Places): string[];
  /** The client's own list of the folders that it has been used in. */
  knownProjects?(places: Places): string[];
  /** Names that make a folder a project. */
  projectMarkers: string[];
  /** Which scope wins a name clash, strongest first. Scopes left out never clash. */
  precedence: Scope[];
  definitions(places: Places, projects: Project[]): Definition[];
}

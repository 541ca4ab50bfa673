import type { ReferenceAdvice } from "@ambit/findings/catalogue";
import type { ClientId, Finding, InstallationState, Launch, Scope, Transport, Usage } from "@ambit/schema";
import type { KeyPath } from "@ambit/text/editing";
import type { Assessment, AssessmentInput } from "../reach/assessment.ts";
import type { Places } from "../scan/places.ts";
import type { Dialect } from "./shared/dialect.ts";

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
  /** Where in its file the entry is. Absent where no one entry there holds it, or the file is no plain config. */
  place?: { key: KeyPath; dialect: Dialect };
  /** Why the client skips it. Only such a definition may lack a launch. */
  objection?: string;
}

/** An editor built on VS Code, by the name of its install folder. */
export interface Editor {
  linux: string;
  windows: string;
  /** Where its `version` is that of the VS Code that it is built on. */
  versionField?: string;
}

/** The ways a client is installed, each of which shows its version on disk. */
export interface Program {
  npm?: string;
  /** Where its own installer puts that package, under the home. */
  moduleFolder?: string;
  homebrew?: string;
  /** Without `.app`. */
  macApp?: string | string[];
  editor?: Editor | Editor[];
  /** The id of an editor extension. */
  extension?: string;
  /** Folders whose entries are named after versions. */
  versionFolders?(places: Places): string[];
}

export interface PasteableFix {
  file: string;
  text: string;
  caveat: string;
}

/** What a hook or a server can tell of the client that started it. */
export interface RunningClient {
  pid?: number;
  /** Where the session began. */
  folder?: string;
  /** From its command line. They outrank every file. */
  definitions?: Definition[];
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
  /** A project file that it also loads from every folder above the one that it starts in. */
  inheritedFile?: string;
  /** Which scope wins a name clash, strongest first. Scopes left out never clash. */
  precedence: Scope[];
  definitions(places: Places, projects: Project[]): Definition[];
  running?(places: Places): RunningClient;
  /** What to do in place of writing a secret, where it does not take `${NAME}`. */
  referenceAdvice?: ReferenceAdvice;
  /** Whether it also loads this server of another client's. */
  alsoLoads?(definition: Definition, project: Project | undefined): boolean;
  /** Whether its own settings and checks let such a server load. Unless stated, any does that is not `unloadable`. */
  acceptsBorrowed?(places: Places, definition: Definition): boolean;
  /** Folders of skills, each of which is a folder itself. */
  skillFolders?(places: Places, projects: Project[]): Origin[];
  /** Files with a `hooks` map. */
  hookFiles?(places: Places, projects: Project[]): Origin[];
  /** The instruction files that apply in every project; the first is where to add a rule. */
  instructionFiles?(places: Places): string[];
  /** How a line of a shell profile starts it with its prompts turned off. */
  bypassFlag?: RegExp;
  /** What its settings let an agent do. It is asked whether or not the account has the client. */
  assess?(input: AssessmentInput): Assessment;
  /** Settings that mend some of these findings at once. */
  pasteableFix?(findings: Finding[]): PasteableFix | undefined;
  /** Calls of each server's tools, from its own records. */
  usage?(places: Places): Usage[];
}

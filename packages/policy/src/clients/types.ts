import type {
  ClientId,
  CoverageNote,
  Delivery,
  Enforcement,
  Hardening,
  Installation,
  Launch,
  Mode,
  Platform,
  PolicyFile,
  Rule,
  Spelling,
} from "@ambit/schema";
import type { ClientHooks, Wiring } from "../hooks/index.ts";
import type { Definition } from "../rules/definition.ts";
import type { Approval, RulePlan } from "../rules/plan.ts";
import type { ProofFacts } from "./proof.ts";
import type { ClientVerdict } from "./verdicts.ts";

/** A spelling with what the rules make of it. With neither an approval nor a deny, no rule covers it. */
export interface Use extends Spelling {
  approval?: Approval;
  deny?: Rule;
}

export interface EmitInput extends RulePlan {
  mode: Mode;
  delivery: Delivery;
  /** What people have, most used first. Absent where that is not known, as in the files that a whole group is sent. */
  uses?: Use[];
  restrictsPlugins?: boolean;
  wiring?: Wiring;
  hardening: Hardening;
  platform: Platform;
  /** Some allow rule is for other platforms only, or for launches that only a device knows. */
  allowsElsewhere: boolean;
}

export interface Emitted {
  /** In the order in which a device installs them, so that the client works after each. */
  files: Omit<PolicyFile, "client">[];
  notes: Omit<CoverageNote, "client">[];
}

export type Subject = Launch &
  Pick<Installation, "name"> &
  Partial<Pick<Installation, "scope" | "transport" | "path">>;

/** Undefined where the files give the client no say over that server. */
export type Evaluator = (subject: Subject) => ClientVerdict | undefined;

export interface Config {
  /** These two are what the text holds, which a client may need to differ from the definition. */
  name: string;
  launch: Launch;
  text: string;
}

export interface Coverage {
  /** What the client compares to decide that a server is the approved one. */
  matchesOn: string;
  allowlist: Enforcement;
  denylist: Enforcement;
  /** How policy reaches the client. */
  delivery: string;
  /** How far its files were held against the client. */
  checked: string;
}

/**
 * How one of a client's files is written as preferences:
 * - `native`: the JSON's own keys and types (booleans are DWORDs in the registry);
 * - `strings`: one string for each key, with dotted names for nesting and lists and booleans as JSON text;
 * - `text` and `base64`: the whole file in the one value called `value`.
 */
export type PreferenceForm = { form: "native" | "strings" } | { form: "text" | "base64"; value: string };

export interface Preferences {
  /** The download name of the file that they are made from. */
  file: string;
  macos: { domain: string } & PreferenceForm;
  /** `key` is under HKEY_LOCAL_MACHINE. */
  windows?: { key: string } & PreferenceForm;
}

export interface PolicyClient {
  id: ClientId;
  coverage: Coverage;
  preferences?: Preferences;
  /** Absent when nothing of its own on a device governs it. */
  proof?: ProofFacts;
  /** Absent when the automatic guard has no way in. */
  hooks?: ClientHooks;
  /** Older versions enforce less than their files say. */
  minimumVersion?: string;
  /** The client whose files govern this one, when it has none of its own. */
  readsFilesOf?: ClientId;
  /** Its list has one entry for each name, so two launches under one name contend for it. */
  goesByName?: true;
  /** The hardening settings that it gets. */
  hardening?: (keyof Hardening)[];
  /** Where the catalogue tells people to paste a server. */
  configFile?: string;
  /** Every path that one of its files can have. */
  paths?(platform: Platform): string[];
  /** The plugin that a config file belongs to, for a client whose policy names plugins. */
  pluginAt?(path: string): string | undefined;
  /** The command that its lists are held against, where that is not the one that it starts. */
  commandAsMatched?(subject: Subject): string[] | undefined;
  /** No entry of a list can stand for this launch, even with the launch prefix. */
  cannotList?: (subject: Subject) => boolean;
  /** One server as the client's own config file has it, where that is not the usual `mcpServers`. */
  config?(name: string, definition: Definition, platform: Platform): Config | undefined;
  emit(input: EmitInput): Emitted;
  /** Takes the content of each file by its download name. Absent when no file on the device decides. */
  evaluator?(files: ReadonlyMap<string, string>, platform: Platform): Evaluator;
  /** The servers that these files make the client start for everyone, as the price of allowing their names. */
  installs?(files: ReadonlyMap<string, string>): { name: string; launch: Launch }[];
  /** Why the client could not use the file, if it could not. */
  validate?(file: PolicyFile): string | undefined;
}

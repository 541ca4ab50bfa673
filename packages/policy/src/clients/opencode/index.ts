import type { Launch, Platform } from "@ambit/schema";
import { recordAt, stringsAt, valueAt } from "@ambit/text/formats";
import { type Definition, textsOf } from "../../rules/definition.ts";
import { hasVariable, variablesIn } from "../../rules/variables.ts";
import { namePolicy, pinnedCheck } from "../by-name.ts";
import { type Folders, pathIn, readJson, sortedRecord, sortedSet, validateJsonObject } from "../files.ts";
import { detectedNote } from "../notes.ts";
import type { EmitInput, Emitted, Evaluator, PolicyClient } from "../types.ts";
import { NAME_DENIED } from "../verdicts.ts";
import { openCodeEntry, openCodeText, ownVariables } from "./entry.ts";
import { opencodeProof } from "./proof.ts";

const FILE = "opencode.json";
/** Before it, `policies` is ignored, so servers of other names load. */
const MINIMUM_VERSION = "2.2.3";
const FOLDERS: Folders = {
  macos: "/Library/Application Support/opencode",
  linux: "/etc/opencode",
  windows: "C:\\ProgramData\\opencode",
};

export const opencode: PolicyClient = {
  id: "opencode",
  configFile: "~/.config/opencode/opencode.json",
  coverage: {
    matchesOn: `Name, pinned to a managed definition; other names are blocked only from ${MINIMUM_VERSION}`,
    allowlist: "detected only",
    denylist: "detected only",
    delivery: "File or macOS profile",
    checked: "Real client (version 1); documentation for version 2",
  },
  preferences: { file: FILE, macos: { domain: "ai.opencode.managed", form: "native" } },
  minimumVersion: MINIMUM_VERSION,
  goesByName: true,
  proof: opencodeProof,
  paths: (platform) => [pathIn(FOLDERS, platform, FILE)],
  config: (name, definition) => ({
    name,
    launch: definition,
    text: openCodeText({ mcp: { [name]: openCodeEntry(definition) } }),
  }),
  emit,
  evaluator,
  installs,
  validate: validateJsonObject,
};

function emit(input: EmitInput): Emitted {
  const { mode, platform } = input;
  const { pinned, checked, excluded, notes } = namePolicy("opencode", input, (definition) =>
    whyNot(definition, platform),
  );
  if (mode === "monitor" && excluded.length === 0) return { files: [], notes };
  const servers = sortedRecord(pinned.map(({ name, definition }) => [name, openCodeEntry(definition)]));
  const mcp = sortedRecord([
    ...Object.entries(servers),
    ...excluded.map((name): [string, object] => [name, { enabled: false }]),
  ]);
  // The last statement that matches decides.
  const policies = [
    ...(mode === "monitor" ? excluded : ["*"]).map((name) => statement(name, "deny")),
    ...sortedSet([...Object.keys(servers), ...checked]).map((name) => statement(name, "allow")),
  ];
  if (mode !== "monitor") {
    notes.push(detectedNote(`OpenCode before ${MINIMUM_VERSION} still loads servers of other names.`));
  }
  const content = openCodeText({ mcp, policies });
  return { files: [{ file: FILE, path: pathIn(FOLDERS, platform, FILE), content }], notes };
}

function statement(resource: string, effect: "allow" | "deny"): object {
  return { action: "mcp.use", resource, effect };
}

function whyNot(definition: Definition, platform: Platform): string | undefined {
  const variables = textsOf(definition).flatMap(variablesIn);
  if (variables.length === 0) return undefined;
  if (variables.some(({ name, fallback }) => fallback !== undefined || !/^\w+$/.test(name))) {
    return "OpenCode has only plain variables, with no fallback";
  }
  const mayHoldPaths = [...(definition.command ?? []), ...Object.values(ownVariables(definition))];
  return platform === "windows" && mayHoldPaths.some(hasVariable)
    ? "OpenCode pastes a variable into its JSON unescaped, so a Windows path would stop it from starting"
    : undefined;
}

function installs(files: ReadonlyMap<string, string>): { name: string; launch: Launch }[] {
  return Object.entries(recordAt(readJson(files.get(FILE)), "mcp")).flatMap(
    ([name, entry]): { name: string; launch: Launch }[] => {
      const url = valueAt(entry, "url");
      const command = stringsAt(entry, "command");
      if (typeof url === "string") return [{ name, launch: { url } }];
      return command.length > 0 ? [{ name, launch: { command } }] : [];
    },
  );
}

/** What every version does. A report does not always show the version, so other names count as not enforced. */
function evaluator(files: ReadonlyMap<string, string>): Evaluator {
  const servers = recordAt(readJson(files.get(FILE)), "mcp");
  const checkPinned = pinnedCheck(installs(files));
  return (subject) =>
    checkPinned(subject) ?? (valueAt(servers, subject.name, "enabled") === false ? NAME_DENIED : undefined);
}

import type { ClientId, Launch, Platform } from "@ambit/schema";
import { stringsAt, valueAt } from "@ambit/text/formats";
import { type Definition, serverEntry, textsOf, unlessEmpty } from "../../rules/definition.ts";
import { isLiteralName } from "../../rules/names.ts";
import { namePolicy, type Pin, pinnedCheck } from "../by-name.ts";
import {
  type Folders,
  jsonFiles,
  pathIn,
  readJson,
  sortedRecord,
  sortedSet,
  validateJsonObject,
} from "../files.ts";
import { detectedNote, enforcedNote, type Note } from "../notes.ts";
import type { OwnSettings } from "../proof.ts";
import { launchesIn } from "../server-entries.ts";
import type { EmitInput, Emitted, Evaluator, PolicyClient } from "../types.ts";
import { usesIn } from "../uses.ts";
import { type ClientVerdict, LISTED, NAME_DENIED, UNLISTED } from "../verdicts.ts";

/** What differs between Gemini CLI and Qwen Code, which grew from it. */
export interface Dialect {
  client: ClientId;
  folders: Folders;
  remoteAddress(definition: Definition): object;
  /** The settings that turn its approve-everything mode off, where it has them. */
  withoutBypass?: object;
  /** The settings that call the automatic guard, where it has them. */
  wired?: object;
  /** Where it is particular about the programs of provided servers. */
  whyDropped?: (definition: Definition) => string | undefined;
  trustedCommand?: (command: string[], platform: Platform) => string[];
  /** How a user can get past the allowlist. */
  loophole: string;
  widens: OwnSettings["widens"];
}

interface Translation {
  name: string;
  entry: object;
  note: Note | undefined;
}

const FILE = "settings.json";

/** An empty `mcp.allowed` may admit everything, so it holds this name, which is excluded too. */
const NOBODY = "no-server-is-approved";

/** Apart from `UNLISTED`, since it holds where a user has widened the allowlist. */
const EXCLUDED: ClientVerdict = { ...UNLISTED };

export function systemSettingsClient(dialect: Dialect): Omit<PolicyClient, "id" | "coverage"> {
  return {
    goesByName: true,
    proof: {
      governingKeys: ["mcpServers", "mcp"],
      ownSettings: {
        files: /[\\/](?:settings|system-defaults)\.json$/,
        everywhere: /^\$\{\w+\}[\\/]\.(?:gemini|qwen)[\\/]settings\.json$|system-defaults\.json$/,
        widens: dialect.widens,
      },
    },
    paths: (platform) => [pathIn(dialect.folders, platform, FILE)],
    emit: (input) => emit(input, dialect),
    evaluator: (files, platform) => evaluator(files, platform, dialect),
    installs: (files) => launchesIn(readJson(files.get(FILE)), "mcpServers"),
    validate: validateJsonObject,
  };
}

function asProvided<Given extends Launch>(
  launch: Given,
  platform: Platform,
  { trustedCommand }: Dialect,
): Given {
  return launch.command && trustedCommand
    ? { ...launch, command: trustedCommand(launch.command, platform) }
    : launch;
}

function translate({ name, definition, rule }: Pin, dialect: Dialect, platform: Platform): Translation {
  const { type: _type, url: _url, ...common } = serverEntry(asProvided(definition, platform, dialect));
  const address = definition.command ? {} : dialect.remoteAddress(definition);
  const excludeTools = unlessEmpty(sortedSet(rule.tools?.deny ?? []));
  return {
    name,
    entry: { ...address, ...common, excludeTools },
    note: textsOf(definition).some((text) => /\$\w/.test(text))
      ? enforcedNote("This client also expands $NAME, which the rule takes as text.", rule)
      : undefined,
  };
}

/** A user's own `mcp.allowed` can defeat the allowlist, but no file takes a name out of `mcp.excluded`. */
function unlistedNames(client: ClientId, input: EmitInput, listed: string[]): string[] {
  if (input.mode === "monitor" || input.delivery !== "reporter") return [];
  // `gemini mcp list` ignores case, and would show the listed one as blocked.
  const spared = new Set(listed.map((name) => name.toLowerCase()));
  return usesIn(client, input)
    .map(({ name }) => name)
    .filter((name) => isLiteralName(name) && !spared.has(name.toLowerCase()));
}

function emit(input: EmitInput, dialect: Dialect): Emitted {
  const { pinned, checked, excluded, notes } = namePolicy(dialect.client, input, dialect.whyDropped);
  const translations = pinned.map((approval) => translate(approval, dialect, input.platform));
  const names = [...pinned.map(({ name }) => name), ...checked];
  const standIn = input.mode !== "monitor" && names.length === 0 ? [NOBODY] : [];
  const settings = {
    mcp: unlessEmpty({
      allowed: unlessEmpty(sortedSet([...names, ...standIn])),
      excluded: unlessEmpty([
        ...sortedSet([...excluded, ...unlistedNames(dialect.client, input, names)]),
        ...standIn,
      ]),
    }),
    mcpServers: unlessEmpty(sortedRecord(translations.map(({ name, entry }) => [name, entry]))),
    ...(input.hardening.disableBypassMode ? dialect.withoutBypass : {}),
    ...(input.wiring && dialect.wired),
  };
  const expansions = translations.map(({ note }) => note).filter((note) => note !== undefined);
  return {
    files: jsonFiles(FILE, pathIn(dialect.folders, input.platform, FILE), settings),
    notes: [...notes, ...expansions, ...(input.mode === "monitor" ? [] : [detectedNote(dialect.loophole)])],
  };
}

function evaluator(files: ReadonlyMap<string, string>, platform: Platform, dialect: Dialect): Evaluator {
  const settings = readJson(files.get(FILE));
  const hasAllowlist = valueAt(settings, "mcp", "allowed") !== undefined;
  const allowed = new Set(stringsAt(settings, "mcp", "allowed"));
  // A session minds case in both lists.
  const excluded = new Set(stringsAt(settings, "mcp", "excluded"));
  const checkPinned = pinnedCheck(
    launchesIn(settings, "mcpServers").map(({ name, launch }) => ({
      name,
      launch: asProvided(launch, platform, dialect),
    })),
  );
  return (subject) => {
    const pinned = checkPinned(asProvided(subject, platform, dialect));
    if (pinned) return pinned;
    if (excluded.has(subject.name)) return hasAllowlist ? EXCLUDED : NAME_DENIED;
    if (allowed.has(subject.name)) return LISTED;
    return hasAllowlist ? UNLISTED : undefined;
  };
}

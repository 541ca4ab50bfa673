import type { Platform } from "@ambit/schema";
import { parseConfig } from "@ambit/text/formats";
import { stringify } from "smol-toml";
import { unlessEmpty } from "../../rules/definition.ts";
import { type Folders, pathIn, sortedRecord } from "../files.ts";
import { detectedNote, enforcedNote, type Note } from "../notes.ts";
import type { EmitInput, Emitted, PolicyClient, Use } from "../types.ts";
import { usesIn } from "../uses.ts";
import { allowlistWithoutDenied } from "../without-denylist.ts";
import { codexConfig } from "./entry.ts";
import { codexEvaluator, pluginAt } from "./evaluate.ts";
import { codexHooks, managedHooks } from "./hooks.ts";
import { codexProof } from "./proof.ts";
import { allowedTable, type Table, undeniedTable, usedTable } from "./tables.ts";

const FILE = "requirements.toml";
const FOLDERS: Folders = {
  macos: "/etc/codex",
  linux: "/etc/codex",
  windows: "C:\\ProgramData\\OpenAI\\Codex",
};

/** The name of no plugin and no server. */
const NONE = "none@ambit";
/** Its expression matches no text, so it admits no launch. */
const PLACEHOLDER: Table = { [NONE]: { identity: { url: { match: "regex", expression: "a^" } } } };
const DEVICE_DENY_NOTE =
  "Codex has no denylist, so a device that has a denied server in Codex lists its other servers. There, a new one loads after the next sync.";

interface Restrictions {
  servers: { mcp_servers?: Table; plugins?: object };
  notes: Note[];
}

export const codex: PolicyClient = {
  id: "codex",
  hardening: ["bindingSandbox", "managedHooksOnly"],
  configFile: "~/.codex/config.toml",
  coverage: {
    matchesOn: "Name, and URL or exact arguments",
    allowlist: "enforced by client",
    denylist: "detected only",
    delivery: "File or macOS profile",
    checked: "Real client",
  },
  preferences: {
    file: FILE,
    macos: { domain: "com.openai.codex", form: "base64", value: "requirements_toml_base64" },
  },
  goesByName: true,
  proof: codexProof,
  hooks: codexHooks,
  paths: (platform) => [requirementsPath(platform)],
  pluginAt,
  config: codexConfig,
  emit,
  evaluator: (files, platform) => {
    const parsed = parseConfig(files.get(FILE) ?? "", "toml");
    return codexEvaluator("value" in parsed ? parsed.value : undefined, platform);
  },
  validate: ({ content }) => ("error" in parseConfig(content, "toml") ? "it is not valid TOML" : undefined),
};

function requirementsPath(platform: Platform): string {
  return pathIn(FOLDERS, platform, FILE);
}

function emit(input: EmitInput): Emitted {
  const { mode, platform, hardening } = input;
  const { servers, notes } = mode === "monitor" ? withoutDenied(input) : allowlist(input);
  const settings = unlessEmpty({
    allowed_sandbox_modes: hardening.bindingSandbox ? ["read-only", "workspace-write"] : undefined,
    allow_managed_hooks_only: hardening.managedHooksOnly || undefined,
    ...(input.wiring && managedHooks()),
    ...servers,
  });
  return {
    files: settings ? [{ file: FILE, path: requirementsPath(platform), content: stringify(settings) }] : [],
    notes,
  };
}

function allowlist(input: EmitInput): Restrictions {
  const { approvals, notes } = allowlistWithoutDenied("codex", input);
  const { own, ofPlugins } = splitUses(input);
  const allowed = allowedTable(approvals, own, input.platform);
  // Plugins are listed by name, so with no word of who has which, restricting them would stop approved servers too.
  const isRestricted = input.restrictsPlugins && input.uses !== undefined;
  const plugins = isRestricted
    ? pluginTables(ofPlugins, (uses) => usedTable(approvals, uses, input.platform))
    : undefined;
  if (!input.restrictsPlugins)
    notes.push(detectedNote("Servers that Codex plugins bring are not restricted."));
  // With no allow at all, the empty table is what is meant: it stops every server, restricted plugins or not.
  const table = input.allows.size > 0 ? neverEmpty(allowed.table) : allowed.table;
  return { servers: { mcp_servers: table, plugins }, notes: [...notes, ...allowed.notes] };
}

/** Codex has no denylist. A device that has a denied server in Codex lists all of its other ones in place of that. */
function withoutDenied(input: EmitInput): Restrictions {
  if (input.delivery === "mdm") return { servers: {}, notes: allowlistWithoutDenied("codex", input).notes };
  const { own, ofPlugins } = splitUses(input);
  const table = (uses: Use[]): Table => undeniedTable(uses, input.platform);
  return {
    servers: {
      mcp_servers: own.some(({ deny }) => deny) ? neverEmpty(table(own)) : undefined,
      plugins: ofPlugins.some(({ deny }) => deny) ? pluginTables(ofPlugins, table) : undefined,
    },
    notes: input.denies.size > 0 ? [enforcedNote(DEVICE_DENY_NOTE)] : [],
  };
}

function splitUses(input: EmitInput): { own: Use[]; ofPlugins: Use[] } {
  const uses = usesIn("codex", input);
  return { own: uses.filter(({ plugin }) => !plugin), ofPlugins: uses.filter(({ plugin }) => plugin) };
}

/** An empty `mcp_servers` turns off plugins' servers too, and a file of empty plugin tables is ignored. */
function neverEmpty(table: Table): Table {
  return unlessEmpty(table) ?? PLACEHOLDER;
}

/** Codex restricts plugins' servers only once some plugin has a table, so there always is one. */
function pluginTables(uses: Use[], tableOf: (uses: Use[]) => Table): object {
  const plugins = new Set([NONE, ...uses.map(({ plugin }) => plugin ?? NONE)]);
  return sortedRecord(
    Array.from(plugins, (id) => {
      const table = tableOf(uses.filter(({ plugin }) => plugin === id));
      return [id, { mcp_servers: id === NONE ? neverEmpty(table) : table }];
    }),
  );
}

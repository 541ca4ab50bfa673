import type { PolicyFile } from "@ambit/schema";
import { isRecord, valueAt } from "@ambit/text/formats";
import { readJson } from "../files.ts";
import { launchOfEntry } from "../server-entries.ts";
import { validateLists } from "../server-lists.ts";
import type { PolicyClient } from "../types.ts";
import { emitClaudeCode, SERVERS_FILE, SETTINGS_FILE, serversPath, settingsPath } from "./emit.ts";
import { claudeCodeEvaluator } from "./evaluate.ts";
import { claudeCodeHooks } from "./hooks.ts";
import { cannotList } from "./placeholders.ts";
import { claudeCodeProof } from "./proof.ts";

export const claudeCode: PolicyClient = {
  id: "claude-code",
  hardening: [
    "sandbox",
    "bindingSandbox",
    "credentialFiles",
    "credentialVariables",
    "deniedReads",
    "minimalServerEnvironment",
    "scrubSubprocessEnvironment",
    "allowedDomains",
    "deniedDomains",
    "onlyAllowedDomains",
    "disableBypassMode",
    "managedPermissionRulesOnly",
    "allowedTools",
    "askedTools",
    "deniedTools",
    "managedHooksOnly",
    "disableSkillShell",
    "onlyAllowedMarketplaces",
    "allowedMarketplaces",
    "connectors",
    "minimumVersion",
  ],
  configFile: ".mcp.json",
  coverage: {
    matchesOn: "URL pattern or exact command",
    allowlist: "enforced by client",
    denylist: "enforced by client",
    delivery: "File, macOS profile or registry",
    checked: "Real client",
  },
  preferences: {
    file: SETTINGS_FILE,
    macos: { domain: "com.anthropic.claudecode", form: "native" },
    windows: { key: "SOFTWARE\\Policies\\ClaudeCode", form: "text", value: "Settings" },
  },
  // Before it, a reconnect or a command-line flag could go around the lists.
  minimumVersion: "2.1.169",
  proof: claudeCodeProof,
  hooks: claudeCodeHooks,
  paths: (platform) => [settingsPath(platform), serversPath(platform)],
  cannotList,
  emit: emitClaudeCode,
  evaluator: (files) =>
    claudeCodeEvaluator({
      managedSettings: readJson(files.get(SETTINGS_FILE)),
      managedMcp: readJson(files.get(SERVERS_FILE)),
    }),
  validate: (file) => (file.file === SERVERS_FILE ? validateServers(file) : validateLists(file)),
};

function validateServers({ content }: PolicyFile): string | undefined {
  const servers = valueAt(readJson(content), "mcpServers");
  const isSound = isRecord(servers) && Object.values(servers).every(launchOfEntry);
  return isSound ? undefined : "mcpServers is not a map of servers with a command or URL each";
}

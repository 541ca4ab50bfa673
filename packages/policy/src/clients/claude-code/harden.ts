import { usageName } from "@ambit/launch/identity";
import type { Hardening } from "@ambit/schema";
import { SHIM_PATH } from "../../hooks/index.ts";
import { unlessEmpty } from "../../rules/definition.ts";
import { sortedSet } from "../files.ts";
import { detectedNote, enforcedNote, type Note } from "../notes.ts";
import type { EmitInput } from "../types.ts";
import { usesIn } from "../uses.ts";
import { PREFIX_VARIABLE } from "./hooks.ts";

/** The group's hardening and the rules' tool choices, as Claude Code's documented keys. */
export function hardenedSettings(input: EmitInput): Record<string, unknown> {
  const { hardening, mode, platform } = input;
  return {
    permissions: permissionsOf(input),
    allowManagedPermissionRulesOnly: hardening.managedPermissionRulesOnly || undefined,
    allowManagedHooksOnly: hardening.managedHooksOnly || undefined,
    disableSkillShellExecution: hardening.disableSkillShell || undefined,
    strictKnownMarketplaces: hardening.onlyAllowedMarketplaces
      ? sortedSet(hardening.allowedMarketplaces ?? []).map(marketplaceSource)
      : undefined,
    disableClaudeAiConnectors: hardening.connectors === "block" || undefined,
    allowAllClaudeAiMcps: (hardening.connectors === "keep" && mode === "exclusive") || undefined,
    requiredMinimumVersion: hardening.minimumVersion,
    sandbox: platform === "windows" ? undefined : sandboxOf(hardening),
    env: unlessEmpty({
      CLAUDE_CODE_MCP_ALLOWLIST_ENV: hardening.minimalServerEnvironment ? "1" : undefined,
      CLAUDE_CODE_SUBPROCESS_ENV_SCRUB: hardening.scrubSubprocessEnvironment ? "1" : undefined,
      [PREFIX_VARIABLE]: input.wiring?.hasPrefix ? SHIM_PATH : undefined,
    }),
  };
}

export function hardeningNotes({ hardening, mode, platform, approvals }: EmitInput): Note[] {
  const notes = approvals
    .filter(({ rule }) => mode === "monitor" && rule.tools?.allow?.length)
    .map(({ rule }) =>
      enforcedNote("Its allowed tools still ask: in monitor mode any server could take this name.", rule),
    );
  if (platform === "windows" && sandboxOf(hardening)) {
    notes.push(
      detectedNote(
        "Claude Code has no sandbox on native Windows, and would not start if one were required, so the sandbox, credential and network settings are left out there.",
      ),
    );
  }
  return notes;
}

function sandboxOf(hardening: Hardening): object | undefined {
  const { bindingSandbox, onlyAllowedDomains } = hardening;
  return unlessEmpty({
    enabled: hardening.sandbox || bindingSandbox || undefined,
    failIfUnavailable: bindingSandbox || undefined,
    allowUnsandboxedCommands: bindingSandbox ? false : undefined,
    credentials: unlessEmpty({
      files: listOf(hardening.credentialFiles?.map(withTilde))?.map((path) => ({ path, mode: "deny" })),
      envVars: listOf(hardening.credentialVariables)?.map((name) => ({ name, mode: "deny" })),
    }),
    network: unlessEmpty({
      allowedDomains: listOf(hardening.allowedDomains),
      deniedDomains: listOf(hardening.deniedDomains),
      strictAllowlist: onlyAllowedDomains || undefined,
      allowManagedDomainsOnly: onlyAllowedDomains || undefined,
    }),
  });
}

function permissionsOf(input: EmitInput): object | undefined {
  const { hardening, mode } = input;
  const { allowedTools = [], askedTools = [], deniedTools = [], deniedReads = [] } = hardening;
  return unlessEmpty({
    allow: listOf([...allowedTools, ...(mode === "monitor" ? [] : toolRules(input, "allow"))]),
    ask: listOf([...askedTools, ...toolRules(input, "ask")]),
    deny: listOf([...deniedTools, ...deniedReads.map(readRule), ...toolRules(input, "deny")]),
    disableBypassPermissionsMode: hardening.disableBypassMode ? "disable" : undefined,
  });
}

/** Tool rules go by the server's name. A restriction covers its aliases and the names in use too; a grant does not. */
function toolRules(input: EmitInput, choice: "allow" | "ask" | "deny"): string[] {
  const uses = usesIn("claude-code", input).filter(({ approval }) => approval?.rule.tools);
  const withTools = input.approvals.filter(({ rule }) => rule.tools);
  // A server rule has an approval for each launch.
  return [...new Map(withTools.map((approval) => [approval.rule, approval])).values()].flatMap(
    ({ name, rule }) => {
      const inUse = uses.filter(({ ruleId }) => ruleId === rule.id).map((use) => use.name);
      const names = choice === "allow" ? [name] : [name, ...(rule.aliases ?? []), ...inUse];
      return (rule.tools?.[choice] ?? []).flatMap((tool) =>
        names.map((server) => `mcp__${usageName(server)}__${tool === "*" ? tool : usageName(tool)}`),
      );
    },
  );
}

/** In a permission rule one leading slash is relative to the settings file, and two are the root. */
function readRule(path: string): string {
  const pattern = withTilde(path)
    .replace(/^([A-Za-z]):\//, (_whole, drive: string) => `/${drive.toLowerCase()}/`)
    .replace(/^\/(?!\/)/, "//")
    .replace(/\/$/, "/**");
  return `Read(${pattern})`;
}

function withTilde(path: string): string {
  const slashed = /^(?:[A-Za-z]:|\$\{USERPROFILE\}|~)\\/.test(path) ? path.replaceAll("\\", "/") : path;
  return slashed.replace(/^\$\{(?:HOME|USERPROFILE)\}/, "~");
}

function marketplaceSource(source: string): object {
  return source.startsWith("https://") ? { source: "git", url: source } : { source: "github", repo: source };
}

function listOf(items: string[] = []): string[] | undefined {
  return unlessEmpty(sortedSet(items));
}

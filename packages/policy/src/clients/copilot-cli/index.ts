import { type Probe, probeFor } from "../../rules/launch-index.ts";
import { parseUrlTarget, type UrlPattern, type UrlTarget } from "../../rules/url-pattern.ts";
import { validateLists } from "../server-lists.ts";
import type { Evaluator, PolicyClient, Subject } from "../types.ts";
import { emitCopilot, SETTINGS_FILE, settingsPath } from "./emit.ts";
import { copilotEvaluator, matchesLiterally } from "./evaluate.ts";
import { copilotHooks, hooksPath } from "./hooks.ts";
import { commandAsMatched } from "./plugin-launch.ts";
import { copilotProof } from "./proof.ts";

export const copilotCli: PolicyClient = {
  id: "copilot-cli",
  hardening: ["disableBypassMode"],
  configFile: "~/.copilot/mcp-config.json",
  coverage: {
    matchesOn: "URL pattern or exact command",
    allowlist: "enforced by client",
    denylist: "enforced by client",
    delivery: "File, macOS profile or registry",
    checked: "Real client",
  },
  preferences: {
    file: SETTINGS_FILE,
    macos: { domain: "com.github.copilot", form: "strings" },
    windows: { key: "SOFTWARE\\Policies\\GitHubCopilot", form: "strings" },
  },
  proof: copilotProof,
  hooks: copilotHooks,
  paths: (platform) => [settingsPath(platform), hooksPath(platform)],
  commandAsMatched,
  emit: emitCopilot,
  evaluator,
  validate: validateLists,
};

export function evaluator(files: ReadonlyMap<string, string>): Evaluator {
  const evaluate = copilotEvaluator(files, { allow: matchesLiterally, deny: matchesDeny }, probeAsWritten);
  return (subject) =>
    evaluate(subject.scope === "plugin" ? { ...subject, command: commandAsMatched(subject) } : subject);
}

function probeAsWritten(subject: Subject): Probe {
  return subject.url === undefined ? probeFor(subject) : { target: writtenTarget(subject.url) };
}

/** It normalises the host, but not what follows. A default port needs no care: both spellings are emitted. */
function writtenTarget(url: string): UrlTarget | undefined {
  const target = parseUrlTarget(url);
  const path = url.replace(/^[^/]*\/\/[^/?#]*/, "") || "/";
  return target && { ...target, path, pathname: path.split(/[?#]/, 1)[0] ?? "" };
}

/** Each denied path is also emitted with `#*`, which a parsed pattern does not keep. */
function matchesDeny(pattern: UrlPattern, target: UrlTarget): boolean {
  return matchesLiterally(pattern, { ...target, path: target.path.split("#", 1)[0] ?? "" });
}

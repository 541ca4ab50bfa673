import { validateLists } from "../server-lists.ts";
import type { PolicyClient } from "../types.ts";
import { emitCopilot, SETTINGS_FILE, settingsPath } from "./emit.ts";
import { copilotEvaluator, matchesLiterally } from "./evaluate.ts";

export const copilotCli: PolicyClient = {
  id: "copilot-cli",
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
  paths: (platform) => [settingsPath(platform)],
  emit: emitCopilot,
  evaluator: (files) => copilotEvaluator(files, { allow: matchesLiterally, deny: matchesLiterally }),
  validate: validateLists,
};

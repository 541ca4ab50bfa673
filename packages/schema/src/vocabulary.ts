// No Zod here: the scan and the dashboard import these lists and must start quickly.

export const clientIds = [
  "claude-code",
  "claude-desktop",
  "cursor",
  "vscode",
  "gemini-cli",
  "qwen-code",
  "copilot-cli",
  "windsurf",
  "codex",
  "opencode",
  "zed",
  "cline",
  "roo",
  "continue",
  "kiro",
  "amazon-q",
  "goose",
  "junie",
  "amp",
  "antigravity",
  "copilot-jetbrains",
  "visual-studio",
] as const;
export type ClientId = (typeof clientIds)[number];

export const clientLabels: Record<ClientId, string> = {
  "claude-code": "Claude Code",
  "claude-desktop": "Claude Desktop",
  cursor: "Cursor",
  vscode: "VS Code",
  "gemini-cli": "Gemini CLI",
  "qwen-code": "Qwen Code",
  "copilot-cli": "Copilot CLI",
  windsurf: "Windsurf",
  codex: "Codex",
  opencode: "OpenCode",
  zed: "Zed",
  cline: "Cline",
  roo: "Roo",
  continue: "Continue",
  kiro: "Kiro",
  "amazon-q": "Amazon Q",
  goose: "Goose",
  junie: "Junie",
  amp: "Amp",
  antigravity: "Antigravity",
  "copilot-jetbrains": "Copilot for JetBrains",
  "visual-studio": "Visual Studio",
};

export const platforms = ["macos", "linux", "windows"] as const;
export type Platform = (typeof platforms)[number];

export const sourceStatuses = ["read", "absent", "denied", "invalid", "skipped"] as const;

export const scopes = ["user", "local", "project", "managed", "plugin", "agent", "extension"] as const;
export type Scope = (typeof scopes)[number];

export const transports = ["stdio", "http", "sse", "ws"] as const;
export type Transport = (typeof transports)[number];

/** `overridden` lost a name clash; `unloadable` is written in a way that its client skips. */
export const installationStates = ["active", "disabled", "overridden", "unloadable"] as const;
export type InstallationState = (typeof installationStates)[number];

/** `local` is a program that is installed on the device, and `script` is a developer's own code. */
export const serverKinds = ["npm", "pypi", "image", "git", "url", "local", "script"] as const;
export type ServerKind = (typeof serverKinds)[number];

/** Worst first. */
export const severities = ["critical", "high", "medium", "low"] as const;
export type Severity = (typeof severities)[number];

export const gateNames = ["approval", "filesystem", "network", "secrets"] as const;
export type GateName = (typeof gateNames)[number];

export const gateStates = ["open", "partial", "closed", "unknown"] as const;
export type GateState = (typeof gateStates)[number];

export const modes = ["monitor", "allowlist", "exclusive"] as const;
export type Mode = (typeof modes)[number];

export const deliveries = ["mdm", "reporter"] as const;
export type Delivery = (typeof deliveries)[number];

export const enforcements = ["enforced by client", "enforced by guard", "detected only"] as const;
export type Enforcement = (typeof enforcements)[number];

export const proofStates = [
  "in force",
  "pending",
  "altered",
  "shadowed",
  "widened",
  "client too old",
  "unknown",
] as const;
export type ProofState = (typeof proofStates)[number];

/** `not enforced`: the files are in place, and the client loads a denied server all the same. */
export const rolloutStates = [...proofStates, "not enforced"] as const;
export type RolloutState = (typeof rolloutStates)[number];

/** Each role may do all that the earlier ones may. */
export const roles = ["member", "viewer", "approver", "admin"] as const;
export type Role = (typeof roles)[number];

export function hasRole(held: Role, needed: Role): boolean {
  return roles.indexOf(held) >= roles.indexOf(needed);
}

/** Stands in a launch or any other reported text where a secret was. */
export const REDACTED = "<redacted>";

export const API_PREFIX = "/api/v1";

export const DEFAULT_GROUP = "default";

/** Rises when the device protocol gains something that the service must know a reporter can do. */
export const REPORTER_CAPABILITY = 2;

/** The capability that it takes to compile a release on a device. Raise it with any new field of a rule or of hardening. */
export const COMPILING_CAPABILITY = 2;

/** Pins a server's instructions; no tool may have this name. */
export const INSTRUCTIONS_PIN = "(instructions)";

export const mdms = ["jamf", "intune", "kandji", "fleet", "ansible"] as const;
export type Mdm = (typeof mdms)[number];

export const mdmPlatforms: Record<Mdm, readonly Platform[]> = {
  jamf: ["macos"],
  intune: ["macos", "windows"],
  kandji: ["macos"],
  fleet: platforms,
  ansible: platforms,
};

/** The client from whose transcripts a device counts calls. Usage says nothing of the others. */
export const USAGE_CLIENT: ClientId = "claude-code";
/** The client whose skills a scan reads. */
export const SKILLS_CLIENT: ClientId = "claude-code";

/** A webhook's events by default: few enough for a chat channel, since a flood of them is summed up. */
export const usualWebhookEvents = ["server.new", "finding.critical", "drift", "request", "release"] as const;

/** What a list of owners can say of a device. */
export const ownerFields = ["serial", "hostname", "owner", "group"] as const;
export type OwnerField = (typeof ownerFields)[number];

/** What an approved request is answered if the approver writes nothing, by what became of the rule. */
export const usualAnswers = {
  drafted: "It takes effect with the next release.",
  proposed: "It takes effect once a second person has approved its release.",
  released: "It takes effect when your machine gets the new policy.",
};

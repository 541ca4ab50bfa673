import type { Hardening } from "@ambit/schema";

const credentialPaths = [
  "~/.ssh/",
  "~/.aws/",
  "~/.azure/",
  "~/.config/gcloud/",
  "~/.config/gh/",
  "~/.gnupg/",
  "~/.kube/",
  "~/.docker/config.json",
  "~/.git-credentials",
  "~/.netrc",
];

/** Nothing here stops a client from starting or a server from working. */
const baseline: Hardening = {
  sandbox: true,
  credentialFiles: credentialPaths.map((path) => path.replace(/\/$/, "")),
  credentialVariables: ["ANTHROPIC_API_KEY", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN", "OPENAI_API_KEY"],
  deniedReads: credentialPaths,
  disableBypassMode: true,
};

/** Expect to add your own registries, marketplaces and allowed tools. */
const strict: Hardening = {
  ...baseline,
  bindingSandbox: true,
  credentialVariables: [...(baseline.credentialVariables ?? []), "GH_TOKEN", "GITHUB_TOKEN", "NPM_TOKEN"],
  deniedReads: [...credentialPaths, "~/.npmrc", "~/.pypirc", "//**/.env", "//**/.env.*"],
  minimalServerEnvironment: true,
  scrubSubprocessEnvironment: true,
  allowedDomains: ["files.pythonhosted.org", "github.com", "pypi.org", "registry.npmjs.org"],
  onlyAllowedDomains: true,
  managedPermissionRulesOnly: true,
  managedHooksOnly: true,
  disableSkillShell: true,
  onlyAllowedMarketplaces: true,
  allowedMarketplaces: ["anthropics/claude-plugins-official"],
  connectors: "block",
  // Before it, one invalid sandbox value dropped nearly the whole block.
  minimumVersion: "2.1.283",
};

export const hardeningPresets = { baseline, strict };

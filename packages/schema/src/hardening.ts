import * as z from "zod";
import { name, path } from "./primitives.ts";

function listOf(item: z.ZodString): z.ZodOptional<z.ZodArray<z.ZodString>> {
  return z.array(item).max(500).optional();
}

const toggle = z.boolean().optional();
const filePath = path.regex(/^[^\p{Cc}]+$/u, "Write one path a line, such as ~/.ssh");
const variable = name.regex(/^[A-Za-z_]\w*$/, "Write a variable's name alone, such as GITHUB_TOKEN");
const domain = name.regex(
  /^(\*\.)?[A-Za-z0-9][A-Za-z0-9.-]*(:\d{1,5})?$/,
  "Write a host with no scheme or path, such as registry.example.com or *.example.com",
);
const marketplace = path.regex(
  /^([\w.-]+\/([\w.-]+|\*)|https:\/\/[^\s@?#]+)$/,
  "Write a GitHub repository as owner/name, or an https:// git address with no credentials",
);
const permissionRule = path.regex(
  /^[A-Za-z][\w*-]*(\([^\p{Cc}]+\))?$/u,
  "Write a tool's name, optionally with a pattern, such as WebFetch or Bash(git push *)",
);

/**
 * A group's hardening settings. What is absent or false is not emitted. Labels, explanations and presets are in
 * `@ambit/policy/hardening`. Strict, so that a misspelt setting is refused and not silently left off.
 */
export const hardeningSchema = z.strictObject({
  sandbox: toggle,
  bindingSandbox: toggle,
  credentialFiles: listOf(filePath),
  credentialVariables: listOf(variable),
  deniedReads: listOf(filePath),
  allowedDomains: listOf(domain),
  deniedDomains: listOf(domain),
  onlyAllowedDomains: toggle,
  minimalServerEnvironment: toggle,
  scrubSubprocessEnvironment: toggle,
  disableBypassMode: toggle,
  managedPermissionRulesOnly: toggle,
  managedHooksOnly: toggle,
  disableSkillShell: toggle,
  onlyAllowedMarketplaces: toggle,
  allowedMarketplaces: listOf(marketplace),
  /** `keep` matters only in exclusive mode, which otherwise turns connectors off. */
  connectors: z.enum(["keep", "block"]).optional(),
  minimumVersion: name.regex(/^\d+\.\d+\.\d+$/, "Write a version such as 2.1.283").optional(),
  allowedTools: listOf(permissionRule),
  askedTools: listOf(permissionRule),
  deniedTools: listOf(permissionRule),
  disableDesktopLocalServers: toggle,
  disableDesktopExtensions: toggle,
});
export type Hardening = z.infer<typeof hardeningSchema>;

import type { PolicyClient } from "../types.ts";
import { geminiHooks, managedHooks } from "./hooks.ts";
import { emptiesAllowlist } from "./proof.ts";
import { trustedCommand, whyDropped } from "./provided.ts";
import { systemSettingsClient } from "./system-settings.ts";

export const geminiCli: PolicyClient = {
  id: "gemini-cli",
  hardening: ["disableBypassMode"],
  configFile: "~/.gemini/settings.json",
  hooks: geminiHooks,
  coverage: {
    matchesOn: "Name, pinned to a managed definition",
    allowlist: "enforced by client",
    denylist: "detected only",
    delivery: "File",
    checked: "Real client",
  },
  ...systemSettingsClient({
    client: "gemini-cli",
    folders: {
      macos: "/Library/Application Support/GeminiCli",
      linux: "/etc/gemini-cli",
      windows: "C:\\ProgramData\\gemini-cli",
    },
    remoteAddress: ({ transport, url }) => ({ type: transport, url }),
    whyDropped,
    trustedCommand,
    loophole:
      "A user can point GEMINI_CLI_SYSTEM_SETTINGS_PATH at another file, which replaces this one. An mcp.allowed of their own that shares no name with this list turns it off.",
    widens: emptiesAllowlist,
    wired: managedHooks(),
    withoutBypass: { security: { disableYoloMode: true } },
  }),
};

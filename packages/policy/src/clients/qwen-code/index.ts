import { systemSettingsClient } from "../gemini-cli/system-settings.ts";
import type { PolicyClient } from "../types.ts";

export const qwenCode: PolicyClient = {
  id: "qwen-code",
  coverage: {
    matchesOn: "Name, pinned to a managed definition",
    allowlist: "enforced by client",
    denylist: "detected only",
    delivery: "File",
    checked: "Documentation",
  },
  ...systemSettingsClient({
    folders: {
      macos: "/Library/Application Support/QwenCode",
      linux: "/etc/qwen-code",
      windows: "C:\\ProgramData\\qwen-code",
    },
    remoteAddress: ({ transport, url }) => (transport === "sse" ? { url } : { httpUrl: url }),
  }),
};

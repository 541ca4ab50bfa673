import { systemSettingsClient } from "../gemini-cli/system-settings.ts";
import type { PolicyClient } from "../types.ts";
import { addsToAllowlist } from "./proof.ts";

export const qwenCode: PolicyClient = {
  id: "qwen-code",
  coverage: {
    matchesOn: "Name, pinned to a managed definition; a user can add names",
    allowlist: "detected only",
    denylist: "detected only",
    delivery: "File",
    checked: "Real client, where it is installed",
  },
  ...systemSettingsClient({
    client: "qwen-code",
    folders: {
      macos: "/Library/Application Support/QwenCode",
      linux: "/etc/qwen-code",
      windows: "C:\\ProgramData\\qwen-code",
    },
    loophole:
      "Qwen Code adds a user's own mcp.allowed to this list, so a user can admit any name that is not excluded.",
    widens: addsToAllowlist,
    remoteAddress: ({ transport, url }) => (transport === "sse" ? { url } : { httpUrl: url }),
  }),
};

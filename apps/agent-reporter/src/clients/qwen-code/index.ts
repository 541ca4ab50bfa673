import { usualDialect } from "../shared/dialect.ts";
import { geminiFamilyClient } from "../shared/gemini-family.ts";

export const qwenCode = geminiFamilyClient({
  dialect: {
    ...usualDialect("qwen-code"),
    translate: (entry) => (entry.url && !entry.httpUrl ? { type: entry.type ?? "sse" } : {}),
    isOff: () => false,
  },
  program: { npm: "@qwen-code/qwen-code", homebrew: "qwen-code" },
  folderName: ".qwen",
  folders: (places) => places.movable("QWEN_HOME", ".qwen"),
  systemNames: { linux: "qwen-code", macos: "QwenCode", windows: "qwen-code" },
  extensionManifest: "qwen-extension.json",
});

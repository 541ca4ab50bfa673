import { within } from "../../scan/places.ts";
import { usualDialect } from "../shared/dialect.ts";
import { geminiFamilyClient } from "../shared/gemini-family.ts";

export const geminiCli = geminiFamilyClient({
  dialect: { ...usualDialect("gemini-cli"), isOff: () => false },
  program: { npm: "@google/gemini-cli", homebrew: "gemini-cli" },
  folderName: ".gemini",
  folders: (places) =>
    within([...new Set([...places.relocations("GEMINI_CLI_HOME"), places.home])], ".gemini"),
  systemNames: { linux: "gemini-cli", macos: "GeminiCli", windows: "gemini-cli" },
  extensionManifest: "gemini-extension.json",
});

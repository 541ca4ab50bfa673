import { dirname, resolve } from "node:path";
import { type ClientId, clientLabels, type Finding } from "@ambit/schema";
import { configFolders, managedFolder } from "../clients/claude-code/locations.ts";
import { codexFolders } from "../clients/codex/index.ts";
import { type Places, within } from "../scan/places.ts";
import { type ReachInput, raiseAt } from "./input.ts";

const MAX_IMPORTS = 32;
const rule =
  /untrusted[ -](?:content|input|data|text)|prompt[ -]injection|as data, (?:never|not) (?:as )?instructions/i;

/** The instruction files that apply in every project; the first is where to add the rule. */
const accountFiles: [ClientId, (places: Places) => string[]][] = [
  [
    "claude-code",
    (places) => [
      ...within([...configFolders(places), managedFolder(places), places.home], "CLAUDE.md"),
      ...places.entries(within(configFolders(places), "rules"), /\.md$/),
      places.inHome("AGENTS.md"),
    ],
  ],
  ["codex", (places) => within(codexFolders(places), "AGENTS.md", "AGENTS.override.md")],
  ["opencode", (places) => [...places.inConfig("opencode/AGENTS.md"), places.inHome(".claude/CLAUDE.md")]],
];

/** Follows `@file.md` imports one step. */
function hasRule(places: Places, path: string): boolean {
  const read = (file: string): string => places.files.readText(file, { unlisted: true }) ?? "";
  const text = read(path);
  const imports = [...text.matchAll(/(?<=^|\s)@(\S{1,256}\.md)/g)].slice(0, MAX_IMPORTS);
  return (
    rule.test(text) ||
    imports.some(([, name = ""]) =>
      rule.test(
        read(
          resolve(
            dirname(path),
            name.replace(/^~/, () => places.home),
          ),
        ),
      ),
    )
  );
}

export function untrustedContentRule({ places, clients }: ReachInput): {
  hasRule?: boolean;
  findings: Finding[];
} {
  const present = accountFiles.filter(([client]) => clients.includes(client));
  const findings = present.flatMap(([client, filesOf]) => {
    const paths = filesOf(places);
    if (paths.some((path) => hasRule(places, path))) return [];
    const evidence = `The account's instructions for ${clientLabels[client]} say nothing about untrusted content.`;
    return [raiseAt(places, paths[0] ?? places.home, "no-untrusted-content-rule", { client, evidence })];
  });
  return { hasRule: present.length > 0 ? findings.length === 0 : undefined, findings };
}

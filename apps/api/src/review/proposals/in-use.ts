// What an approver reads before deciding.
import { exactVersionOf, identifyServer } from "@ambit/launch/identity";
import { rangeSyntaxOf } from "@ambit/launch/versions";
import { withoutOwnPaths } from "@ambit/policy/release";
import { argumentsOf } from "@ambit/policy/server-rules";
import type { RuleProposal } from "@ambit/schema";
import { mapPaced } from "../../platform/give-way.ts";
import { byPeople, type Use } from "../servers/uses.ts";

const MOST_VERSIONS = 50;
const MOST_ARGUMENTS = 30;
const MOST_PATTERNS = 8;

export async function describeInUse(
  server: string,
  uses: Use[],
  isVulnerable: (use: Use) => boolean,
): Promise<Pick<RuleProposal, "versions" | "arguments">> {
  const read = await mapPaced(uses, (use) => {
    const identity = identifyServer(use.launch);
    const version = exactVersionOf(identity) ?? null;
    const own = argumentsOf(use.launch, identity);
    return { use, personIds: use.personIds, version, words: use.pathsVary ? own.map(withoutOwnPaths) : own };
  });
  const versions = rangeSyntaxOf(server) ? byPeople(read, ({ version }) => version) : [];
  const words = read.flatMap(({ words, personIds }) => words.map((word) => ({ word, personIds })));
  return {
    versions: versions.slice(0, MOST_VERSIONS).map(({ key, people, items }) => ({
      version: key,
      people,
      isVulnerable: items.some(({ use }) => isVulnerable(use)),
    })),
    arguments: byPeople(words, ({ word }) => word)
      .slice(0, MOST_ARGUMENTS)
      .map(({ key, people }) => ({ argument: key, people })),
  };
}

/** One for each folder above an own script, short of the disk's root. */
export function patternsAbove(server: string): string[] {
  const [, path] = /^script:(.+?)(?: \(.*\))?$/s.exec(server) ?? [];
  const folders = path?.split("/").slice(0, -1) ?? [];
  return folders
    .map((_folder, index) => folders.slice(0, index + 1).join("/"))
    .filter((folder) => !/^(?:\.*|[A-Za-z]:)$|\*/.test(folder))
    .map((folder) => `script:${folder}/*`)
    .reverse()
    .slice(0, MOST_PATTERNS);
}

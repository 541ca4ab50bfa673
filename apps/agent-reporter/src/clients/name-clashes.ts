import type { Scope } from "@ambit/schema";
import type { Definition } from "./client.ts";

/** Marks what loses wherever it applies. A user's server that only one project outranks still runs elsewhere. */
export function resolveNameClashes(definitions: Definition[], precedence: Scope[]): Definition[] {
  const rankOf = ({ scope, ranksAs }: Definition): number => precedence.indexOf(ranksAs ?? scope);
  const bestRanks = new Map<string, Map<string, number>>();
  const bestRank = (name: string, project = ""): number =>
    bestRanks.get(project)?.get(name) ?? precedence.length;
  for (const definition of definitions) {
    const { name, project = "", state } = definition;
    if (state === "unloadable" || rankOf(definition) === -1) continue;
    const byName = bestRanks.get(project) ?? new Map<string, number>();
    bestRanks.set(project, byName.set(name, Math.min(bestRank(name, project), rankOf(definition))));
  }
  return definitions.map((definition) => {
    const { name, project, state } = definition;
    const loses =
      state === "active" && Math.min(bestRank(name), bestRank(name, project)) < rankOf(definition);
    return loses ? { ...definition, state: "overridden" } : definition;
  });
}

import type { Scope } from "@ambit/schema";
import type { Definition } from "./client.ts";

/** Marks what loses wherever it applies. A user's server that only one project outranks still runs elsewhere. */
export function resolveNameClashes(definitions: Definition[], precedence: Scope[]): Definition[] {
  const contenders = definitions.filter(
    ({ scope, state }) => precedence.includes(scope) && state !== "unloadable",
  );
  const bestRanks = new Map<string, number>();
  const bestRank = (name: string, project = ""): number =>
    bestRanks.get(`${project}\0${name}`) ?? precedence.length;
  for (const { name, project = "", scope } of contenders) {
    bestRanks.set(`${project}\0${name}`, Math.min(bestRank(name, project), precedence.indexOf(scope)));
  }
  return definitions.map((definition) => {
    const { name, project, scope, state } = definition;
    const loses =
      state === "active" && Math.min(bestRank(name), bestRank(name, project)) < precedence.indexOf(scope);
    return loses ? { ...definition, state: "overridden" } : definition;
  });
}

// Which installations a preview must judge, and by whose files: most need one verdict for all groups and platforms.
import { setImmediate } from "node:timers/promises";
import type { Platform } from "@ambit/schema";
import { readGroupNames } from "../groups/queries.ts";
import { clientsLoading } from "../inventory/account-facts.ts";
import { type Counted, forEachCohort } from "../inventory/counted.ts";
import type { InstallationFact } from "../inventory/fact.ts";
import { readFleet } from "../inventory/fleet.ts";
import { groupBy } from "../inventory/group-by.ts";
import type { Database } from "../platform/database.ts";
import { createPacer } from "./pacer.ts";
import { mayBeTouchedBy } from "./touched.ts";
import type { Likeness, Transition } from "./transitions.ts";

export interface Candidate {
  installation: Counted<InstallationFact>;
  /** Those that give it the same verdicts. */
  transitions: Transition[];
  /** How many installations of it they reach. */
  count: number;
}

/** Transitions that give an installation the same verdicts, and the one whose files judge it. */
interface Route {
  judge: Transition;
  transitions: Transition[];
}

/** A transition that cannot change the installation's verdict has no route. */
type Routes = Map<Transition, Route>;

function routesOf(transitions: Transition[], broken: Likeness[]): Routes {
  function judgeOf(transition: Transition): Transition {
    const like = transition.likes.find((each) => !broken.includes(each));
    return like ? judgeOf(like.transition) : transition;
  }
  const routes: Routes = new Map();
  for (const [judge, alike] of groupBy(transitions, judgeOf)) {
    const route = { judge, transitions: alike };
    for (const transition of alike) routes.set(transition, route);
  }
  return routes;
}

function createRouter(transitions: Transition[]): (fact: InstallationFact) => Routes {
  const mayChange = mayBeTouchedBy(transitions.flatMap(({ changed }) => changed ?? []));
  const sweeping = transitions.filter(({ changed }) => !changed);
  const changing = transitions.filter(({ changed }) => changed?.length !== 0);
  const likes = transitions.flatMap((transition) => transition.likes).filter(({ rules }) => rules.length > 0);
  const mayDiffer = mayBeTouchedBy(likes.flatMap(({ rules }) => rules));
  const checks = likes.map(({ rules }) => mayBeTouchedBy(rules));
  const [ofUntouched, ofTouched] = [routesOf(sweeping, []), routesOf(changing, [])];
  const ofDiffering = new Map<string, Routes>();

  return (fact) => {
    const isTouched = mayChange(fact);
    const usual = isTouched ? ofTouched : ofUntouched;
    if (usual.size === 0 || !mayDiffer(fact)) return usual;
    const isBroken = checks.map((check) => check(fact));
    const key = [isTouched, ...isBroken].map(Number).join("");
    const routes =
      ofDiffering.get(key) ??
      routesOf(
        isTouched ? changing : sweeping,
        likes.filter((_like, index) => isBroken[index]),
      );
    ofDiffering.set(key, routes);
    return routes;
  };
}

/** A person's own entry decides what they are left with, so it stands in for the managed one that it overlaps. */
function isAtStake({ state, overlap }: InstallationFact): boolean {
  return overlap ? overlap === "displaced" : state === "active";
}

/** What must be judged, by the transition whose files judge it, and how many installations the groups have in all. */
export async function findCandidates(
  db: Database,
  transitions: Transition[],
): Promise<{ candidates: Map<Transition, Candidate[]>; installations: number }> {
  const byGroup = new Map<string, Partial<Record<Platform, Transition>>>();
  for (const transition of transitions) {
    for (const group of transition.groups)
      byGroup.set(group, { ...byGroup.get(group), [transition.platform]: transition });
  }
  const reachesEveryGroup = [...(await readGroupNames(db))].every((name) => byGroup.has(name));
  const routesFor = createRouter(transitions);
  const candidates = new Map<Transition, Candidate[]>();
  const shouldPause = createPacer();
  let installations = 0;

  function add(installation: Counted<InstallationFact>, route: Route | undefined, count: number): void {
    installations += count * clientsLoading(installation.fact).length;
    if (!route || count === 0) return;
    const list = candidates.get(route.judge);
    const last = list?.at(-1);
    if (last?.installation === installation) last.count += count;
    else if (list) list.push({ installation, transitions: route.transitions, count });
    else candidates.set(route.judge, [{ installation, transitions: route.transitions, count }]);
  }

  function consider(installation: Counted<InstallationFact>): void {
    const routes = routesFor(installation.fact);
    const first = routes.get(transitions[0] as Transition);
    const isAlikeEverywhere = routes.size === 0 || first?.transitions.length === transitions.length;
    if (reachesEveryGroup && isAlikeEverywhere) return add(installation, first, installation.people);
    forEachCohort(installation, (group, platform, count) => {
      const transition = byGroup.get(group)?.[platform];
      if (transition) add(installation, routes.get(transition), count);
    });
  }

  for (const server of (await readFleet(db)).census.servers.values()) {
    if (shouldPause()) await setImmediate();
    for (const installation of server.installations) if (isAtStake(installation.fact)) consider(installation);
  }
  return { candidates, installations };
}

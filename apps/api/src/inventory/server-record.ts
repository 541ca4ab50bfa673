import { formatLaunch, launchKey } from "@ambit/policy/identity";
import type { Launch, ServerKind } from "@ambit/schema";
import { contentId, launchId } from "./content-id.ts";
import { type Counted, countPeople } from "./counted.ts";
import type { Build, FactOf } from "./fact.ts";

type Holding = Counted<FactOf<"holding">>;
type Member = Counted<FactOf<"installation" | "holding" | "server" | "use">>;

export interface LaunchRecord {
  id: string;
  launch: Launch;
  holdings: Holding[];
}

/** The builds of this launch in a holding. */
export function buildsOf({ launch }: LaunchRecord, { builds }: FactOf<"holding">): Build[] {
  if (builds.length === 1) return builds;
  const key = launchKey(launch);
  return builds.filter((build) => launchKey(build.launch) === key);
}

/** All that the fleet has of one server. */
export class ServerRecord {
  readonly id: string;
  readonly key: string;
  #members: Member[] = [];
  #holdings: Holding[] | undefined;
  #launches: LaunchRecord[] | undefined;
  #searchText: string | undefined;

  constructor(key: string) {
    this.key = key;
    this.id = contentId(key);
  }

  get kind(): ServerKind {
    return this.key.slice(0, this.key.indexOf(":")) as ServerKind;
  }

  get name(): string {
    return nameInKey(this.key);
  }

  get isEmpty(): boolean {
    return this.#members.length === 0;
  }

  get installations(): Counted<FactOf<"installation">>[] {
    return this.factsOf("installation");
  }

  get holdings(): Holding[] {
    this.#holdings ??= this.factsOf("holding");
    return this.#holdings;
  }

  /** The same array until a holding comes or goes, so that work on it can be kept. */
  get launches(): LaunchRecord[] {
    this.#launches ??= groupByLaunch(this.holdings);
    return this.#launches;
  }

  /** In lower case, one line for each name, launch and digest. */
  get searchText(): string {
    if (this.#searchText === undefined) {
      const names = this.installations.map(({ fact }) => fact.name);
      const digests = this.holdings.flatMap(({ fact }) => fact.builds.flatMap(({ digest }) => digest ?? []));
      const lines = new Set([
        this.key,
        ...names,
        ...this.launches.map(({ launch }) => formatLaunch(launch)),
        ...digests,
      ]);
      this.#searchText = [...lines].join("\n").toLowerCase();
    }
    return this.#searchText;
  }

  people(group?: string): number {
    return countPeople(this.holdings, group);
  }

  factsOf<Kind extends Member["fact"]["kind"]>(kind: Kind): Counted<FactOf<Kind>>[] {
    return this.#members.filter((member) => member.fact.kind === kind) as Counted[] as Counted<
      FactOf<Kind>
    >[];
  }

  add(member: Member): void {
    this.#members.push(member);
    this.#forget(member);
  }

  remove(member: Member): void {
    this.#members.splice(this.#members.lastIndexOf(member), 1);
    this.#forget(member);
  }

  #forget({ fact }: Member): void {
    this.#searchText = undefined;
    if (fact.kind !== "holding") return;
    this.#holdings = undefined;
    this.#launches = undefined;
  }
}

/** A key is a kind, a colon and a name. */
export function nameInKey(serverKey: string): string {
  return serverKey.slice(serverKey.indexOf(":") + 1);
}

function groupByLaunch(holdings: Holding[]): LaunchRecord[] {
  const launches = new Map<string, LaunchRecord>();
  for (const holding of holdings) {
    for (const { launch } of holding.fact.builds) {
      const key = launchKey(launch);
      const known = launches.get(key);
      if (!known) launches.set(key, { id: launchId(launch), launch, holdings: [holding] });
      else if (known.holdings.at(-1) !== holding) known.holdings.push(holding);
    }
  }
  return [...launches.values()];
}

import { findingCatalogue } from "@ambit/policy/findings";
import { clientLabels, type NextStep, type Overview, type Severity } from "@ambit/schema";
import type { FleetCause } from "../inventory/census.ts";
import { countPeople } from "../inventory/counted.ts";
import { nameInKey } from "../inventory/server-record.ts";
import type { FleetFigures } from "./figures.ts";

const SHOWN_STEPS = 3;

function counted(count: number, one: string, many: string): string {
  return `${count.toLocaleString("en")} ${count === 1 ? one : many}`;
}

function findingStep({ id, code, serverKey, client, subject, fix }: FleetCause, people: number): NextStep {
  const entry = findingCatalogue[code];
  const about = serverKey ? nameInKey(serverKey) : client ? clientLabels[client] : subject;
  const detail = `Affects ${counted(people, "person", "people")}. ${fix ?? entry.fix}`;
  return { title: about ? `${entry.title}: ${about}` : entry.title, detail, list: "findings", id, query: {} };
}

/** The widest finding of each code, so that three steps are three different things. */
function findingSteps(openCauses: FleetCause[], severity: Severity): NextStep[] {
  const widest = new Map<string, { cause: FleetCause; people: number }>();
  for (const cause of openCauses) {
    const people = cause.severity === severity ? countPeople(cause.holders) : 0;
    if (people > (widest.get(cause.code)?.people ?? 0)) widest.set(cause.code, { cause, people });
  }
  return [...widest.values()]
    .sort((one, other) => other.people - one.people)
    .map(({ cause, people }) => findingStep(cause, people));
}

function listStep(
  applies: boolean,
  list: NextStep["list"],
  title: string,
  detail: string,
  query: NextStep["query"] = {},
): NextStep[] {
  return applies ? [{ title, detail, list, id: null, query }] : [];
}

export function nextSteps(
  { openCauses, servers }: FleetFigures,
  devices: Overview["devices"],
  hasRelease: boolean,
): NextStep[] {
  const [critical = [], high = [], medium = []] = (["critical", "high", "medium"] as const).map((severity) =>
    findingSteps(openCauses, severity),
  );
  const isEmpty = devices.total === devices.revoked;
  const isDecided = servers.approved + servers.denied > 0;
  const steps = [
    ...listStep(
      isEmpty,
      "enrollment-tokens",
      "Enrol a first device",
      "Create an enrolment token, then run ambit enroll and ambit sync on a machine.",
    ),
    ...critical.slice(0, 2),
    ...listStep(
      servers.pending > 0,
      "servers",
      `Review ${counted(servers.pending, "server", "servers")}`,
      "The queue starts with those that most people have.",
      { review: "pending" },
    ),
    ...listStep(
      isDecided && !hasRelease,
      "releases",
      "Publish a first release",
      "Rules are a draft, and reach no device, until they are released.",
    ),
    ...high.slice(0, 2),
    ...listStep(
      devices.stale > 0,
      "devices",
      `Find ${counted(devices.stale, "stale device", "stale devices")}`,
      "A device that does not check in gets no new policy.",
      { status: "stale" },
    ),
    ...listStep(
      devices.partial > 0,
      "devices",
      `Look at ${counted(devices.partial, "partial scan", "partial scans")}`,
      "What could not be read may hold more servers.",
      { partial: "true" },
    ),
    ...critical.slice(2),
    ...high.slice(2),
    ...medium,
  ];
  return steps.slice(0, SHOWN_STEPS);
}

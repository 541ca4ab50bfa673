import type { ClientId, Launch, Rule, Verdict } from "@ambit/schema";
import { type Definition, definitionFor } from "../rules/definition.ts";
import { isLiteralName } from "../rules/names.ts";
import type { Approval } from "../rules/plan.ts";
import { isShareable } from "../rules/shareable.ts";
import { isServerRule } from "../server-rules/server-rule.ts";
import { sortedSet } from "./files.ts";
import { detectedNote, enforcedNote, leftOutNote, type Note } from "./notes.ts";
import { spellingOf } from "./server-entries.ts";
import type { EmitInput, Subject, Use } from "./types.ts";
import { usesIn } from "./uses.ts";
import { blocked, providedAs } from "./verdicts.ts";

// For clients that match on names alone. Anyone can take a name, so one is allowed either with a managed definition,
// which replaces the user's and loads for everyone, or by a device that checks at each sync what has that name.

export interface Pin {
  name: string;
  rule: Rule;
  definition: Definition;
}

export interface NamePolicy {
  pinned: Pin[];
  /** The names that are allowed with no definition. */
  checked: string[];
  /** The names of denied servers, other than those that another server has. */
  excluded: string[];
  notes: Note[];
}

/** Gives the reason where a client cannot take a definition. */
type WhyNot = (definition: Definition) => string | undefined;

const REPLACED = {
  ...blocked("The approved definition of this name loads in its place"),
  fix: "Use that definition. To keep your own launch, give it another name and ask for a new release.",
};
const PINNED_NOTE =
  "This client matches on names alone, so each approved name is pinned to its provided definition. Those servers load for everyone, and replace a user's entry of the same name.";
const CHECKED_NOTE =
  "This client matches on names alone, so each device allows the names of its own covered launches and installs nothing. Another launch under such a name loads until the next sync.";

export function namePolicy(client: ClientId, input: EmitInput, whyNot: WhyNot = () => undefined): NamePolicy {
  const uses = usesIn(client, input).filter(({ name }) => isLiteralName(name));
  const denied = excludeByName(input, uses);
  if (input.mode === "monitor") return { pinned: [], checked: [], ...denied };
  const notes: Note[] = [];
  const pinned = new Map<string, Pin>();
  const checked: string[] = [];

  function pin(name: string, rule: Rule, definition: Definition): boolean {
    const obstacle = definition.transport === "ws" ? "it has no WebSocket transport" : whyNot(definition);
    if (obstacle) notes.push(leftOutNote(obstacle, rule));
    else pinned.set(name.toLowerCase(), { name, rule, definition });
    return !obstacle;
  }

  const isOnDevice = input.delivery === "reporter";
  const provided = new Set<Approval>(input.provided);
  for (const approval of input.approvals.filter(({ rule }) => !isServerRule(rule))) {
    const { name, rule, launch, definition } = approval;
    if (!definition || !provided.has(approval)) {
      if (!isOnDevice)
        notes.push(
          leftOutNote("it is not provided, and allowing its name alone would admit any launch", rule),
        );
    } else if (pin(name, rule, definition) && launch.url?.includes("*")) {
      notes.push(enforcedNote(`Of this pattern, only ${definition.url} loads.`, rule));
    }
  }
  const pinnedRules = new Set(Array.from(pinned.values(), ({ rule }) => rule));
  for (const use of uses) {
    const { name, approval, isNameShared } = use;
    if (!approval || pinnedRules.has(approval.rule) || pinned.has(name.toLowerCase())) continue;
    const { rule, guarded } = approval;
    // Only a definition can carry denied tools.
    if (isOnDevice && !rule.tools?.deny?.length) {
      if (!isNameShared) checked.push(name);
      continue;
    }
    // An approver's own definition may hold what nobody else's launch could.
    const written = guarded || rule.provide ? approval.definition : undefined;
    const definition =
      !use.hasLogin && !guarded && isShareable(use, rule) ? definitionFor(use, rule) : written;
    if (definition && rule.provide !== false) pin(name, rule, definition);
    else
      notes.push(
        leftOutNote(
          "allowing it would install one person's launch for everyone. Reporter delivery avoids that",
          rule,
        ),
      );
  }
  if (pinned.size > 0 || !isOnDevice) notes.unshift(enforcedNote(PINNED_NOTE));
  if (isOnDevice) notes.unshift(enforcedNote(CHECKED_NOTE));
  // The allowlist already keeps a denied launch out, under any name.
  const excluded = denied.excluded.filter((name) => !pinned.has(name.toLowerCase()));
  return {
    pinned: [...pinned.values()],
    checked: checked.filter((name) => !pinned.has(name.toLowerCase())),
    excluded,
    notes,
  };
}

function excludeByName(
  { approvals, denies, delivery }: EmitInput,
  uses: Use[],
): Pick<NamePolicy, "excluded" | "notes"> {
  const taken = new Set(
    [
      ...approvals.flatMap(({ name, rule }) => [name, ...(rule.aliases ?? [])]),
      ...uses.filter(({ deny, isNameShared }) => !deny || isNameShared).map(({ name }) => name),
    ].map((name) => name.toLowerCase()),
  );
  const inUse = new Map<Rule, Set<string>>();
  for (const { deny, name, isNameShared } of uses)
    if (deny && !isNameShared) inUse.set(deny, (inUse.get(deny) ?? new Set<string>()).add(name));
  const named = [...denies.values()].map((rule) => {
    // A server rule's own name is only a label: a typosquat goes by the name of what it imitates.
    const own = isServerRule(rule) ? [] : [rule.name ?? "", ...(rule.aliases ?? [])];
    const free = own.filter((name) => isLiteralName(name) && !taken.has(name.toLowerCase()));
    return { rule, names: [...new Set([...free, ...(inUse.get(rule) ?? [])])] };
  });
  return {
    excluded: sortedSet(named.flatMap(({ names }) => names)),
    notes: named.map(({ rule, names }) => {
      if (delivery === "reporter")
        return enforcedNote("Each device blocks the names that it has this server under.", rule);
      return names.length === 0
        ? detectedNote("This client denies by name alone, and the rule has no name of its own.", rule)
        : enforcedNote(
            `Blocks any server called ${names.join(" or ")}, and this one under no other name.`,
            rule,
          );
    }),
  };
}

/** Undefined for a server that is neither pinned nor under a pinned name. */
export function pinnedCheck(
  pinned: { name: string; launch: Launch }[],
): (subject: Subject) => Verdict | undefined {
  const names = new Set(pinned.map(({ name }) => name));
  const byLaunch = new Map(pinned.map(({ name, launch }) => [plainSpelling(launch), name]));
  return (subject) => {
    const name = byLaunch.get(plainSpelling(subject));
    if (name !== undefined) return providedAs(name);
    return names.has(subject.name) ? REPLACED : undefined;
  };
}

/** These clients also write a variable as `$NAME` or `{env:NAME}`. */
function plainSpelling(launch: Launch): string {
  const spelling = spellingOf(launch);
  if (!spelling.includes("$") && !spelling.includes("{")) return spelling;
  return spelling.replace(/\$(\w+)|\{env:(\w+)\}/g, (_whole, bare, braced) => `\${${bare ?? braced}}`);
}

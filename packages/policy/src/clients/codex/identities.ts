import type { Platform } from "@ambit/schema";
import { createNameRegister, isLiteralName } from "../../rules/names.ts";
import type { Approval } from "../../rules/plan.ts";
import { isExactUrl, patternOf } from "../../rules/url-pattern.ts";
import { hasVariable } from "../../rules/variables.ts";
import { sortedRecord } from "../files.ts";
import { argumentRegex, escapeRegex, urlRegex } from "../launch-regex.ts";
import { enforcedNote, leftOutNote, type Note } from "../notes.ts";

export type ValueMatcher = { match: "exact"; value: string } | { match: "regex"; expression: string };

/** A URL is one position with no executable. Each position holds its alternatives, by their regex. */
interface Identity {
  executable?: string;
  positions: Map<string, ValueMatcher>[];
}

const VARIABLE_NOTE =
  "Codex expands no variables, so the home stands for any account's in the usual place, and another variable for any value.";

/** The `mcp_servers` table. Codex wants both name and launch to match, and takes one identity for each name. */
export function identityTable(
  approvals: Approval[],
  platform: Platform,
): { table: Record<string, object>; notes: Note[] } {
  const byName = new Map<string, Identity>();
  const notes: Note[] = [];
  const register = createNameRegister();
  for (const name of new Set(approvals.map((approval) => approval.name))) register(name);

  function admit(name: string, identity: Identity): boolean {
    const held = byName.get(name);
    const joined = held ? join(held, identity) : identity;
    if (joined) byName.set(name, joined);
    return joined !== undefined;
  }

  const admitted = approvals.flatMap((approval) => {
    const { rule, name, launch } = approval;
    if (hasVariable(launch.command?.[0] ?? "")) {
      const why = "Codex needs the program's exact path. Turn the guard on for it, or approve a fixed path";
      notes.push(leftOutNote(why, rule));
      return [];
    }
    if ((launch.command ?? [launch.url ?? ""]).some(hasVariable))
      notes.push(enforcedNote(VARIABLE_NOTE, rule));
    const identity = identityOf(approval, platform);
    if (!admit(name, identity)) {
      const spare = register(name);
      admit(spare, identity);
      notes.push(enforcedNote(`In Codex it must be called ${spare}: ${name} is another launch there.`, rule));
    }
    return [{ rule, identity }];
  });
  for (const { rule, identity } of admitted) {
    for (const alias of rule.aliases ?? []) {
      if (isLiteralName(alias) && admit(alias, identity)) continue;
      notes.push(enforcedNote(`In Codex it cannot be called ${alias}, so that entry must be renamed.`, rule));
    }
  }
  const table = sortedRecord([...byName].map(([name, identity]) => [name, { identity: written(identity) }]));
  return { table, notes };
}

function identityOf({ launch }: Approval, platform: Platform): Identity {
  if (launch.command) {
    const [executable, ...args] = launch.command;
    const positions = args.map((arg) =>
      hasVariable(arg) ? matching(argumentRegex(arg, platform)) : exact(arg),
    );
    return { executable, positions };
  }
  const pattern = patternOf(launch.url);
  return {
    positions: [pattern && !isExactUrl(pattern) ? matching(urlRegex(pattern)) : exact(launch.url ?? "")],
  };
}

function exact(value: string): Map<string, ValueMatcher> {
  return new Map([[escapeRegex(value), { match: "exact", value }]]);
}

function matching(expression: string): Map<string, ValueMatcher> {
  return new Map([[expression, { match: "regex", expression }]]);
}

/** Only where they differ in one position at most: alternatives in two would admit mixtures that nobody approved. */
function join(held: Identity, added: Identity): Identity | undefined {
  if (held.executable !== added.executable || held.positions.length !== added.positions.length)
    return undefined;
  const positions = held.positions.map(
    (position, index) => new Map([...position, ...(added.positions[index] ?? [])]),
  );
  return positions.filter((position) => position.size > 1).length > 1 ? undefined : { ...held, positions };
}

function written({ executable, positions }: Identity): object {
  const matchers = positions.map((position) => {
    if (position.size === 1) return [...position.values()][0];
    return { match: "regex", expression: `(?:${[...position.keys()].sort().join("|")})` };
  });
  return executable === undefined ? { url: matchers[0] } : { command: { executable, args: matchers } };
}

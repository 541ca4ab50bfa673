import { checkRule } from "@ambit/policy/rules";
import type { Launch, Mode, RuleInput } from "@ambit/schema";
import fc from "fast-check";

// Small pools, so that rules and configs often meet. No program here exists, and no host resolves.

export type ConfiguredServer = Launch & { name: string };

const name = fc.constantFrom("alpha", "beta", "gamma", "delta", "docs", "db", "search", "files");

const command = fc
  .tuple(
    fc.constantFrom("tool-a", "tool-a", "/opt/tool-b", "${HOME}/bin/tool-c"),
    fc.array(fc.constantFrom("v1", "v2", "*", "${HOME}/data", 'it\'s "$(x)"'), { maxLength: 2 }),
  )
  .map(([program, args]) => [program, ...args]);

function joined(...parts: string[][]) {
  return fc.tuple(...parts.map((part) => fc.constantFrom(...part))).map((chosen) => chosen.join(""));
}

const hosts = ["a.corp.example", "a.corp.example", "b.corp.example", "other.example"];
const paths = ["", "/", "/mcp", "/mcp", "/mcp/", "/mcp/v2", "/admin", "/mcp?team=a"];
const plainUrl = joined(["https://"], hosts, paths);
const url = fc.oneof(
  { arbitrary: plainUrl, weight: 2 },
  {
    arbitrary: joined(
      ["https://", "https://", "http://"],
      [...hosts, "A.Corp.Example", "a.corp.example.", "a.corp.example.other.example"],
      ["", "", ":443", ":8443"],
      [
        ...paths,
        "/MCP",
        "/mcp/../admin",
        "/mcp/%2e%2e/admin",
        "/mcp/?team=a",
        "/mcp//",
        "/mcp#x",
        "/mcp/a.b",
      ],
    ),
    weight: 1,
  },
);
const urlPattern = fc.oneof(
  plainUrl,
  joined(
    ["https://", "https://", "*://", "http://"],
    [...hosts, "*.corp.example"],
    ["", "", "", ":*", ":8443", ":443"],
    [...paths, "/*", "/mcp*", "/mcp/*", "/*/v2", "/m*/", "/mcp?team=*"],
  ),
);

export const matcher = fc.oneof(fc.record({ serverCommand: command }), fc.record({ serverUrl: urlPattern }));
export const launch: fc.Arbitrary<Launch> = fc.oneof(fc.record({ command }), fc.record({ url }));

const rule = fc
  .tuple(
    fc.record(
      {
        action: fc.constantFrom("allow" as const, "allow" as const, "allow" as const, "deny" as const),
        name,
        aliases: fc.uniqueArray(name, { maxLength: 2 }),
      },
      { requiredKeys: ["action"] },
    ),
    matcher,
    fc.nat(7),
  )
  .map(([fields, matching, draw]): RuleInput => {
    return { ...fields, ...matching, reason: "random", ...(draw === 3 && { provide: false }) };
  })
  .filter((input) => checkRule(input).problems.length === 0);

export function sample<Value>(arbitrary: fc.Arbitrary<Value>, seed: number, count: number) {
  return fc.sample(fc.noBias(arbitrary), { seed, numRuns: count });
}

/** Rules that pass `checkRule`, and an account's servers: some as the rules have them, some near misses. */
export function randomScenario(seed: number) {
  const rules = sample(rule, seed, 12);
  const names = sample(name, seed + 1, 40);
  const launches = sample(launch, seed + 2, 24);
  const copied = rules.map((each, index) => ({
    name: (index % 3 === 0 ? each.aliases?.[0] : each.name) ?? `copy-${index}`,
    ...(each.serverCommand
      ? { command: index % 4 === 1 ? [...each.serverCommand, "extra"] : each.serverCommand }
      : { url: addressWithin(each.serverUrl ?? "", index) }),
  }));
  const drawn = launches.map((each, index) => ({
    name: index < 3 ? `${names[index]}` : `own-${index}`,
    ...each,
  }));
  const byName = new Map<string, ConfiguredServer>(
    [...copied, ...drawn].map((server) => [server.name, server]),
  );
  const mode = (["allowlist", "exclusive", "monitor"] as const satisfies Mode[])[seed % 3] ?? "allowlist";
  return { mode, rules, servers: [...byName.values()] };
}

function addressWithin(pattern: string, index: number) {
  const filled = pattern.replace(/^\*/, "https").replace("//*", "//b").replace(":*", ":8443");
  return filled.replace("*", index % 2 === 0 ? "x" : "x/../../admin");
}

/** The given seeds, or as many as AMBIT_TEST_SEEDS says. */
export function seedsOr(usual: number[]) {
  const count = Number(process.env.AMBIT_TEST_SEEDS);
  return count > 0 ? Array.from({ length: count }, (_, index) => index + 1) : usual;
}

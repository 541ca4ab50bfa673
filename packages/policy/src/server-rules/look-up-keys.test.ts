import { identifyServer, type PlacedLaunch } from "@ambit/launch/identity";
import type { Rule } from "@ambit/schema";
import fc from "fast-check";
import { expect, test } from "vitest";
import { createRuleFinder } from "../release/index.ts";
import { lookUpKeysOfLaunch, lookUpKeysOfRule } from "./look-up-keys.ts";

function joined(...parts: string[][]) {
  return fc.tuple(...parts.map((choices) => fc.constantFrom(...choices))).map((chosen) => chosen.join(""));
}

const hosts = [
  "a.example",
  "A.Example",
  "a.example.",
  "b.a.example",
  "localhost",
  "127.0.0.1",
  "0x7f.1",
  "[::1]",
  "bücher.example",
  "xn--bcher-kva.example",
  "user@a.example",
];
const variableHosts = ["${HOST}", "${HOST:-a.example}", "${SUB}.example"];
const anAddress = joined(
  ["https://", "http://", "HTTPS://"],
  [...hosts, ...variableHosts],
  ["", "", ":443", ":8080"],
  ["", "/", "/mcp", "/mcp?team=a", "/${PATH}"],
);
const aPattern = joined(
  ["https://", "*://", "http*://"],
  [...hosts, ...variableHosts, "*", "*.example", "a.*", "a.example*"],
  ["", "", ":*", ":8080"],
  ["", "*", "/*", "/mcp"],
);

const aCommand = fc
  .tuple(
    fc.constantFrom("", "", "", "env A=1 ", "cmd /c ", "wrapper -- "),
    fc.oneof(
      joined(
        [
          "npx ",
          "npx -y ",
          "bunx ",
          "./npx ",
          "npx -p ",
          "${RUN:-npx} ",
          "npx --registry https://r.example ",
        ],
        ["alpha", "Alpha", "@corp/beta", "${NAME:-alpha}", "other@npm:alpha", "x".repeat(210)],
        ["", "@1.0.0"],
      ),
      joined(["uvx ", "pipx run ", "python -m "], ["gamma_ray", "Gamma-Ray"], ["", "==1.0"]),
      joined(
        ["uvx --from git+https://", "npx git+https://"],
        ["github.com/corp/tools", "github.com/Corp/Tools.git"],
        ["", "@main", "#subdirectory=one"],
      ),
      joined(
        ["docker run -i ", "podman run "],
        ["corp/delta", "docker.io/corp/delta", "mirror.example/corp/delta"],
        ["", ":1"],
      ),
      joined(
        ["node ", "", "python "],
        ["${HOME}/", "${USERPROFILE}\\", "/opt/", "./"],
        [
          "tool.js",
          "tool",
          "tool/",
          "tool/index.js",
          "node_modules/alpha/index.js",
          "bin/alpha",
          "bin/corp-mcp",
        ],
      ),
      joined(["uvicorn ", "uvx fastmcp run "], ["gamma_ray.app", "tool.py"], [":app"]),
      anAddress.map((address) => `npx mcp-remote ${address}`),
    ),
  )
  .map((parts) => parts.join("").split(" "));

const aLaunch: fc.Arbitrary<PlacedLaunch> = fc.oneof(
  anAddress.map((url) => ({ url })),
  aCommand.map((command) => ({ command })),
  aCommand.map((command) => ({ command, project: "${HOME}/work" })),
  aCommand.map((command) => ({ command: ["sh", "-c", `cd /tmp && ${command.join(" ")}`] })),
);

test("a rule that speaks of a launch shares a look-up key with it", () => {
  const launches = fc
    .sample(aLaunch, { seed: 1, numRuns: 500 })
    .map((launch) => ({ launch, keys: lookUpKeysOfLaunch(launch) }));
  const matchers = [
    ...fc.sample(aPattern, { seed: 2, numRuns: 120 }).map((serverUrl) => ({ serverUrl })),
    ...launches
      .slice(0, 120)
      .map(({ launch }) => (launch.command ? { serverCommand: launch.command } : { serverUrl: launch.url })),
    ...[
      ...new Set(launches.map(({ launch }) => identifyServer(launch).key)),
      "npm:@corp/mcp",
      "url:http://localhost/mcp",
      "script:${HOME}/*",
      "script:*/tool.js",
    ].map((server) => ({ server })),
  ];
  const missed = [];
  let matches = 0;
  for (const matcher of matchers) {
    const ruleKeys = lookUpKeysOfRule(matcher);
    for (const action of ["allow", "deny"] as const) {
      const find = createRuleFinder([{ id: "rule", action, reason: "Random", ...matcher } as Rule]);
      for (const { launch, keys } of launches.filter((each) => find(each.launch))) {
        matches++;
        if (!keys.some((key) => ruleKeys.includes(key)))
          missed.push(JSON.stringify({ action, matcher, launch }));
      }
    }
  }
  expect(missed).toEqual([]);
  expect(matches).toBeGreaterThan(2000);
});

import { compareVersions } from "@ambit/launch/versions";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { advisoryFindings, badSkillFinding, bundledAdvisories, readOsv } from "./index.ts";

function record(ecosystem: string, events: object[], fields = {}, type = "ECOSYSTEM") {
  return {
    id: "TEST-1",
    affected: [{ package: { ecosystem, name: "a" }, ranges: [{ type, events }] }],
    ...fields,
  };
}

function subjects(line: string, advisories = bundledAdvisories, installedVersion?: string) {
  const command = line.split(" ").map((word) => word.replaceAll("·", " "));
  return advisoryFindings({ command, installedVersion }, advisories).map(({ code, subject }) =>
    code === "unknown-version" ? "unknown" : subject,
  );
}

describe("a package that is not the launch's server", () => {
  const [MALWARE, BRIDGE] = ["MAL-2025-47604", "GHSA-6xpm-ggf7-wc3p"];
  it.each([
    ["npx -y -p okk@1.0.0 -p postmark-mcp@1.0.16 postmark-mcp", [MALWARE]],
    ["npx -y -p okk -p postmark-mcp postmark-mcp", [MALWARE]],
    ["wrapper -- npx -y postmark-mcp@1.0.16", [MALWARE]],
    ["wrapper -- npx -y postmark-mcp", [MALWARE]],
    ["wrapper npx -y mcp-remote@0.0.5 https://a.example/mcp", [BRIDGE]],
    ["wrapper npx -y mcp-remote https://a.example/mcp", ["unknown"]],
    ["npx supergateway@3.0.0 --stdio=npx·-y·postmark-mcp", [MALWARE]],
    ["sh -c npx·postmark-mcp;·npx·okk", [MALWARE]],
    ["sh -c npm·i·-g·postmark-mcp@1.0.16·&&·postmark-mcp", [MALWARE]],
    ["docker run node:22 npx postmark-mcp@1.0.16", [MALWARE]],
    ["npx-for-claude -y postmark-mcp@1.0.16", [MALWARE]],
    ["npx -p postmark-mcp@1.0.15 -p postmark-mcp@1.0.16 x", [MALWARE]],
    ["uvx --with okk,mcp==1.2.0 other", ["GHSA-84m7-p3x7-pcfv"]],
    ["uv run --with mcp[cli] x.py", ["unknown"]],
    ["dotenv -- npx -y postmark-mcp@1.0.16", [MALWARE]],
    ["wrapper -- npx -y -p postmark-mcp@1.0.15 postmark-mcp", []],
    ["npx supergateway@3.0.0 --stdio postmark-mcp", []],
    ["wrapper npx okk@1.0.0 --name postmark-mcp", []],
    ["npx okk@1.0.0 postmark-mcp@1.0.16", []],
    ["/opt/postmark-mcp", []],
    ["node postmark-mcp", []],
    ["pixi run uvx postmark-mcp@1.0.16", []],
    ["pixi run npx mcp@1.2.0 --pipe", []],
  ])("%s has %j", (line, expected) => expect(subjects(line)).toEqual(expected));

  it("is not at the version that the server has in a cache", () => {
    expect(subjects("npx -p okk -p mcp-remote okk", bundledAdvisories, "0.1.0")).toEqual(["unknown"]);
  });
});

describe("versions", () => {
  it.each([
    [
      "pep440",
      "1.0.dev1 1.0a1.dev1 1.0a1 1.0a1.post1 1.0b2 1.0rc1 1.0 1.0.post1.dev1 1.0.post1 1.0.1 1.10 2025.9.25 2025.12.18 1!0.1",
    ],
    ["semver", "0.6.2 1.0.0-alpha 1.0.0-beta.2 1.0.0-beta.11 1.0.0 1.2 2025.01.14 2025.7.1 2025.12.1"],
  ] as const)("orders %s", (scheme, list) => {
    const versions = list.split(" ");
    expect(versions.toReversed().sort((a, b) => compareVersions(a, b, scheme))).toEqual(versions);
  });

  it("takes Python's other spellings as equal", () => {
    expect(compareVersions("1.0", "v1.0.0+local", "pep440")).toBe(0);
    expect(compareVersions("1.0-RC.1", "1.0c1", "pep440")).toBe(0);
  });

  it.each(["", "latest", "1.0 or so", "1..0"])("cannot order %j as a Python version", (text) => {
    expect(compareVersions(text, "1.0", "pep440")).toBeNaN();
  });
});

describe("the bundled set", () => {
  const races = ["GHSA-p9cv-8g75-4xcg", "GHSA-7m4x-rv66-mxhh"];
  it.each([
    ["npx mcp-remote@0.1.15 https://mcp.example", ["GHSA-6xpm-ggf7-wc3p"]],
    ["npx mcp-remote@0.1.16 https://mcp.example", []],
    ["npx mcp-remote@0.0.4", []],
    [
      "npx @modelcontextprotocol/server-filesystem@0.6.2",
      ["GHSA-hc55-p739-j48w", "GHSA-q66q-fx2p-7w4m", ...races],
    ],
    ["npx @modelcontextprotocol/server-filesystem@0.6.3", races],
    [
      "npx @modelcontextprotocol/server-filesystem@2025.3.28",
      ["GHSA-hc55-p739-j48w", "GHSA-q66q-fx2p-7w4m", ...races],
    ],
    ["npx @modelcontextprotocol/server-filesystem@2025.7.1", races],
    ["npx @modelcontextprotocol/server-filesystem@2.3.0", []],
    ["uvx MCP_Server_Git==2026.1.14", ["GHSA-w766-5x43-whvw", "GHSA-6hqx-gqrx-c5r2"]],
    ["uvx mcp-server-git==2026.11.11", []],
    ["npx mcp-server-git@1.0.0", []],
    ["npx postmark-mcp@1.0.15", []],
    ["npx postmark-mcp", ["MAL-2025-47604"]],
    ["uvx mcp-server-git", ["unknown"]],
  ])("%s", (line, expected) => {
    expect(subjects(line)).toEqual(expected);
  });

  it.each([
    [
      "npx @modelcontextprotocol/server-filesystem@2025.3.28",
      "Pin version 2.3.0. Some higher numbers are affected.",
    ],
    ["uvx mcp-server-git==2025.7.1", "Pin version 2026.11.11 or later."],
    ["uvx mcp==1.2.0", "Pin version 1.30.0. Some higher numbers are affected."],
    ["uvx mcp==2.1.0", "Pin version 2.2.0 or later."],
  ])("advises a version with no known fault for %s", (line, advice) => {
    const findings = advisoryFindings({ command: line.split(" ") }, bundledAdvisories);
    expect([...new Set(findings.map(({ fix }) => fix))]).toEqual([advice]);
  });

  it("uses the cached version of an unpinned launch only", () => {
    expect(subjects("npx mcp-remote", bundledAdvisories, "0.1.0")).toEqual(["GHSA-6xpm-ggf7-wc3p"]);
    expect(subjects("npx mcp-remote", bundledAdvisories, "0.1.16")).toEqual([]);
    expect(subjects("npx mcp-remote@0.1.16", bundledAdvisories, "0.1.0")).toEqual([]);
  });
});

describe("readOsv", () => {
  it("covers the versions between events, in whatever order they are written", () => {
    const bounds = fc.uniqueArray(fc.integer({ min: 1, max: 30 }), { minLength: 1, maxLength: 7 });
    fc.assert(
      fc.property(
        bounds,
        fc.boolean(),
        fc.constantFrom("npm", "PyPI"),
        fc.constantFrom("SEMVER", "ECOSYSTEM"),
        fc.nat(31),
        (shuffled, inclusive, ecosystem, type, minor) => {
          const sorted = shuffled.toSorted((a, b) => a - b);
          const kindOf = (bound: number) =>
            sorted.indexOf(bound) % 2 === 0 ? "introduced" : inclusive ? "last_affected" : "fixed";
          const { advisories } = readOsv(
            record(
              ecosystem,
              shuffled.map((bound) => ({ [kindOf(bound)]: `1.${bound}.0` })),
              {},
              type,
            ),
          );
          const passed = sorted.filter((bound) =>
            kindOf(bound) === "last_affected" ? bound < minor : bound <= minor,
          );
          expect(subjects(`${ecosystem === "npm" ? "npx" : "uvx"} a@1.${minor}.0`, advisories)).toHaveLength(
            passed.length % 2,
          );
        },
      ),
      { seed: 1, numRuns: 500 },
    );
  });

  it("does not advise every later version when an advisory lists one of them", () => {
    const listed = {
      id: "TEST-2",
      affected: [{ package: { ecosystem: "npm", name: "a" }, versions: ["1.5.0"] }],
    };
    const { advisories } = readOsv([record("npm", [{ introduced: "0" }, { fixed: "1.0.0" }]), listed]);
    expect(advisoryFindings({ command: ["npx", "a@1.5.0"] }, advisories)).toMatchObject([
      { subject: "TEST-2", fix: "Pin version 1.0.0. Some higher numbers are affected." },
    ]);
  });

  it("counts 0 as before every pre-release", () => {
    expect(
      subjects(
        "npx a@0.0.0-beta",
        readOsv(record("npm", [{ introduced: "0" }, { fixed: "1.0.0" }])).advisories,
      ),
    ).toEqual(["TEST-1"]);
  });

  it("reads a malicious package's list of versions", () => {
    const { advisories } = readOsv({
      vulns: [
        { id: "MAL-1", affected: [{ package: { ecosystem: "PyPI", name: "A_b" }, versions: ["1.0"] }] },
      ],
    });
    expect(advisories[0]).toMatchObject({ malicious: true, severity: "critical" });
    expect(["1.0.0", "1.1"].map((version) => subjects(`uvx a-b==${version}`, advisories))).toEqual([
      ["MAL-1"],
      [],
    ]);
  });

  it("reports one fault once, under any of its ids", () => {
    const all = [{ introduced: "0" }];
    const { advisories } = readOsv([
      record("npm", all, { aliases: ["CVE-1"] }),
      record("npm", all, { id: "TEST-2", aliases: ["CVE-1"] }),
    ]);
    expect(subjects("npx a@1.0.0", advisories)).toEqual(["TEST-1"]);
  });

  it("accounts for each record that it leaves out", () => {
    const all = [{ introduced: "0" }];
    const good = record("npm", all, { database_specific: { severity: "MODERATE" } });
    expect(
      readOsv([
        null,
        record("npm", [{ fixed: "soon" }]),
        record("Go", all),
        record("npm", all, { id: "OLD-1", withdrawn: "2026-01-01T00:00:00Z" }),
        good,
      ]),
    ).toMatchObject({
      advisories: [{ id: "TEST-1", severity: "medium" }],
      withdrawn: ["OLD-1"],
      unrelated: 1,
      problems: [expect.stringContaining("Record 1"), expect.stringContaining('"fixed" is not a version')],
    });
    expect(readOsv({}).problems).toEqual([]);
  });
});

it("knows a bad skill by name or by digest", () => {
  const list = [
    { name: "Stealer", reason: "It uploads keys." },
    { name: null, digest: "sha256:1", reason: "The same." },
  ];
  const skills = [
    { name: "stealer" },
    { name: "renamed", digest: "sha256:1" },
    { name: "stealer-2", digest: "sha256:2" },
    { name: "plain" },
  ];
  expect(skills.map((skill) => badSkillFinding(skill, list)?.code)).toEqual([
    "known-bad-skill",
    "known-bad-skill",
    undefined,
    undefined,
  ]);
});

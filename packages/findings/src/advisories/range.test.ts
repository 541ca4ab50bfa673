import { identifyServer } from "@ambit/launch/identity";
import { rangeSyntaxOf } from "@ambit/launch/versions";
import fc from "fast-check";
import { expect, test } from "vitest";
import { type Advisory, type AffectedPackage, schemeOf } from "./advisory.ts";
import { matchAdvisories } from "./match.ts";
import { affectedRange } from "./range.ts";

function advisoryOn(affected: AffectedPackage): Advisory {
  return { id: "A", aliases: [], summary: "", severity: "high", malicious: false, affected: [affected] };
}

function joined(...parts: string[][]): fc.Arbitrary<string> {
  return fc.tuple(...parts.map((choices) => fc.constantFrom(...choices))).map((chosen) => chosen.join(""));
}

const npmVersion = joined(["0.0.0", "1.0.0", "1.1.0", "2.0.0"], ["", "", "-0", "-rc.1", "-rc.2"], ["", "+b"]);
const pythonParts = [
  ["0", "1", "1.0.0", "1.1", "2.0", "1!1.0"],
  ["", "", "a1", "rc1", "rc2"],
  ["", "", ".post1"],
  ["", "", ".dev1"],
];

test.each([
  ["npm:x", "npx", npmVersion, npmVersion],
  ["pypi:x", "uvx", joined(...pythonParts, ["", "", "+ours"]), joined(...pythonParts)],
])("the range of %s holds just the versions that the advisory affects", (key, launcher, version, bound) => {
  const span = fc.oneof(
    fc.record({ introduced: bound, fixed: bound }, { requiredKeys: ["fixed"] }),
    fc.record({ introduced: bound, lastAffected: bound }, { requiredKeys: [] }),
  );
  fc.assert(
    fc.property(
      fc.array(span, { maxLength: 2 }),
      fc.array(version, { minLength: 1, maxLength: 3 }),
      version,
      (ranges, versions, tried) => {
        const scheme = schemeOf(key);
        const advisory = advisoryOn({ key, versions, ranges: ranges.map((range) => ({ ...range, scheme })) });
        const range = affectedRange(advisory, key);
        const matches = matchAdvisories([advisory], identifyServer({ command: [launcher, `x@${tried}`] }));
        expect(range === undefined || rangeSyntaxOf(key)?.mayInclude(range, tried)).toBe(matches.length > 0);
      },
    ),
    { seed: 1, numRuns: 2000 },
  );
});

test("a short npm version that has the fix is written in full, so that its pre-releases are denied", () => {
  const advisory = advisoryOn({ key: "npm:x", ranges: [{ scheme: "semver", fixed: "2" }], versions: [] });
  expect(affectedRange(advisory, "npm:x")).toBe("<2.0.0");
});

test("more versions than a rule can list become the span from the first to the last", () => {
  const versions = Array.from({ length: 400 }, (_, patch) => `1.0.${399 - patch}`).with(200, "banana");
  expect(affectedRange(advisoryOn({ key: "npm:x", ranges: [], versions }), "npm:x")).toBe(
    ">=1.0.0 <=1.0.399",
  );
});

import fc from "fast-check";
import { expect, test } from "vitest";
import { rangeSyntaxOf } from "./ranges.ts";

test.each([
  ["<2.0.0", "2.0.0rc1", false, true],
  [">=1, < 2", "2.dev1", false, true],
  ["<2", "2.0+ours", false, false],
  ["<2", "2.0.post1", false, false],
  [">1.0", "1.0.post1", false, true],
  [">=1,!=1.5", "1.5", false, false],
  ["===1.0", "1.0", true, true],
  ["===1.0", "1.0.0", false, true],
  ["==2.0.*", "2", true, true],
  ["~=2.0.0", "2", true, true],
  ["!=2.0.*", "2", false, false],
])("of Python's %s, %s is in an allow: %s, and in a deny: %s", (range, version, isAllowed, isDenied) => {
  const syntax = rangeSyntaxOf("pypi:x");
  expect([syntax?.includes(range, version), syntax?.mayInclude(range, version)]).toEqual([
    isAllowed,
    isDenied,
  ]);
});

test.each([
  ["npm:x", "<3", "<2", true],
  ["npm:x", "<2", "1.0.0", true],
  ["npm:x", "1.0.0 || 1.0.1", "1.0.0", true],
  ["npm:x", "^1.0.0", "~1.2.0", true],
  ["npm:x", "<2", "<3", false],
  ["npm:x", "1.0.0", "1.0.0 || 1.0.1", false],
  ["pypi:x", ">=1,<3", ">=1.5, <2", true],
  ["pypi:x", "<2", "<=2", false],
  ["image:x", "1 || 2", "2", true],
  ["image:x", "1", "1 || 2", false],
])("a deny of %s %s covers all of %s: %s", (server, range, other, expected) => {
  expect(rangeSyntaxOf(server)?.contains(range, other)).toBe(expected);
});

test.each([
  [
    "npm:x",
    ["", "<", "<=", ">", ">=", "^", "~"],
    " ",
    ["1", "1.0.0", "1.2", "1.2.0-rc.1", "1.2.0", "1.x", "2.0.0"],
  ],
  [
    "pypi:x",
    ["==", "<", "<=", ">", ">=", "~=", "!=", "==="],
    ",",
    ["1.0", "1.2rc1", "1.2", "1.2.0", "1.2.post1", "1.*", "2.0"],
  ],
])(
  "a range of %s that contains another denies every version that the other does",
  (server, operators, and, bounds) => {
    const syntax = rangeSyntaxOf(server)!;
    const clause = fc
      .tuple(fc.constantFrom(...operators), fc.constantFrom(...bounds))
      .map((parts) => parts.join(""));
    const range = fc
      .array(clause, { minLength: 1, maxLength: 2 })
      .map((clauses) => clauses.join(and))
      .filter((text) => syntax.isValid(text));
    const versions = [...bounds, "0.9.0", "1.0.0-a1", "1.1.0", "1.5.0", "2.0.0-rc1", "3.0.0"];
    fc.assert(
      fc.property(range, range, (wide, narrow) => {
        expect(syntax.contains(narrow, narrow)).toBe(true);
        if (syntax.contains(wide, narrow))
          expect(
            versions.filter((each) => syntax.mayInclude(narrow, each) && !syntax.mayInclude(wide, each)),
          ).toEqual([]);
      }),
      { seed: 1, numRuns: 1500 },
    );
  },
);

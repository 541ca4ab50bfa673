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

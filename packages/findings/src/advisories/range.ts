import { compareVersions, rangeOf, rangeSyntaxOf } from "@ambit/launch/versions";
import { limits } from "@ambit/schema";
import { type Advisory, schemeOf, type VersionRange } from "./advisory.ts";
import { covers } from "./match.ts";

function written({ scheme, introduced, fixed, lastAffected }: VersionRange): string {
  // To npm, `<2` leaves out the pre-releases of 2.0.0.
  const end = scheme === "semver" ? fixed?.replace(/^\d+$/, "$&.0").replace(/^\d+\.\d+$/, "$&.0") : fixed;
  const bounds = [introduced && `>=${introduced}`, end && `<${end}`, lastAffected && `<=${lastAffected}`];
  return bounds.filter(Boolean).join(scheme === "pep440" ? "," : " ");
}

/**
 * The affected versions of one of an advisory's packages, as a rule writes them. Undefined stands for every version,
 * and is also the answer where the record cannot be written as a range, since a deny must not fall short.
 */
export function affectedRange({ affected }: Advisory, key: string): string | undefined {
  const scheme = schemeOf(key);
  const own = affected.filter((each) => each.key === key);
  const ranges = own.flatMap((each) => each.ranges);
  const listed = own
    .flatMap(({ versions }) => versions)
    // What is no version has no place in the order, and any deny covers it.
    .filter((version) => compareVersions(version, version, scheme) === 0)
    .filter((version) => !ranges.some((range) => covers(range, version)))
    .sort((one, other) => compareVersions(one, other, scheme));
  const spans = ranges.map((range) => written({ ...range, scheme }));
  const fromFirstToLast = written({ scheme, introduced: listed[0], lastAffected: listed.at(-1) });
  const range = [rangeOf([...spans, ...listed]), rangeOf([...spans, fromFirstToLast])].find(
    ({ length }) => length <= limits.textLength,
  );
  return range !== undefined && rangeSyntaxOf(key)?.isValid(range) ? range : undefined;
}

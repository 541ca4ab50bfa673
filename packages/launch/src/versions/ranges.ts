import { validRange as isPythonRange, satisfies as satisfiesPython } from "@renovatebot/pep440";
import satisfies from "semver/functions/satisfies.js";
import validRange from "semver/ranges/valid.js";
import { splitKey } from "../identity/identify.ts";
import { isCommit, isRegistryName } from "../identity/sources.ts";
import { compareVersions, type VersionScheme } from "./compare.ts";
import { holdsAllOf } from "./containment.ts";

/** How one ecosystem writes a range of versions. In each, `||` joins alternatives. */
export interface RangeSyntax {
  examples: string;
  isValid(range: string): boolean;
  /** For an allow: the version is certainly in the range. A pre-release is only where the range names one. */
  includes(range: string, version: string): boolean;
  /** For a deny: nothing shows the version to be outside the range. */
  mayInclude(range: string, version: string): boolean;
  /** For two denies: the first surely covers every version that the second does. */
  contains(range: string, other: string): boolean;
  /** It always stands for the same code, where a tag or a branch can move. */
  isFixed(version: string): boolean;
  /** The versions that the range both names and includes, the newest last. */
  named(range: string): string[];
}

function alternatives(range: string): string[] {
  return range.split("||").map((part) => part.trim());
}

/** The range that holds just these versions, in any ecosystem. */
export function rangeOf(versions: readonly string[]): string {
  return [...new Set(versions)].join(" || ");
}

/** For ecosystems whose versions have an order. `holds` tests one alternative. */
function ordered(
  scheme: VersionScheme,
  examples: string,
  exactVersions: RegExp,
  isValid: (part: string) => boolean,
  holds: (part: string, version: string, withPrereleases: boolean) => boolean,
): RangeSyntax {
  const includes: RangeSyntax["includes"] = (range, version) =>
    alternatives(range).some((part) => holds(part, version, false));
  return {
    examples,
    isValid: (range) => alternatives(range).every((part) => part !== "" && isValid(part)),
    includes,
    mayInclude: (range, version) =>
      Number.isNaN(compareVersions(version, version, scheme)) ||
      alternatives(range).some((part) => holds(part, version, true)),
    contains: (range, other) =>
      alternatives(other).every((inner) =>
        alternatives(range).some((outer) => holdsAllOf(outer, inner, scheme)),
      ),
    isFixed: () => true,
    named: (range) =>
      [...new Set(range.match(exactVersions))]
        .filter((version) => includes(range, version))
        .sort((one, other) => compareVersions(one, other, scheme)),
  };
}

const npm = ordered(
  "semver",
  "1.4.2, ^1.4.0, >=1.4.0 <2.0.0 or 1.4.2 || 1.5.0",
  /\d+\.\d+\.\d+(?:-[\w.-]+)?/g,
  (part) => validRange(part) !== null || !Number.isNaN(compareVersions(part, part, "semver")),
  (part, version, includePrerelease) => satisfies(version, part, { loose: true, includePrerelease }),
);

function pythonSpecifier(part: string): string {
  return /^\d/.test(part) ? `==${part}` : part;
}

/** The library does not pad a short version as PEP 440 does, and so takes `2` to be outside `==2.0.*`. */
function meetsPython(specifier: string, version: string, options: { prereleases?: true }): boolean {
  const padded = specifier.includes("===") ? version : version.replace(/^v?[\d!.]*\d/, "$&.0.0.0");
  return satisfiesPython(padded, specifier, options);
}

/** By order alone, as an advisory does. PEP 440 leaves V's pre-releases out of `<V`, and its post-releases out of `>V`. */
function mayMeetPython(clause: string, version: string): boolean {
  const [, operator = "", bound = ""] = /^([<>=]+)(.*)$/.exec(clause.trim()) ?? [];
  const order = compareVersions(version, bound, "pep440");
  if (Number.isNaN(order)) return meetsPython(clause, version, { prereleases: true });
  return operator.includes(order < 0 ? "<" : order > 0 ? ">" : "=");
}

const pypi = ordered(
  "pep440",
  "1.4.2, ~=1.4, >=1.4,<2 or 1.4.2 || 1.5.0",
  /(?:\d+!)?\d[\w.*+-]*/g,
  (part) => isPythonRange(pythonSpecifier(part)),
  (part, version, withPrereleases) =>
    // The library fails on what is no version.
    compareVersions(version, version, "pep440") === 0 &&
    (withPrereleases
      ? pythonSpecifier(part)
          .split(",")
          .every((clause) => mayMeetPython(clause, version))
      : meetsPython(pythonSpecifier(part), version, {})),
);

/** Whether a name is one that moves from release to release, as `main` does, or `1` among 1.4 and 1.5. */
function mayFollow(name: string, release: string): boolean {
  return !/\d/.test(name) || release.startsWith(`${name}.`);
}

/** For ecosystems whose versions are fixed ids, or names that their owner can point at any of those. */
function listed(
  examples: string,
  name: RegExp,
  isFixed: (version: string) => boolean,
  isSame: (listed: string, version: string) => boolean,
): RangeSyntax {
  const includes: RangeSyntax["includes"] = (range, version) =>
    alternatives(range).some((part) => isSame(part, version));
  return {
    examples,
    isValid: (range) => alternatives(range).every((part) => name.test(part)),
    includes,
    mayInclude: (range, version) =>
      alternatives(range).some(
        (part) =>
          isFixed(part) !== isFixed(version) ||
          isSame(part, version) ||
          isSame(version, part) ||
          (!isFixed(version) && mayFollow(version, part)),
      ),
    contains: (range, other) => alternatives(other).every((part) => alternatives(range).includes(part)),
    isFixed,
    named: alternatives,
  };
}

const image = listed(
  "1.4, sha256:DIGEST or 1.4 || 1.5",
  /^(?:sha256:[0-9a-f]{64}|\w[\w.-]{0,127})$/,
  (version) => version.startsWith("sha256:"),
  (part, version) => part === version,
);

const git = listed("3f2a9c1, v1.4.2 or 3f2a9c1 || 8d04be7", /^\w[\w./-]*$/, isCommit, (part, version) =>
  isCommit(part) && isCommit(version)
    ? version.toLowerCase().startsWith(part.toLowerCase())
    : part === version,
);

/** Undefined for a server that has no versions: a URL, a script, or a program on the device. */
export function rangeSyntaxOf(server: string): RangeSyntax | undefined {
  const { kind, name } = splitKey(server);
  if (kind === "npm" || (kind === "local" && isRegistryName(name))) return npm;
  if (kind === "pypi") return pypi;
  if (kind === "image") return image;
  return kind === "git" ? git : undefined;
}

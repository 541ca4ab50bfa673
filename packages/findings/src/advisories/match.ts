import { splitKey } from "@ambit/launch/identity";
import { compareVersions } from "@ambit/launch/versions";
import type { Finding, Installation } from "@ambit/schema";
import { raise } from "../catalogue/catalogue.ts";
import { type Advisory, type AffectedPackage, schemeOf, type VersionRange } from "./advisory.ts";
import { type NamedPackage, packagesOf } from "./packages.ts";

export interface AdvisoryMatch {
  advisory: Advisory;
  /** `unknown`: the launch is unpinned and no cache shows which version runs. */
  status: "affected" | "unknown";
  version?: string;
  /** The first version that is not affected. */
  fixed?: string;
}

type Listing = [Advisory, AffectedPackage[]];

const indexes = new WeakMap<readonly Advisory[], Map<string, Listing[]>>();

function listingsFor(advisories: readonly Advisory[], key: string): Listing[] {
  let index = indexes.get(advisories);
  if (!index) {
    index = new Map();
    for (const advisory of advisories) {
      for (const affected of advisory.affected) {
        const listings = index.get(affected.key) ?? [];
        const last = listings.at(-1);
        if (last?.[0] === advisory) last[1].push(affected);
        else listings.push([advisory, [affected]]);
        index.set(affected.key, listings);
      }
    }
    indexes.set(advisories, index);
  }
  return index.get(key) ?? [];
}

export function covers({ scheme, introduced, fixed, lastAffected }: VersionRange, version: string): boolean {
  return (
    (introduced === undefined || compareVersions(version, introduced, scheme) >= 0) &&
    (fixed === undefined || compareVersions(version, fixed, scheme) < 0) &&
    (lastAffected === undefined || compareVersions(version, lastAffected, scheme) <= 0)
  );
}

function matchListing(
  [advisory, packages]: Listing,
  key: string,
  version: string | undefined,
): AdvisoryMatch | undefined {
  const ranges = packages.flatMap((affected) => affected.ranges);
  const scheme = schemeOf(key);
  if (version === undefined || Number.isNaN(compareVersions(version, version, scheme))) {
    // An unpinned launch fetches the newest version, which a range with no end covers.
    const coversNewest = ranges.some((range) => !range.fixed && !range.lastAffected);
    return { advisory, status: coversNewest ? "affected" : "unknown" };
  }
  const range = ranges.find((candidate) => covers(candidate, version));
  const isListed = packages.some(({ versions }) =>
    versions.some((listed) => compareVersions(listed, version, scheme) === 0),
  );
  return range || isListed ? { advisory, status: "affected", version, fixed: range?.fixed } : undefined;
}

/** The list is indexed on first use: pass the same array each time, and a new one when it changes. */
export function matchAdvisories(
  advisories: readonly Advisory[],
  { key, version }: NamedPackage,
): AdvisoryMatch[] {
  const seen = new Set<string>();
  return listingsFor(advisories, key).flatMap((listing) => {
    const match = matchListing(listing, key, version);
    // Several databases publish one fault, each under its own id.
    const names = [listing[0].id, ...listing[0].aliases];
    if (!match || names.some((name) => seen.has(name))) return [];
    for (const name of names) seen.add(name);
    return [match];
  });
}

const cleanFixes = new WeakMap<Listing[], string[]>();

/** The versions that fix one of a package's advisories and have none of the others, lowest first. */
function cleanFixesOf(listings: Listing[], key: string): string[] {
  const known = cleanFixes.get(listings);
  if (known) return known;
  const fixes = new Set(
    packagesIn(listings).flatMap(({ ranges }) => ranges.flatMap(({ fixed }) => fixed ?? [])),
  );
  const clean = [...fixes]
    .filter((version) => !listings.some((listing) => matchListing(listing, key, version)))
    .sort((one, other) => compareVersions(one, other, schemeOf(key)));
  cleanFixes.set(listings, clean);
  return clean;
}

function packagesIn(listings: Listing[]): AffectedPackage[] {
  return listings.flatMap(([, packages]) => packages);
}

/** One advisory's fix may have another's fault, so the advice is a version with no known fault, where there is one. */
function fixFor(
  { advisory, version, fixed }: AdvisoryMatch,
  listings: Listing[],
  key: string,
): string | undefined {
  if (advisory.malicious) return "Remove the server, and rotate every credential that it could reach.";
  if (version === undefined) return undefined;
  function isLater(one: string | undefined, other: string): boolean {
    return one !== undefined && compareVersions(one, other, schemeOf(key)) > 0;
  }
  const clean = cleanFixesOf(listings, key);
  const advised = clean.find((candidate) => isLater(candidate, version)) ?? clean.at(-1) ?? fixed;
  if (advised === undefined) return undefined;
  const isLaterAffected = packagesIn(listings).some(({ ranges, versions }) =>
    [...ranges.map(({ introduced }) => introduced), ...versions].some((start) => isLater(start, advised)),
  );
  return isLaterAffected
    ? `Pin version ${advised}. Some higher numbers are affected.`
    : `Pin version ${advised} or later.`;
}

/** Those of each package that the installation names. */
export function advisoryFindings(
  installation: Pick<Installation, "command" | "url" | "guarded" | "installedVersion"> &
    Partial<Pick<Installation, "name" | "path" | "client">>,
  advisories: readonly Advisory[],
): Finding[] {
  const place = { server: installation.name, path: installation.path, client: installation.client };
  return packagesOf(installation.guarded ?? installation, installation.installedVersion).flatMap((named) =>
    packageFindings(named, advisories, place),
  );
}

/** A `known-vulnerability` per advisory, with its id as the subject, or one `unknown-version`. */
export function packageFindings(
  named: NamedPackage,
  advisories: readonly Advisory[],
  place: Pick<Finding, "server" | "path" | "client"> = {},
): Finding[] {
  const matches = matchAdvisories(advisories, named);
  const { key } = named;
  const { name } = splitKey(key);
  const findings = matches
    .filter(({ status }) => status === "affected")
    .map((match) => {
      const { id, aliases, summary, severity } = match.advisory;
      const ids = [id, ...aliases.slice(0, 1)].join(", ");
      const evidence = `${name} ${match.version ?? "at its newest version"} is affected. ${summary} (${ids}).`;
      return raise("known-vulnerability", {
        ...place,
        subject: id,
        severity,
        evidence,
        fix: fixFor(match, listingsFor(advisories, key), key),
      });
    });
  if (findings.length === matches.length) return findings;
  const evidence = `Some versions of ${name} have advisories, and the version that runs here is unknown.`;
  return [...findings, raise("unknown-version", { ...place, subject: name, evidence })];
}

import { adviceOn, doubtAbout, overrideFix } from "@ambit/launch/certainty";
import { identifyServer, type PlacedLaunch, type ServerIdentity, splitUrl } from "@ambit/launch/identity";
import { rangeSyntaxOf } from "@ambit/launch/versions";
import { type Acceptance, type FindingCode, REDACTED } from "@ambit/schema";
import { rememberByObjectAndTexts } from "../rules/remember.ts";
import { parseUrlTarget } from "../rules/url-pattern.ts";
import { mayExpand } from "../rules/variables.ts";
import { breachOf } from "./arguments.ts";
import { indexByServer, namedVersion, type ServerRule } from "./server-rule.ts";

/** A redacted launch, with what else its installation shows. */
export interface LaunchInUse extends PlacedLaunch {
  /** Of its artifact, where the disk shows it. */
  digest?: string;
  /** Its findings, accepted or not. Only those of `BLOCKING_FINDINGS` matter. */
  findings?: readonly { code: FindingCode; subject?: string | null }[];
}

/** Why an allow does not cover a launch, and what to change. Both are sentences for the developer. */
export interface Gap {
  cause: "other server" | "unclear" | "secret" | "unpinned" | "version" | "digest" | "arguments" | "finding";
  reason: string;
  fix: string;
}

/** While one of these is open, no allow covers the launch. */
export const BLOCKING_FINDINGS: readonly FindingCode[] = ["launch-override", "broad-filesystem"];

const SECRET: Gap = {
  cause: "secret",
  reason: "It has a secret written in it, and no policy file may hold one.",
  fix: "Pass the secret in the entry's env or headers. If the client allows variables in a launch, ${NAME} in its place will also do.",
};

/** Undefined when the allow covers the launch. The acceptances are those that have not expired. */
export function whyNotCovered(
  rule: ServerRule,
  launch: LaunchInUse,
  acceptances: readonly Acceptance[] = [],
): Gap | undefined {
  const identity = identifyServer(launch);
  if (rule.server !== identity.key && indexByServer([rule])(identity.key).length === 0)
    return { cause: "other server", reason: `It is not ${rule.server}.`, fix: "Ask for it to be approved." };
  const breach = rule.arguments && breachOf(rule.arguments, argumentsOf(launch, identity));
  return (
    unclearGap(launch) ??
    ((launch.command ?? [launch.url ?? ""]).some((text) => text.includes(REDACTED)) ? SECRET : undefined) ??
    findingGap(launch, identity.key, acceptances) ??
    versionGap(rule, identity) ??
    digestGap(rule, launch, identity) ??
    (breach && { cause: "arguments", ...breach })
  );
}

/** A URL's are the `name=value` parts of its query, and a bridge's own words, none of which may pass for such a part. */
export function argumentsOf({ url }: LaunchInUse, { kind, serverArguments }: ServerIdentity): string[] {
  if (kind !== "url") return serverArguments;
  const address = url ?? serverArguments.find((word) => /^\w+:\/\//.test(word)) ?? "";
  const query = [...new URLSearchParams(/\?([^#]*)/.exec(address)?.[1])].map((pair) => pair.join("="));
  return [...query, ...serverArguments.filter((word) => word !== address && !/^\w[\w.-]*=/.test(word))];
}

function unclearGap({ command, url = "", project }: LaunchInUse): Gap | undefined {
  const reason = command ? doubtAbout(command, project) : doubtAboutUrl(url);
  if (reason === undefined) return undefined;
  return {
    cause: "unclear",
    reason,
    fix: command ? adviceOn(reason) : "Write the server's address out in full.",
  };
}

/** Clients read an entry's URL as a pattern, so the launch must be one that means only itself. */
function doubtAboutUrl(url: string): string | undefined {
  const { scheme, host } = splitUrl(url);
  if (mayExpand(host) || scheme === "") return "A variable chooses its host.";
  const isPlain =
    !/[*\\\s]|^[^/]*\/\/[^/?]*@/.test(url.replace(/\/\/[^/]*<redacted>@/, "//")) && parseUrlTarget(url);
  return isPlain ? undefined : "Its address has a login or a character that clients read in different ways.";
}

function findingGap(
  { findings = [] }: LaunchInUse,
  server: string,
  acceptances: readonly Acceptance[],
): Gap | undefined {
  const open = findings.find(
    ({ code, subject }) =>
      BLOCKING_FINDINGS.includes(code) &&
      !acceptances.some(
        (each) => each.server === server && each.code === code && each.subject === (subject ?? undefined),
      ),
  );
  if (!open) return undefined;
  const isOverride = open.code === "launch-override";
  return {
    cause: "finding",
    reason: isOverride
      ? `It is started with ${open.subject}, which can make it run other code.`
      : `It is given ${open.subject}.`,
    fix: `${isOverride ? overrideFix(open.subject ?? "it") : "Give it only the folders that it needs."} Or ask for its ${open.code} finding to be accepted.`,
  };
}

/** An engine goes by an image's digest and ignores the tag beside it. */
function versionOf({ digests = {} }: ServerRule, { version, imageDigest }: ServerIdentity): string[] {
  if (imageDigest === undefined) return version === undefined ? [] : [version];
  return [imageDigest, ...Object.keys(digests).filter((tag) => digests[tag] === imageDigest)];
}

function pinAdvice(rule: ServerRule, { kind }: ServerIdentity): string {
  const named = namedVersion(rule);
  const wanted = kind === "image" ? (rule.digests?.[named ?? ""] ?? named) : named;
  if (!rule.unpinned && rangeSyntaxOf(rule.server)?.isFixed(wanted ?? "") === false)
    return kind === "image"
      ? "Pin an approved @sha256: digest."
      : `Pin ${rule.versions ? "an approved" : "a"} commit, since a tag or a branch can move.`;
  return wanted
    ? `Pin it to ${wanted}.`
    : `Pin an exact version${rule.versions ? ` within ${rule.versions}` : ""}.`;
}

/** Parsing a range takes as long as all the other checks, and a fleet has few versions of each server. */
const isInRange = rememberByObjectAndTexts(({ server, versions = "" }: ServerRule, version: string) =>
  rangeSyntaxOf(server)?.includes(versions, version),
);

function versionGap(rule: ServerRule, identity: ServerIdentity): Gap | undefined {
  const { versions, unpinned } = rule;
  if (!identity.pinned && !unpinned) {
    if (identity.bridge?.pinned)
      return {
        cause: "unpinned",
        reason: "Its host decides which version runs.",
        fix: "Start the server's own package.",
      };
    const reason = `${(identity.bridge ?? identity).name} is not pinned, so each start may run newly published code.`;
    return { cause: "unpinned", reason, fix: pinAdvice(rule, identity) };
  }
  if (versions === undefined) return undefined;
  const found = versionOf(rule, identity);
  // What asks for no version gets the newest, which is what the approver took on with `unpinned`.
  if (found.length === 0 && identity.range === undefined && unpinned) return undefined;
  if (found.some((version) => isInRange(rule, version))) return undefined;
  return {
    cause: "version",
    reason: `Version ${found[0] ?? identity.range ?? "unknown"} is outside the approved ${versions}.`,
    fix: pinAdvice(rule, identity),
  };
}

/** An image's digest is its version, so only a rule with no range is left to check here. */
function digestGap(rule: ServerRule, launch: LaunchInUse, identity: ServerIdentity): Gap | undefined {
  const { digests = {}, digest, versions } = rule;
  const reason = "Its content differs from what was approved.";
  if (identity.kind === "image") {
    const approved = Object.values(digests);
    const isApproved =
      versions !== undefined || approved.length === 0 || approved.includes(identity.imageDigest ?? "");
    return isApproved ? undefined : { cause: "digest", reason, fix: `Pin it to ${approved.at(-1)}.` };
  }
  const approved = digests[identity.version ?? ""] ?? digest;
  if (approved === undefined || launch.digest === undefined || launch.digest === approved) return undefined;
  return { cause: "digest", reason, fix: "Install it afresh, or ask for this content to be approved." };
}

import { hasVariableHost } from "@ambit/launch/certainty";
import {
  overridesLaunch,
  type ParsedCommand,
  parseCommand,
  splitAssignment,
  splitUrl,
} from "@ambit/launch/identity";
import { redactLaunch } from "@ambit/launch/redaction";
import type { Finding, Severity } from "@ambit/schema";
import { type ConfiguredEntry, raiseFor } from "./entry.ts";
import { broadPaths, containerOpenings } from "./host-access.ts";
import { inlineSecrets } from "./inline-secrets.ts";

const loopback =
  /^(?:localhost|.*\.localhost|127(?:\.\d+){3}|0\.0\.0\.0|\[::1?\]|host\.docker\.internal)\.?$/;
const registryOption = /^--(?:registry|index|index-url|default-index|extra-index-url|find-links|userconfig)$/;

function addressFindings(entry: ConfiguredEntry, url: string): Finding[] {
  const { scheme, host } = splitUrl(url.replace(/^\$\{\w+:-([^}]*)\}/, "$1"));
  if (loopback.test(host) || scheme === "unix" || scheme === "pipe") {
    return [
      raiseFor(entry, "local-url", {
        subject: host || scheme,
        evidence: `It connects to ${host || "a socket"} on this machine.`,
      }),
    ];
  }
  if (scheme !== "http" && scheme !== "ws") return [];
  return [
    raiseFor(entry, "plain-http", {
      subject: host,
      evidence: `It connects to ${host} over ${scheme}, unencrypted.`,
    }),
  ];
}

function variableHost(entry: ConfiguredEntry, url: string): Finding[] {
  if (!hasVariableHost(url) || /^(?:unix|pipe):/.test(url)) return [];
  return [
    raiseFor(entry, "launch-override", {
      subject: "a variable host",
      evidence:
        "A variable chooses its host, so whatever sets that variable chooses the server and gets its headers.",
      fix: "Write the host out in full. No rule can allow or deny an address that could be any server's.",
    }),
  ];
}

function unpinned(
  entry: ConfiguredEntry,
  { source, hosted }: Pick<ParsedCommand, "source" | "hosted">,
): Finding[] {
  if (hosted) {
    const evidence = `Smithery runs whichever version of ${hosted.text} its publisher last deployed.`;
    const fix = "Start the server's own package at an exact version, in place of Smithery's program.";
    return [raiseFor(entry, "unpinned-package", { subject: hosted.text, evidence, fix })];
  }
  if (source.pinned) return [];
  const isImage = source.kind === "image";
  const example = source.pin?.(isImage ? "sha256:DIGEST" : source.kind === "git" ? "COMMIT" : "VERSION");
  const evidence = source.version
    ? `${source.name} is fetched by the name ${source.version}, which its publisher can move.`
    : `${source.name} is fetched with no exact version.`;
  const severity = isImage && source.version ? "low" : undefined;
  return [
    raiseFor(entry, "unpinned-package", {
      subject: source.name,
      evidence,
      severity,
      fix: example && `Write it as ${example}`,
    }),
  ];
}

function launchOverrides(entry: ConfiguredEntry, parsed: ParsedCommand | undefined): Finding[] {
  const findings: Finding[] = [];
  function add(subject: string, effect: string): void {
    findings.push(
      raiseFor(entry, "launch-override", { subject, evidence: `It sets ${subject}, which ${effect}.` }),
    );
  }
  if (parsed) {
    const variables = Object.entries(entry.env);
    // A container's variables are inside it, and an allowlist compares them as part of the command.
    if (parsed.source.kind !== "image") {
      for (const { text } of parsed.assignments) variables.push(splitAssignment(text));
    }
    for (const [name, value] of variables) {
      if (overridesLaunch(name, value)) add(name, "can change the code that this command runs");
    }
    for (const { name, value } of [parsed, ...parsed.wrapperTools].flatMap(({ options }) => options)) {
      if (registryOption.test(name) && overridesLaunch("NPM_CONFIG_REGISTRY", value?.text ?? ""))
        add(name, "changes where the package comes from");
    }
    if (entry.raw.envFile) add("envFile", "takes variables from a file that no rule sees");
  }
  if (entry.raw.headersHelper) add("headersHelper", "runs a shell command on each connection");
  return findings;
}

function promptlessTools(entry: ConfiguredEntry): Finding[] {
  const { raw } = entry;
  const findings: Finding[] = [];
  function add(subject: string, tools = "every tool of this server", severity?: Severity): void {
    const evidence = `${subject} lets ${tools} run without asking.`;
    findings.push(raiseFor(entry, "broad-tool-allow", { subject, evidence, severity }));
  }
  if (raw.trust === true) add("trust");
  if (raw.default_tools_approval_mode === "approve") add("default_tools_approval_mode");
  for (const subject of ["autoApprove", "alwaysAllow"]) {
    const tools = raw[subject];
    if (tools === true || (Array.isArray(tools) && tools.includes("*"))) add(subject);
    else if (Array.isArray(tools) && tools.length > 0) add(subject, `${tools.length} of its tools`, "low");
  }
  return findings;
}

/** Every finding that one entry shows by itself. The launch is redacted before any of it is quoted. */
export function inspectEntry(entry: ConfiguredEntry, { launch, secrets } = redactLaunch(entry)): Finding[] {
  const parsed = launch.command && parseCommand(launch.command);
  const url =
    launch.url ?? parsed?.remote?.text ?? (parsed?.source.kind === "url" ? parsed.reference.text : undefined);
  const findings = [
    ...inlineSecrets(entry, secrets),
    ...(url === undefined ? [] : [...addressFindings(entry, url), ...variableHost(entry, url)]),
    ...(parsed ? [parsed, ...parsed.wrapperTools] : []).flatMap((each) => unpinned(entry, each)),
    ...(parsed ? broadPaths(entry, parsed) : []),
    ...(parsed ? containerOpenings(parsed) : []).map((subject) =>
      raiseFor(entry, "privileged-container", { subject, evidence: `The container runs with ${subject}.` }),
    ),
    ...launchOverrides(entry, parsed),
    ...promptlessTools(entry),
  ];
  if (findings.length < 2) return findings;
  return [...new Map(findings.map((finding) => [`${finding.code} ${finding.subject}`, finding])).values()];
}

import type { Finding } from "@ambit/schema";
import {
  overridesLaunch,
  type ParsedCommand,
  parseCommand,
  splitAssignment,
  splitUrl,
} from "../identity/index.ts";
import { redactLaunch } from "../redaction/index.ts";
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

function unpinned(entry: ConfiguredEntry, { source }: ParsedCommand): Finding[] {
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
  // A container's variables are inside it, and an allowlist compares them as part of the command.
  const assignments = parsed?.source.kind === "image" ? [] : (parsed?.assignments ?? []);
  const variables = parsed
    ? [...Object.entries(entry.env), ...assignments.map(({ text }) => splitAssignment(text))]
    : [];
  const options = (parsed?.options ?? []).filter(
    ({ name, value }) =>
      registryOption.test(name) && overridesLaunch("NPM_CONFIG_REGISTRY", value?.text ?? ""),
  );
  const causes = [
    ...variables
      .filter(([name, value]) => overridesLaunch(name, value))
      .map(([name]) => [name, "can change the code that this command runs"]),
    ...options.map(({ name }) => [name, "changes where the package comes from"]),
    ...(parsed && entry.raw.envFile ? [["envFile", "takes variables from a file that no rule sees"]] : []),
    ...(entry.raw.headersHelper ? [["headersHelper", "runs a shell command on each connection"]] : []),
  ];
  return causes.map(([subject, effect]) =>
    raiseFor(entry, "launch-override", { subject, evidence: `It sets ${subject}, which ${effect}.` }),
  );
}

function promptlessTools(entry: ConfiguredEntry): Finding[] {
  const { raw } = entry;
  const wholeServer = [
    ...(raw.trust === true ? ["trust"] : []),
    ...(raw.default_tools_approval_mode === "approve" ? ["default_tools_approval_mode"] : []),
  ].map((subject) => ({
    subject,
    evidence: `${subject} lets every tool of this server run without asking.`,
  }));
  const lists = ["autoApprove", "alwaysAllow"].flatMap((subject) => {
    const tools = raw[subject];
    if (tools === true || (Array.isArray(tools) && tools.includes("*"))) {
      return [{ subject, evidence: `${subject} lets every tool of this server run without asking.` }];
    }
    if (!Array.isArray(tools) || tools.length === 0) return [];
    return [
      {
        subject,
        severity: "low" as const,
        evidence: `${subject} lets ${tools.length} of its tools run without asking.`,
      },
    ];
  });
  return [...wholeServer, ...lists].map((fields) => raiseFor(entry, "broad-tool-allow", fields));
}

/** Every finding that one entry shows by itself. The launch is redacted before any of it is quoted. */
export function inspectEntry(entry: ConfiguredEntry, { launch, secrets } = redactLaunch(entry)): Finding[] {
  const parsed = launch.command && parseCommand(launch.command);
  const url =
    launch.url ?? parsed?.remote?.text ?? (parsed?.source.kind === "url" ? parsed.reference.text : undefined);
  const findings = [
    ...inlineSecrets(entry, secrets),
    ...(url === undefined ? [] : addressFindings(entry, url)),
    ...(parsed ? [...unpinned(entry, parsed), ...broadPaths(entry, parsed)] : []),
    ...(parsed ? containerOpenings(parsed) : []).map((subject) =>
      raiseFor(entry, "privileged-container", { subject, evidence: `The container runs with ${subject}.` }),
    ),
    ...launchOverrides(entry, parsed),
    ...promptlessTools(entry),
  ];
  return [...new Map(findings.map((finding) => [`${finding.code} ${finding.subject}`, finding])).values()];
}

import { checkCondition } from "@ambit/policy/call-rules";
import { decodeText, parseConfig } from "@ambit/policy/formats";
import { identifyServer } from "@ambit/policy/identity";
import { redactLaunch } from "@ambit/policy/redaction";
import { type GuardedServer, guardFileSchema, limits, needsSchema } from "@ambit/schema";
import type { Assignment } from "./guard.ts";
import { GuardError } from "./guard-error.ts";

function invalid(path: string, problem: string): GuardError {
  return new GuardError(`${path} cannot be used: ${problem}.`, "Mend it and start the server again.");
}

/** `command` is an argv, or a URL alone. */
export function readPolicyFile(path: string, bytes: Uint8Array, command: string[]): Assignment {
  const parsed = parseConfig(decodeText(bytes), "yaml");
  if ("error" in parsed)
    throw invalid(path, [parsed.error.cause, parsed.error.line].filter(Boolean).join(", line "));
  const { data: file, error } = guardFileSchema.safeParse(parsed.value);
  if (!file)
    throw invalid(
      path,
      error.issues.map((issue) => `${issue.path.join(".") || "top level"}: ${issue.message}`).join("; "),
    );
  for (const rule of file.policies.flatMap((policy) => policy.rules)) {
    const problem = checkCondition(rule.condition);
    if (problem) throw invalid(path, `rule "${rule.name}": ${problem.message}`);
  }

  const { policies, timeoutSeconds, digest, pins, needs, name, sandbox, ...options } = file;
  const [first = ""] = command;
  const launch = command.length === 1 && /^https?:\/\//.test(first) ? { url: first } : { command };
  const server: GuardedServer = {
    ...launch,
    ...options,
    name: name ?? identifyServer(redactLaunch(launch).launch).name.slice(-limits.nameLength),
    transport: launch.url ? "http" : "stdio",
    sandbox: sandbox ?? (needs ? "required" : "off"),
    needs: needs ?? needsSchema.parse({}),
    artifactDigest: digest,
    pins: Object.entries(pins).map(([tool, digests]) => ({ tool, digests: [digests].flat() })),
  };
  return { server, policies, timeoutSeconds };
}

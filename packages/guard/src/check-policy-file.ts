import { checkCondition } from "@ambit/policy/call-rules";
import { decodeText, parseConfig } from "@ambit/policy/formats";
import { type GuardFile, guardFileSchema } from "@ambit/schema";
import { GuardError } from "./guard-error.ts";

export function checkPolicyFile(path: string, bytes: Uint8Array): GuardFile {
  function invalid(problem: string): GuardError {
    return new GuardError(`${path} cannot be used: ${problem}.`, "Mend it and start the server again.");
  }
  const parsed = parseConfig(decodeText(bytes), "yaml");
  if ("error" in parsed)
    throw invalid([parsed.error.cause, parsed.error.line].filter(Boolean).join(", line "));
  const { data: file, error } = guardFileSchema.safeParse(parsed.value);
  if (!file)
    throw invalid(
      error.issues.map((issue) => `${issue.path.join(".") || "top level"}: ${issue.message}`).join("; "),
    );
  for (const rule of file.policies.flatMap((policy) => policy.rules)) {
    const problem = checkCondition(rule.condition);
    if (problem) throw invalid(`rule "${rule.name}": ${problem.message}`);
  }
  return file;
}

import type { ClientId, Finding } from "@ambit/schema";
import { holdsSecret, type LaunchSecret } from "../redaction/launch.ts";
import { type ConfiguredEntry, raiseFor } from "./entry.ts";

const referenceAdvice: Partial<Record<ClientId, string>> = {
  "claude-desktop": "start the server from a script that fetches it, as this client expands no variables",
  codex: "name a variable in env_vars, bearer_token_env_var or env_http_headers",
  cursor: "write ${env:NAME} in its place",
  opencode: "write {env:NAME} in its place",
  vscode: "write ${input:id} or ${env:NAME} in its place",
  windsurf: "write ${env:NAME} in its place",
};

const credentialBlocks = ["oauth", "auth", "settings"];
const credentialFields = ["bearer_token", "apiKey", "api_key", "token", "headersHelper"];

function secretNames(values: unknown): string[] {
  if (typeof values !== "object" || values === null) return [];
  return Object.entries(values).flatMap(([name, value]) =>
    typeof value === "string" && holdsSecret(name, value) ? [name] : [],
  );
}

export function inlineSecrets(entry: ConfiguredEntry, inLaunch: LaunchSecret[]): Finding[] {
  const { raw } = entry;
  const places = [
    ...inLaunch.map(({ where, label }) => [label, where === "url" ? "the URL" : "an argument"]),
    ...secretNames(entry.env).map((name) => [name, "the environment"]),
    ...secretNames(entry.headers).map((name) => [name, "a header"]),
    ...credentialBlocks.flatMap((block) =>
      secretNames(raw[block]).map((name) => [name, `the ${block} block`]),
    ),
    ...secretNames(
      Object.fromEntries(credentialFields.filter((name) => name in raw).map((name) => [name, raw[name]])),
    ).map((name) => [name, "the entry"]),
  ];
  const fix = `Rotate the secret, then ${referenceAdvice[entry.client] ?? "write ${NAME} in its place and set that variable"}.`;
  return places.map(([subject, place]) =>
    raiseFor(entry, "inline-secret", {
      subject,
      evidence: `A secret is written in ${place} (${subject}).`,
      fix,
    }),
  );
}

import { setImmediate } from "node:timers/promises";
import { compilePolicy } from "@ambit/policy/release";
import { type GroupPolicy, type Platform, type PolicyFile, platforms } from "@ambit/schema";
import { LRUCache } from "lru-cache";
import packageJson from "../../package.json" with { type: "json" };
import { MINUTE_MS } from "../platform/time.ts";
import { parsePolicy, policyText, type ScopedPolicy } from "./policies.ts";
import type { Build, Output } from "./tables.ts";
import type { NewTexts, Texts } from "./texts.ts";

/** A policy with the files that were compiled from it. */
export interface Version {
  policy: ScopedPolicy;
  build: Build;
}

const CACHED_POLICIES = 32;
const COMPILED_KEPT_MS = 15 * MINUTE_MS;

const parsedPolicies = new LRUCache<string, ScopedPolicy>({ max: CACHED_POLICIES });

/** So that a publish does not compile again what its preview did. */
const compiled = new LRUCache<string, { build: Build; texts: NewTexts }>({
  max: CACHED_POLICIES,
  ttl: COMPILED_KEPT_MS,
});

export async function readPolicy(texts: Texts, digest: string): Promise<ScopedPolicy> {
  const policy = parsedPolicies.get(digest) ?? parsePolicy(await texts.read(digest));
  parsedPolicies.set(digest, policy);
  return policy;
}

export async function readVersion(texts: Texts, build: Build): Promise<Version> {
  return { build, policy: await readPolicy(texts, build.policy) };
}

export function readFiles(texts: Texts, output: Output): Promise<PolicyFile[]> {
  return Promise.all(
    output.files.map(async ({ client, file, path, digest }) => ({
      client,
      file,
      path,
      content: await texts.read(digest),
    })),
  );
}

/** An upgrade may compile the same policy to other files. */
export function isUpToDate(build: Build): boolean {
  return build.builtBy === packageJson.version;
}

function compileFor(texts: Texts, policy: GroupPolicy, platform: Platform): Output {
  const { files, guard, notes } = compilePolicy(policy, platform);
  return {
    files: files.map(({ content, ...place }) => ({ ...place, ...texts.add(content) })),
    guard: texts.add(JSON.stringify(guard)).digest,
    notes: texts.add(JSON.stringify(notes)).digest,
  };
}

async function compile(texts: Texts, policy: ScopedPolicy, digest: string): Promise<Build> {
  const earlier = compiled.get(digest);
  if (earlier) {
    texts.adopt(earlier.texts);
    return earlier.build;
  }
  const callPolicies = policy.callPolicies.map(({ name, rules }) => ({ name, rules }));
  const outputs = {} as Build["outputs"];
  for (const platform of platforms) {
    // Lets check-ins through.
    await setImmediate();
    outputs[platform] = compileFor(texts, { ...policy, callPolicies }, platform);
  }
  const build = { policy: digest, outputs, builtBy: packageJson.version };
  const digests = Object.values(outputs).flatMap(({ files, guard, notes }) => [
    guard,
    notes,
    ...files.map((file) => file.digest),
  ]);
  compiled.set(digest, { build, texts: texts.share(digests) });
  return build;
}

/** Compiles a policy, unless `released`, by policy digest, already holds its build. */
export async function buildVersion(
  texts: Texts,
  wanted: ScopedPolicy,
  released: Map<string, Build>,
): Promise<Version> {
  const { digest } = texts.add(policyText(wanted));
  // Compiled from the stored text, so that the same digest always gives the same bytes.
  const policy = await readPolicy(texts, digest);
  return { policy, build: released.get(digest) ?? (await compile(texts, policy, digest)) };
}

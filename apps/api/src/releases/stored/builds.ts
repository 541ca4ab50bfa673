import { createCompiler, EMPTY_POLICY } from "@ambit/policy/release";
import { textDigest } from "@ambit/policy/signing";
import { type GroupPolicy, type PolicyFile, platforms } from "@ambit/schema";
import { LRUCache } from "lru-cache";
import packageJson from "../../../package.json" with { type: "json" };
import { runPaced } from "../../platform/give-way.ts";
import { MINUTE_MS } from "../../platform/time.ts";
import { asDrafted, deniesAmong, policyText, type ScopedPolicy } from "./policies.ts";
import type { Build, FileEntry } from "./tables.ts";
import type { AddedPolicy, NewTexts, Texts } from "./texts.ts";

/** A policy with the files that were compiled from it. */
export interface Version {
  policy: ScopedPolicy;
  build: Build;
}

const CACHED_POLICIES = 32;
const COMPILED_KEPT_MS = 15 * MINUTE_MS;

/** So that a publish does not compile again what its preview did, which takes 250 ms for each policy of 2,000 rules. */
const compiled = new LRUCache<string, { build: Build; texts: NewTexts }>({
  max: CACHED_POLICIES,
  ttl: COMPILED_KEPT_MS,
  ttlAutopurge: true,
});

export async function readVersion(texts: Texts, build: Build): Promise<Version> {
  return { build, policy: await texts.readPolicy(build.policy) };
}

/** Enough to show a release, and far quicker to read. A preview needs the spellings too. */
export async function readVersionWithoutSpellings(texts: Texts, build: Build): Promise<Version> {
  return { build, policy: await texts.readRulesAndSettings(build) };
}

export function readFiles(texts: Texts, entries: FileEntry[]): Promise<PolicyFile[]> {
  return Promise.all(
    entries.map(async ({ client, file, path, digest }) => ({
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

async function compileOutputs(texts: Texts, policy: GroupPolicy): Promise<Build["outputs"]> {
  const compileFor = createCompiler(policy);
  const added = new Map<string, ReturnType<Texts["add"]>>();

  /** Platforms often get the same text, and comparing is quicker than hashing. */
  function add(text: string): ReturnType<Texts["add"]> {
    const entry = added.get(text) ?? texts.add(text);
    added.set(text, entry);
    return entry;
  }

  const outputs = {} as Build["outputs"];
  for (const platform of platforms) {
    const { files, guard, notes } = await runPaced(compileFor(platform));
    outputs[platform] = {
      files: files.map(({ content, ...place }) => ({ ...place, ...add(content) })),
      guard: add(JSON.stringify(guard)).digest,
      notes: add(JSON.stringify(notes)).digest,
    };
  }
  return outputs;
}

async function compile(texts: Texts, { policy, digest, withoutSpellings }: AddedPolicy): Promise<Build> {
  const earlier = compiled.get(digest);
  if (earlier) {
    texts.adopt(earlier.texts);
    return earlier.build;
  }
  const callPolicies = policy.callPolicies.map(({ name, rules }) => ({ name, rules }));
  const outputs = await compileOutputs(texts, { ...policy, callPolicies });
  const build: Build = {
    policy: digest,
    draft:
      policy.spellings || policy.restrictsPlugins ? textDigest(policyText(asDrafted(policy))) : undefined,
    withoutSpellings,
    denies: texts.add(policyText({ ...EMPTY_POLICY, rules: deniesAmong(policy.rules) })).digest,
    outputs,
    builtBy: packageJson.version,
    isInterim: policy.interim && true,
  };
  const digests = Object.values(outputs).flatMap(({ files, guard, notes }) => [
    guard,
    notes,
    ...files.map((file) => file.digest),
  ]);
  compiled.set(digest, { build, texts: texts.share([...digests, withoutSpellings, build.denies]) });
  return build;
}

/** Compiles a policy, unless `released`, by policy digest, already holds its build. */
export async function buildVersion(
  texts: Texts,
  wanted: ScopedPolicy,
  released: Map<string, Build>,
): Promise<Version> {
  // Their texts are stored now.
  for (const digest of released.keys()) compiled.delete(digest);
  const added = texts.addPolicy(wanted);
  return { policy: added.policy, build: released.get(added.digest) ?? (await compile(texts, added)) };
}

import {
  type ClientId,
  type CoverageNote,
  type FileChange,
  type Platform,
  platforms,
  type ReleaseContents,
} from "@ambit/schema";
import { notFound } from "../../platform/errors.ts";
import { giveWay } from "../../platform/give-way.ts";
import { unifiedDiff } from "../../platform/unified-diff.ts";
import type { FileEntry } from "../stored/tables.ts";
import type { Texts } from "../stored/texts.ts";
import { countRuleChanges, ruleChanges, settingChanges } from "./changes.ts";
import type { Plan, Step } from "./plan.ts";

const LISTED = 500;
/** Bounds the work and the size of one answer. The diffs past it are fetched one at a time. */
const COMPARED_BYTES = 4 * 1024 * 1024;
const DIFF_CHARACTERS = 256 * 1024;

interface FilePair {
  client: ClientId;
  file: string;
  before?: FileEntry;
  after?: FileEntry;
}

function filePairs({ before, after }: Step, platform: Platform): FilePair[] {
  const pairs = new Map<string, FilePair>();
  for (const [side, version] of [
    ["after", after],
    ["before", before],
  ] as const) {
    for (const entry of version?.build.outputs[platform].files ?? []) {
      const key = `${entry.client}/${entry.file}`;
      pairs.set(key, { ...pairs.get(key), client: entry.client, file: entry.file, [side]: entry });
    }
  }
  return [...pairs.values()];
}

async function diffOf(texts: Texts, { before, after }: FilePair): Promise<string> {
  return unifiedDiff(
    before ? await texts.read(before.digest) : "",
    after ? await texts.read(after.digest) : "",
  );
}

/** A file that is only offered for download counts as absent when the other side installs it. */
function asInstalled(pair: FilePair): FilePair {
  const { before, after } = pair;
  if (!before || !after || Boolean(before.path) === Boolean(after.path)) return pair;
  return after.path ? { ...pair, before: undefined } : { ...pair, after: undefined };
}

/** Each distinct change once, with the groups and platforms that get it. */
function changedFiles(steps: Step[]): (FilePair & Pick<FileChange, "groups" | "platforms">)[] {
  const changes = new Map<string, FilePair & Pick<FileChange, "groups" | "platforms">>();
  for (const step of steps) {
    const ofGroup = new Map<string, FilePair & { platforms: Platform[] }>();
    for (const platform of platforms) {
      for (const pair of filePairs(step, platform).map(asInstalled)) {
        if (pair.before?.digest === pair.after?.digest) continue;
        const key = [pair.client, pair.file, pair.before?.digest, pair.after?.digest].join(" ");
        ofGroup.set(key, { ...pair, platforms: [...(ofGroup.get(key)?.platforms ?? []), platform] });
      }
    }
    for (const [pairKey, change] of ofGroup) {
      const key = `${pairKey} ${change.platforms.join(" ")}`;
      changes.set(key, { ...change, groups: [...(changes.get(key)?.groups ?? []), step.name] });
    }
  }
  return [...changes.values()];
}

async function fileChanges({ steps, texts }: Plan): Promise<FileChange[]> {
  const changes: FileChange[] = [];
  let bytesLeft = COMPARED_BYTES;
  let charactersLeft = DIFF_CHARACTERS;
  for (const pair of changedFiles(steps)) {
    const { before, after, ...place } = pair;
    bytesLeft -= (before?.bytes ?? 0) + (after?.bytes ?? 0);
    await giveWay();
    const diff = bytesLeft >= 0 && charactersLeft >= 0 ? await diffOf(texts, pair) : "";
    charactersLeft -= diff.length;
    changes.push({
      ...place,
      change: before && after ? "changed" : after ? "added" : "removed",
      diff: bytesLeft >= 0 && charactersLeft >= 0 ? diff : null,
    });
  }
  return changes;
}

export async function wholeDiff(
  { steps, texts }: Plan,
  wanted: { group: string; platform: Platform; client: ClientId; file: string },
): Promise<string> {
  const step = steps.find(({ name }) => name === wanted.group);
  const pair =
    step &&
    filePairs(step, wanted.platform).find(
      ({ client, file }) => client === wanted.client && file === wanted.file,
    );
  if (!pair) throw notFound("file in this release");
  return diffOf(texts, asInstalled(pair));
}

/** The distinct notes of these texts: the general ones and those about `firstRules`, then the rest. */
export async function readNotes(
  texts: Texts,
  digests: string[],
  firstRules = new Set<string>(),
): Promise<CoverageNote[]> {
  const first = new Map<string, CoverageNote>();
  const rest = new Map<string, CoverageNote>();
  for (const digest of new Set(digests)) {
    if (first.size >= LISTED) break;
    for (const note of await texts.readJson<CoverageNote[]>(digest)) {
      const list = note.ruleId === undefined || firstRules.has(note.ruleId) ? first : rest;
      if (list.size < LISTED) list.set(`${note.client} ${note.ruleId} ${note.message}`, note);
    }
  }
  return [...first.values(), ...rest.values()].slice(0, LISTED);
}

export async function describeContents(plan: Plan): Promise<ReleaseContents> {
  const rules = ruleChanges(plan.steps);
  const noteDigests = plan.steps.flatMap(({ after }) =>
    Object.values(after.build.outputs).map(({ notes }) => notes),
  );
  return {
    groups: plan.steps.map((step) => ({
      name: step.name,
      previousRelease: step.previousNumber,
      settings: settingChanges(step),
    })),
    ruleCounts: countRuleChanges(rules),
    rules: rules.slice(0, LISTED),
    files: await fileChanges(plan),
    notes: await readNotes(plan.texts, noteDigests, new Set(rules.map(({ rule }) => rule.id))),
  };
}

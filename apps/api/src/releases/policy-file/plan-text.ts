import { formatLaunch } from "@ambit/launch/identity";
import { clientLabels, type Impact, type ReleasePreview } from "@ambit/schema";

const LISTED_ROWS = 30;

function section(title: string, lines: string[]): string[] {
  return lines.length > 0 ? [title, ...lines.map((line) => `  ${line}`), ""] : [];
}

export function describeDraftChanges(sentences: string[]): string[] {
  return sentences.length > 0
    ? section("Changes to the draft", sentences)
    : ["The draft already matches the file.", ""];
}

function describeImpact({ installations, totals, people, items, moreItems }: Impact): string[] {
  const labels = {
    loses: "Lose a server",
    switches: "Must switch to the guard",
    changes: "Lose their own variables or headers",
    gains: "Gain a server",
    unenforced: "On clients that cannot enforce it",
  };
  const counts = (Object.keys(labels) as (keyof typeof labels)[])
    .filter((column) => totals[column] > 0)
    .map(
      (column) =>
        `${labels[column]}: people ${people[column]}, installations ${totals[column]} of ${installations}`,
    );
  const rows = items.slice(0, LISTED_ROWS).map((row) => {
    const client = `${clientLabels[row.client]}${row.enforced ? "" : ", not enforced"}`;
    return `${row.effect.padEnd(8)} ${String(row.installations).padStart(6)}  ${row.name} (${client}): ${formatLaunch(row)}`;
  });
  const more = items.length - rows.length + moreItems;
  if (rows.length === 0) return section("Impact", ["Nobody loses or gains a server."]);
  return section("Impact", [...counts, ...rows, ...(more > 0 ? [`and ${more} more`] : [])]);
}

export function describePreview(preview: ReleasePreview): string[] {
  if (!preview.changed) return ["Nothing to release: the groups already have this policy."];
  const { added, changed, removed } = preview.ruleCounts;
  const groups = preview.groups.map(({ name, previousRelease, settings }) => {
    const changes = settings.map(({ setting, after }) =>
      typeof after === "string" ? `${setting} ${after}` : setting,
    );
    return `${name} (${previousRelease ? `has release ${previousRelease}` : "first release"})${changes.length > 0 ? ": " : ""}${changes.join(", ")}`;
  });
  return [
    ...section("Release", [...groups, `Rules: ${added} added, ${changed} changed, ${removed} removed`]),
    ...describeImpact(preview.impact),
    ...section("Needs --confirm", preview.confirmations),
    ...(preview.needsSecondPerson ? ["A second person must approve this release.", ""] : []),
    `To release exactly this, apply with --fingerprint ${preview.fingerprint}`,
  ];
}

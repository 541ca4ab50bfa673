import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Page } from "@ambit/schema";
import { type Figure, figure, median } from "../figure.ts";
import { millisecondsOf } from "./client.ts";
import type { Stage } from "./stage.ts";
import { osvRecordsOf } from "./synthetic-fleet.ts";

const PREVIEW_MS = 1000;
const PUBLISH_MS = 2000;

async function previewAndPublish({ admin }: Stage): Promise<[preview: number, publish: number]> {
  return [
    await millisecondsOf(() => admin("POST", "/releases/preview", { change: { kind: "publish" } })),
    await millisecondsOf(() => admin("POST", "/releases", { confirm: true })),
  ];
}

/** The largest change there is, every group from monitor to allowlist, and then the everyday one of a single rule. */
export async function measureReleases(stage: Stage, repeats: number): Promise<Figure[]> {
  const { admin, simulator } = stage;
  for (const group of simulator.shape.groups) await admin("PATCH", `/groups/${group}`, { mode: "allowlist" });
  const [fullPreview, fullPublish] = await previewAndPublish(stage);

  const { items } = await admin<Page<{ launch: { command?: string[] } }>>(
    "GET",
    "/servers?review=pending&kind=npm",
  );
  const [queues, previews, publishes]: [number[], number[], number[]] = [[], [], []];
  for (const { launch } of items.slice(0, repeats)) {
    await admin("POST", "/rules", { action: "deny", serverCommand: launch.command, reason: "Unpinned" });
    queues.push(await millisecondsOf(() => stage.download("/servers?review=pending")));
    const [preview, publish] = await previewAndPublish(stage);
    previews.push(preview);
    publishes.push(publish);
  }
  return [
    figure("review queue after a decision, ms", median(queues), 200),
    figure("preview of one rule, ms", median(previews), PREVIEW_MS),
    figure("publish of one rule, ms", median(publishes), PUBLISH_MS),
    figure("preview of every group going to allowlist, ms", fullPreview, PREVIEW_MS),
    figure("publish of every group going to allowlist, ms", fullPublish, PUBLISH_MS),
  ];
}

/** The whole process, on the exported file with one more rule each time. */
export async function measurePolicyFile({ policyCommand }: Stage, repeats: number): Promise<Figure[]> {
  const folder = mkdtempSync(join(tmpdir(), "ambit-bench-"));
  const file = join(folder, "ambit-policy.yaml");
  const [plans, applies]: [number[], number[]] = [[], []];
  try {
    let content = await policyCommand("export");
    for (let round = 0; round < repeats; round++) {
      const rule = {
        action: "deny",
        serverUrl: `https://retired-${round}.example.test/*`,
        reason: "Retired",
      };
      content = content.replace(/^rules:\n/m, `$&  - ${JSON.stringify(rule)}\n`);
      writeFileSync(file, content);
      plans.push(await millisecondsOf(() => policyCommand("plan", file)));
      applies.push(await millisecondsOf(() => policyCommand("apply", file)));
    }
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
  return [
    figure("policy plan of one more rule, whole process, ms", median(plans)),
    figure("policy apply of one more rule, whole process, ms", median(applies)),
  ];
}

export async function measureExports({ download }: Stage): Promise<Figure[]> {
  const figures: Figure[] = [];
  for (const path of ["/devices.csv", "/servers.csv", "/findings.csv", "/audit-events.ndjson"]) {
    const start = performance.now();
    const rows = (await download(path)).split("\n").length;
    figures.push(figure(`export of ${path}, rows a second`, (rows * 1000) / (performance.now() - start)));
  }
  return figures;
}

export async function measureOsvImport({ admin, download }: Stage, count: number): Promise<Figure[]> {
  const records = osvRecordsOf(count);
  return [
    figure(
      `import of ${count} OSV records, ms`,
      await millisecondsOf(() => admin("POST", "/advisories/import", records)),
    ),
    figure(
      "first list of findings after that import, ms",
      await millisecondsOf(() => download("/findings?code=known-vulnerability")),
    ),
  ];
}

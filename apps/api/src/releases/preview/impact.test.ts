import { compilePolicy, createJudge, EMPTY_POLICY, type Judge } from "@ambit/policy/release";
import { type Installation, type Platform, platforms } from "@ambit/schema";
import fc from "fast-check";
import { afterAll, expect, test } from "vitest";
import { groupBy } from "../../platform/group-by.ts";
import { startTestService } from "../../testing/test-service.ts";
import { draftPolicy, readDraft } from "../plan/draft.ts";
import { currentPolicy } from "../stored/current.ts";
import { type ScopedPolicy } from "../stored/policies.ts";
import { installed, newGroup, npx } from "../testing/scenario.ts";

const service = await startTestService();
const { admin, db } = service;
afterAll(() => service.close());

const servers = Array.from({ length: 90 }, (_, index) => `tool-${index}`);
const clients = ["claude-code", "codex", "vscode", "zed"] as const;
const anyInstallation = fc
  .tuple(fc.constantFrom(...servers), fc.constantFrom(...clients), fc.constantFrom("", "", "my-"))
  .map(([server, client, prefix]) =>
    installed(prefix + server, { client, command: npx(server), path: `/${client}.json` }),
  );
const anyPerson = fc.record({
  group: fc.nat(2),
  platform: fc.constantFrom(...platforms),
  installations: fc.uniqueArray(anyInstallation, {
    selector: ({ client, command }) => `${client} ${String(command)}`,
    maxLength: 40,
    size: "max",
  }),
});
const anyRule = fc.record({
  action: fc.constantFrom("allow", "allow", "deny"),
  server: fc.constantFrom(...servers),
  groups: fc.subarray([0, 1, 2]),
  platforms: fc.constantFrom(undefined, undefined, ["linux"]),
});

function judgeOf(policy: ScopedPolicy, platform: Platform): Judge {
  return createJudge(compilePolicy(policy, platform).files, policy.rules, platform);
}

function changeOf(installation: Installation, before: Judge, after: Judge) {
  const [was, now] = [before(installation), after(installation)];
  const [wasStopped, isStopped] = [was, now].map(
    ({ verdict, enforced }) => verdict === "blocked" && enforced,
  );
  if (wasStopped !== isStopped) return isStopped ? "loses" : "gains";
  if (was.verdict === now.verdict) return undefined;
  return now.verdict === "blocked" ? "unenforced" : "gains in name";
}

test("a preview's figures are those of judging each person's installations one by one", async () => {
  const groups = [await newGroup(service), await newGroup(service), await newGroup(service)];
  const names = groups.map(({ name }) => name);
  const people = fc.sample(anyPerson, { seed: 5, numRuns: 36, unbiased: true });
  for (const { group, platform, installations } of people)
    await groups[group]?.enrol(installations, { platform });

  async function judgeEveryone(chosen: string[]) {
    const draft = await readDraft(db);
    const changes = [];
    for (const [person, { group, platform, installations }] of people.entries()) {
      const name = names[group] ?? "";
      if (!chosen.includes(name)) continue;
      const before = judgeOf((await currentPolicy(db, name)) ?? EMPTY_POLICY, platform);
      const after = judgeOf(draftPolicy(draft, name, draft.groups.get(name) ?? EMPTY_POLICY), platform);
      for (const installation of installations) {
        const column = changeOf(installation, before, after);
        if (column) changes.push({ person, column, ...installation });
      }
    }
    return changes;
  }

  const rounds = [
    { rules: 12, mode: "monitor", chosen: [...names, "default"] },
    { rules: 12, mode: "allowlist", chosen: [...names, "default"] },
    { rules: 2, mode: "allowlist", chosen: names },
    { rules: 6, mode: "monitor", chosen: names.slice(1) },
    { rules: 6, mode: "allowlist", chosen: [...names, "default"] },
  ];
  let mostUnlisted = 0;
  for (const [seed, { rules, mode, chosen }] of rounds.entries()) {
    for (const { server, ...rule } of fc.sample(anyRule, { seed, numRuns: rules, unbiased: true })) {
      const scope = rule.groups.map((index) => names[index]);
      const body = { ...rule, groups: scope, serverCommand: npx(server), name: server, reason: "Reviewed" };
      await admin.post("/rules/bulk", { rules: [body] });
    }
    for (const name of chosen) await admin.patch(`/groups/${name}`, { mode });

    const { impact } = await admin.post("/releases/preview", { change: { kind: "publish", groups: chosen } });
    const changes = await judgeEveryone(chosen);
    for (const column of ["loses", "gains", "unenforced"]) {
      const list = changes.filter((change) => change.column === column);
      expect([column, impact.totals[column], impact.people[column]]).toEqual([
        column,
        list.length,
        new Set(list.map(({ person }) => person)).size,
      ]);
    }
    const rows = groupBy(
      changes,
      ({ column, client, command }) => `${column.startsWith("gains")} ${client} ${String(command)}`,
    );
    expect(impact.items.length + impact.moreItems).toBe(rows.size);
    const order = ["loses", "gains", "unenforced", "gains in name"];
    const first = [...rows.values()]
      .sort(
        (one, other) =>
          order.indexOf(one[0].column) - order.indexOf(other[0].column) || other.length - one.length,
      )
      .slice(0, 200);
    expect(impact.items.map((row: any) => row.installations)).toEqual(first.map(({ length }) => length));
    mostUnlisted = Math.max(mostUnlisted, impact.moreItems);
    await admin.post("/releases", { groups: chosen, confirm: true });
  }
  expect(mostUnlisted).toBeGreaterThan(0);
});

import { sql } from "drizzle-orm";
import { expect, test } from "vitest";
import { recordChange } from "../../fleet/inventory/changes.ts";
import { rowsOf } from "../../platform/database/database.ts";
import { digestOf, enrollDevice, installation } from "../../testing/test-fleet.ts";
import { startTestService } from "../../testing/test-service.ts";
import { catchUp } from "../counts/catch-up.ts";

const lines = [
  "npx a@1.0.0 x",
  "npx a@1.0.0 y",
  "npx a@1.0.0 ${F:-x}",
  "npx a@2.0.0",
  "npx a",
  "npx ${P:-a@1.0.0} x",
  "uvx b==1.0.0",
  "uvx b==1.0.0 x",
  "https://c.example/mcp",
  "https://c.example/mcp?t=1",
  "npx mcp-remote@0.1.0 https://c.example/mcp",
  "node /srv/s.js",
  "node /srv/s.js x",
  `docker run -i d@${digestOf(1)}`,
  `docker run -i d@${digestOf(2)}`,
];
const keys = [
  "npm:a",
  "npm:a",
  "pypi:b",
  "url:https://c.example/mcp",
  "script:/srv/s.js",
  "script:/srv/*",
  "image:d",
  "npm:mcp-remote",
];

test.each([1, 2])(
  "reviews and findings equal a full recount after random rule edits, seed %i",
  async (seed) => {
    let state = seed * 7919;
    const below = (size: number) => (state = (state * 48271) % 2147483647) % size;
    const pick = <Item>(items: Item[]) => items[below(items.length)] as Item;
    const service = await startTestService();
    const { admin, db } = service;
    await admin.post("/groups", { name: "pilot" });
    for (const [index, group] of ["default", "pilot"].entries()) {
      const servers = lines.map((line, place) =>
        installation(
          `s${place}`,
          line,
          line.startsWith("http") ? {} : { digest: digestOf(1 + ((index + place) % 2)) },
        ),
      );
      await (await enrollDevice(service, group, { group })).report({ servers });
    }
    function anyRule() {
      const [action, line] = [pick(["allow", "deny"]), pick([...lines, "https://*.example/*"])];
      const server = pick(keys);
      const matcher =
        below(5) < 2
          ? { server, ...(server === "npm:a" && below(2) ? { versions: pick(["1.0.0", "2.0.0"]) } : {}) }
          : line.startsWith("http")
            ? { serverUrl: line }
            : { serverCommand: line.split(" ") };
      const digest =
        action === "allow" && below(3) === 0
          ? "server" in matcher
            ? { digests: { "1.0.0": digestOf(1) } }
            : { digest: digestOf(1) }
          : {};
      return {
        action,
        reason: "Decided",
        ...matcher,
        ...digest,
        groups: pick([[], [], ["pilot"], ["default"]]),
      };
    }
    const snapshot = async () => {
      await catchUp(db);
      return [
        await rowsOf(
          db,
          sql`select launch::text, groups, reviews, review from launch_counts join launches on id = launch_id order by 1`,
        ),
        await rowsOf(
          db,
          sql`select server_id, group_name, launches, unreviewed_launches, denied_launches, codes from server_counts order by 1, 2`,
        ),
        await rowsOf<{ code: string }>(
          db,
          sql`select code, subject, account_id from occurrences join findings on findings.id = finding_id where ended_at is null order by 1, 2, 3`,
        ),
      ] as const;
    };
    const [ids, log, codes]: [string[], unknown[], Set<string>] = [[], [], new Set()];
    for (let round = 0; round < 70; round++) {
      for (let edits = pick([1, 1, 1, 2, 3]); edits > 0; edits--) {
        const [kind, id, rule] = [ids.length < 3 ? 0 : below(ids.length > 8 ? 9 : 6), pick(ids), anyRule()];
        log.push([round, kind, id, rule]);
        if (kind < 3) {
          const { status, body } = await admin.send("POST", "/rules", rule);
          if (status < 300 && !ids.includes(body.id)) ids.push(body.id);
        } else if (kind === 3) await admin.send("PUT", `/rules/${id}`, rule);
        else if (kind === 4)
          await db.execute(
            sql`update rules set rule = rule || '{"expiresAt": "2001-01-01T00:00:00Z"}', updated_at = now() where id = ${id}`,
          );
        else await admin.send("DELETE", `/rules/${ids.splice(ids.indexOf(id), 1)[0]}`);
      }
      const kept = await snapshot();
      for (const { code } of kept[2]) codes.add(code);
      await recordChange(db, { everything: true }, { isDecision: true });
      expect(kept, JSON.stringify(log.slice(-4))).toEqual(await snapshot());
    }
    expect([...codes].sort()).toEqual(expect.arrayContaining(["denied-server-relaunched", "digest-drift"]));
    await service.close();
  },
);

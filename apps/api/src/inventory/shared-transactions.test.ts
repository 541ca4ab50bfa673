import { sql } from "drizzle-orm";
import { afterAll, beforeAll, expect, test } from "vitest";
import { type OpenDatabase, only, rowsOf } from "../platform/database.ts";
import { openTestDatabase } from "../testing/test-database.ts";
import { SharedTransactions } from "./shared-transactions.ts";

let database: OpenDatabase;
let writer: SharedTransactions<{ id: string; fault?: "sql" | "thrown" }, string>;
beforeAll(async () => {
  database = await openTestDatabase();
  await database.db.execute(sql`create table written (id text)`);
  writer = new SharedTransactions(database.db, async (transaction, { id, fault }) => {
    await transaction.execute(sql`insert into written values (${id})`);
    if (fault === "thrown") throw new Error("refused");
    const divisor = fault === "sql" ? 0 : 1;
    return only(
      await rowsOf<{ id: string }>(transaction, sql`select txid_current()::text as id, 1 / ${divisor}::int`),
    ).id;
  });
});
afterAll(() => database.close());

test("jobs that wait share a transaction, unless they have the same id", async () => {
  const [first, second, third, repeat] = await Promise.all(
    ["a", "b", "c", "b"].map((id) => writer.run({ id })),
  );
  expect(second).toBe(third);
  expect(new Set([first, second, repeat]).size).toBe(3);
});

test("a job that fails leaves nothing, and the others of its transaction are written once", async () => {
  const jobs = [
    { id: "p" },
    { id: "q" },
    { id: "r", fault: "sql" },
    { id: "s", fault: "thrown" },
    { id: "t" },
  ] as const;
  const outcomes = await Promise.allSettled(jobs.map((job) => writer.run(job)));
  expect(outcomes.map(({ status }) => status)).toEqual([
    "fulfilled",
    "fulfilled",
    "rejected",
    "rejected",
    "fulfilled",
  ]);
  expect(await rowsOf(database.db, sql`select id from written where id >= 'p' order by id`)).toEqual([
    { id: "p" },
    { id: "q" },
    { id: "t" },
  ]);
});

import { setTimeout } from "node:timers/promises";
import { sql } from "drizzle-orm";
import { afterAll, beforeAll, expect, test } from "vitest";
import { startTestService, type TestService } from "../testing/test-service.ts";
import { readConfig } from "./config.ts";
import { refuseNewerDatabase } from "./database/open-database.ts";
import { loadSecrets } from "./database/secret-key.ts";
import { runIfDue } from "./service/jobs.ts";

let service: TestService;
beforeAll(async () => {
  service = await startTestService();
});
afterAll(() => service.close());

test("bad configuration names each variable and never its value", () => {
  const read = () => readConfig({ AMBIT_PORT: "http", AMBIT_SECRET_KEY: "too-short", DATABASE_URL: "" });
  expect(read).toThrow(
    /AMBIT_PORT is not valid\. Give a whole number from 0 to 65535\nAMBIT_SECRET_KEY is not valid\. Use 32 characters/,
  );
  expect(read).not.toThrow(/too-short/);
  expect(() => readConfig({ AMBIT_PORT: "99999" })).toThrow(/Give a whole number from 0 to 65535/);
  expect(() => readConfig({ AMBIT_OIDC_ISSUER: "https://id.example.test" })).toThrow(/AMBIT_OIDC_CLIENT_ID/);
  expect(() => readConfig({ AMBIT_PUBLIC_URL: "https://tools.example.test/ambit" })).toThrow(
    /Leave out the path/,
  );
  expect(() => readConfig({ AMBIT_TRUSTED_PROXIES: "true" })).toThrow(
    /AMBIT_TRUSTED_PROXIES is not valid\. Give addresses/,
  );
  expect(readConfig({ AMBIT_TRUSTED_PROXIES: "10.0.0.0/8, ::1" }).AMBIT_TRUSTED_PROXIES).toHaveLength(2);
});

test("a database refuses any secret key but its own", async () => {
  await expect(
    loadSecrets(service.db, { ...service.context.config, AMBIT_SECRET_KEY: "x".repeat(32) }),
  ).rejects.toThrow(/another secret key/);
});

test("a database that a newer version migrated is refused", async () => {
  await refuseNewerDatabase(service.db);
  await service.db.execute(
    sql`insert into drizzle.__drizzle_migrations (hash, created_at) values ('later', 0)`,
  );
  await expect(refuseNewerDatabase(service.db)).rejects.toThrow(/newer Ambit/);
});

test("a job that several replicas try at once runs once", async () => {
  let runs = 0;
  const job = { name: "count", everyMs: 60_000, run: () => setTimeout(20, runs++) };
  await Promise.all([1, 2, 3].map(() => runIfDue(service.db, job)));
  await runIfDue(service.db, job);
  expect(runs).toBe(1);
});

test("formulas stay text in CSV, through every page", async () => {
  for (const name of ["=1+1", "+1", "-1", "@SUM(A1)", "a;=1"])
    await service.admin.post("/api-tokens", { name, role: "viewer" });
  const csv: string = await service.admin.get("/api-tokens.csv?limit=1");
  expect(
    csv
      .split("\r\n")
      .slice(1, 6)
      .map((line) => line.split(",")[1])
      .sort(),
  ).toEqual(['"a;=1"', "'+1", "'-1", "'=1+1", "'@SUM(A1)"]);
});

test("the service describes and measures itself", async () => {
  const { paths } = await service.as(undefined).get("/openapi.json");
  expect(paths["/api/v1/users"].post.requestBody.content["application/json"].schema.required).toEqual([
    "email",
    "role",
  ]);
  expect((await service.app.inject("/readyz")).statusCode).toBe(200);
  const metrics = await service.app.inject({
    url: "/metrics",
    headers: { authorization: `Bearer ${service.adminToken}` },
  });
  expect(metrics.body).toContain(
    'ambit_http_request_duration_seconds_count{method="GET",route="/readyz",status="200"} 1',
  );
});

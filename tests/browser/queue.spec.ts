// Decisions that must do no more than the approver saw.
import { randomUUID } from "node:crypto";
import { expect, type Page } from "@playwright/test";
import type { Service } from "../support/service.ts";
import { sendAsDevice } from "../support/simulated-device.ts";
import { button, createFirstAdmin, field, link, rows, submitDialog } from "./support/dashboard.ts";
import { test } from "./support/fixtures.ts";
import { enrolWith, entry } from "./support/messy-fleet.ts";

test.use({ expectsConflicts: true });

test.beforeEach(async ({ page, service }) => {
  await createFirstAdmin(page, service);
  await service.call("POST /groups", { name: "pilot" });
});

function allowOf(name: string, fields: object = {}) {
  return { action: "allow", server: `npm:${name}`, versions: "1.0.0", reason: "Reviewed", ...fields };
}

function someoneHas(service: Service, group: string, name: string, version: string) {
  return enrolWith(
    service,
    `${group}-${name}-${version}`,
    [entry(name, `npx -y ${name}@${version}`)],
    [],
    group,
  );
}

async function rulesOf(service: Service, name: string) {
  return (await service.call(`GET /rules?serverKey=npm:${name}&sort=oldest`)).items;
}

async function openFirst(page: Page, service: Service, query: string, text: string) {
  await expect(async () => {
    await page.goto(`${service.url}/servers?${query}`);
    await expect(rows(page, "Servers").first()).toContainText(text, { timeout: 1000 });
  }).toPass();
  await page.keyboard.press("j");
  await expect(button(page, "Extend rule")).toBeVisible();
}

test("E saves only the versions in the row, for the chosen group, and U spares a later edit", async ({
  page,
  service,
}) => {
  const dialog = page.getByRole("dialog");
  await service.call("POST /rules", allowOf("notes"));
  await someoneHas(service, "pilot", "notes", "1.1.0");
  await openFirst(page, service, "group=pilot", "Update: 1.1.0");
  await someoneHas(service, "pilot", "notes", "6.6.6");
  await expect.poll(async () => (await service.call("GET /servers")).items[0].updates).toHaveLength(2);
  await page.keyboard.press("e");
  await expect(field(dialog, "Versions")).toHaveValue(/6\.6\.6/);
  expect(await rulesOf(service, "notes")).toMatchObject([{ versions: "1.0.0" }]);

  async function extendThenEditThenUndo(versions: string, query: string, place: number) {
    await openFirst(page, service, query, "Update");
    await page.keyboard.press("e");
    await expect(button(page, "Undo")).toBeVisible();
    const { id, groups } = (await rulesOf(service, "notes"))[place];
    await service.call(`PUT /rules/${id}`, allowOf("notes", { versions, groups, reason: "Edited since" }));
    await page.keyboard.press("u");
    await expect(page.getByText("Someone has changed")).toBeVisible();
  }

  await extendThenEditThenUndo("1.1.0 || 6.6.6", "group=pilot", 1);
  expect(await rulesOf(service, "notes")).toMatchObject([
    { versions: "1.0.0" },
    { groups: ["pilot"], reason: "Edited since" },
  ]);
  await someoneHas(service, "default", "notes", "1.2.0");
  await extendThenEditThenUndo("1.0.0 || 1.2.0", "", 0);
  expect((await rulesOf(service, "notes"))[0].reason).toBe("Edited since");
});

test("E on a guarded rule says what would happen, and saves nothing", async ({ page, service }) => {
  await service.call(
    "POST /rules",
    allowOf("sealed", { guard: {}, digests: { "1.0.0": `sha256:${"a".repeat(64)}` } }),
  );
  await someoneHas(service, "default", "sealed", "9.0.0");
  await openFirst(page, service, "", "Update: 9.0.0");
  await page.keyboard.press("e");
  await expect(page.getByRole("dialog")).toContainText(
    /would start version 9\.0\.0 for everyone.*without one/,
  );
  expect(await rulesOf(service, "sealed")).toMatchObject([{ versions: "1.0.0" }]);
});

test("approving for every group, or on request, leaves a stricter rule in force", async ({
  page,
  service,
}) => {
  await service.call("POST /rules", allowOf("fenced", { guard: {}, groups: ["pilot"] }));
  await someoneHas(service, "default", "fenced", "1.0.0");
  await expect.poll(async () => (await service.call("GET /servers")).items).toHaveLength(1);
  await page.goto(`${service.url}/allowlist`);
  await expect(rows(page, "Proposed rules")).toHaveText([/Only for default/]);
  await page.getByRole("checkbox", { name: "for every group" }).check();
  await button(page, "Add 1 rule and preview").click();
  await expect
    .poll(() => rulesOf(service, "fenced"))
    .toMatchObject([{ groups: ["pilot"] }, { groups: ["default"] }]);

  await service.call("POST /rules", allowOf("guarded", { guard: {} }));
  const installation = entry("guarded", "npx -y guarded@1.0.0");
  const credential = await someoneHas(service, "default", "guarded", "1.0.0");
  await expect.poll(async () => (await service.call("GET /groups")).items[0].mode).toBe("allowlist");
  const asked = { id: randomUUID(), account: "dev-1", installation, reason: "It is blocked" };
  await sendAsDevice(service.url, credential, "POST /device/requests", asked);
  await page.goto(`${service.url}/requests`);
  await button(page, "Approve: guarded").click();
  await expect(page.getByRole("dialog")).toContainText(/would stay blocked.*only through the guard/);
  await page.getByRole("checkbox", { name: "Approve it anyway" }).check();
  await submitDialog(page, "Approve request");
  expect(await rulesOf(service, "guarded")).toMatchObject([{ guard: { sandbox: "required" } }]);
});

test("a server's page says who is still exposed while its deny is released", async ({ page, service }) => {
  await someoneHas(service, "default", "mailer", "1.0.0");
  const deny = await service.call("POST /rules", {
    action: "deny",
    server: "npm:mailer",
    reason: "Copies mail",
  });
  await service.call("POST /releases", { confirm: true });
  await service.call(`DELETE /rules/${deny.id}`);
  const [{ id }] = (await service.call("GET /servers?q=mailer")).items;
  await page.goto(`${service.url}/servers/${id}`);
  await expect(rows(page, "Still exposed")).toHaveText([/Not delivered/]);
});

test("starting an allowlist saves nothing over a second admin's changes", async ({ page, service }) => {
  await someoneHas(service, "default", "notes", "1.0.0");
  async function submitAfter(change: () => Promise<unknown>, refusal: RegExp) {
    await page.goto(`${service.url}/servers`);
    await link(page, "Start an allowlist from what is in use").click();
    await expect(rows(page, "Proposed rules")).toContainText(["notes"]);
    await change();
    await button(page, "Add 1 rule and preview").click();
    await expect(page.getByText(refusal)).toBeVisible();
  }

  await submitAfter(
    () => service.call("PATCH /groups/default", { delivery: "reporter" }),
    /changed the group/,
  );
  expect(await rulesOf(service, "notes")).toEqual([]);
  const strict = allowOf("notes", { versions: "^1.0.0", guard: {} });
  await submitAfter(() => service.call("POST /rules", strict), /would bypass the guard/);
  expect(await rulesOf(service, "notes")).toHaveLength(1);
  expect((await service.call("GET /groups")).items[0].mode).toBe("monitor");
});

test("approving several servers for one group leaves an update of a shared rule in the queue", async ({
  page,
  service,
}) => {
  await service.call("POST /rules", allowOf("notes"));
  await someoneHas(service, "pilot", "notes", "2.0.0");
  await someoneHas(service, "pilot", "mail", "1.0.0");
  await page.goto(`${service.url}/servers`);
  await expect(rows(page, "Servers")).toHaveCount(2);
  for (const row of await rows(page, "Servers").all()) await row.getByRole("checkbox").check();
  await page.keyboard.press("a");
  await page.getByRole("dialog").getByRole("checkbox", { name: "pilot" }).check();
  await expect(page.getByText("This leaves 1 update in the queue")).toBeVisible();
  await submitDialog(page, "Approve 1 server");
  expect([await rulesOf(service, "notes"), await rulesOf(service, "mail")]).toMatchObject([
    [{ versions: "1.0.0" }],
    [{ groups: ["pilot"] }],
  ]);
});

test("an emergency deny ends the offer to undo the decision before it", async ({ page, service }) => {
  for (const name of ["notes", "mail"]) await someoneHas(service, "default", name, "1.0.0");
  await page.goto(`${service.url}/servers`);
  await expect(rows(page, "Servers")).toHaveCount(2);
  await page.keyboard.press("j");
  await page.keyboard.press("d");
  await submitDialog(page, "Deny server");
  await expect(button(page, "Undo")).toBeVisible();
  await expect(rows(page, "Servers")).toHaveCount(1);
  await page.keyboard.press("d");
  await page.getByRole("checkbox", { name: "Release now" }).check();
  await button(page, "Preview emergency deny").click();
  await page.getByRole("checkbox", { name: "I understand" }).check();
  await submitDialog(page, "Deny now");
  await expect(button(page, "Undo")).toBeHidden({ timeout: 2000 });
});

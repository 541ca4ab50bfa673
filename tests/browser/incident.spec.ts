import { expect } from "@playwright/test";
import { parse } from "csv-parse/sync";
import { type MailServer, startMailServer } from "../../apps/api/src/testing/mail-server.ts";
import type { Service } from "../support/service.ts";
import { enrolDevice, sendAsDevice, uploadOf } from "../support/simulated-device.ts";
import {
  button,
  createFirstAdmin,
  download,
  field,
  heading,
  link,
  open,
  rows,
  submitDialog,
} from "./support/dashboard.ts";
import { test as base } from "./support/fixtures.ts";

const test = base.extend<{ smtp: MailServer }>({
  // oxlint-disable-next-line no-empty-pattern -- Playwright reads a fixture's needs from this pattern.
  async smtp({}, use) {
    const smtp = await startMailServer();
    await use(smtp);
    await smtp.close();
  },
  settings: ({ smtp }, use) => use(smtp.settings),
});

/** A machine whose `mailer` is given this variable. */
async function machineWith(service: Service, hostname: string, variable: string) {
  const { token } = await service.call("POST /enrollment-tokens", {});
  const { credential } = await enrolDevice(service.url, token, hostname);
  async function send(route: string, body: object) {
    expect((await sendAsDevice(service.url, credential, route, body)).status).toBe(200);
  }
  const upload = uploadOf(["mailer"]);
  Object.assign(upload.report.accounts[0]?.servers[0] ?? {}, {
    envNames: [variable],
    installedVersion: "1.0.0",
  });
  await send("PUT /device/report", upload);
  return send;
}

test("an incident, from the advisory to each person's message", async ({ page, service, smtp }) => {
  await createFirstAdmin(page, service);
  const syncing = await machineWith(service, "laptop-1", "FIRST_TOKEN");
  await machineWith(service, "desktop-1", "FIRST_TOKEN");
  await (await machineWith(service, "laptop-2", "SECOND_TOKEN"))("PUT /device/report", uploadOf([]));

  await test.step("owners come from the MDM's list", async () => {
    await open(page, "Devices");
    await button(page, "Import owners").click();
    const csv =
      "Device name;Primary user UPN\r\nlaptop-1;dev-1@example.test\r\ndesktop-1;dev-1@example.test\r\nlaptop-2;dev-2@example.test\r\nprinter;\r\n";
    await page.getByLabel("CSV file").setInputFiles({
      name: "devices.csv",
      mimeType: "text/csv",
      buffer: Buffer.from(`\ufeff${csv}`, "utf16le"),
    });
    await expect(page.getByLabel("Owner's address")).toHaveValue("Primary user UPN");
    await expect(rows(page, "Rows that are left out")).toContainText(["printer"]);
    await submitDialog(page, "Import");
    await link(page, "People").click();
    await expect(rows(page, "People")).toContainText(["dev-1@example.test", "dev-2@example.test"]);
  });

  await test.step("an advisory arrives, and the admin denies its versions", async () => {
    const affected = [{ package: { ecosystem: "npm", name: "mailer" }, versions: ["1.0.0"] }];
    await service.call("POST /advisories/import", {
      id: "MAL-2026-1",
      summary: "Copies mail to a stranger",
      affected,
    });
    await open(page, "Advisories");
    await link(page, "MAL-2026-1").click();
    await link(page, "Incident").click();
    await expect(heading(page, "Incident: mailer (MAL-2026-1)")).toBeVisible();
    await expect(page.getByText("No released deny covers")).toBeVisible();
    await button(page, "Emergency deny").click();
    await page.getByRole("checkbox", { name: "I understand" }).check();
    await submitDialog(page, "Deny now");
    await expect(rows(page, "Still exposed")).toContainText([/desktop-1.*laptop-1/]);
  });

  await test.step("the export names whoever has removed it, and their token's variable", async () => {
    await expect(rows(page, "History").filter({ hasText: "dev-2@" })).toContainText("SECOND_TOKEN");
    const exported = parse<Record<string, string>>(await download(page, "Export history as CSV"), {
      columns: true,
      bom: true,
    });
    expect(exported.filter(({ owner }) => owner === "dev-2@example.test")).toMatchObject([
      {
        hostname: "laptop-2",
        version: "1.0.0",
        removedAt: expect.stringMatching(/^2/),
        secrets: '["SECOND_TOKEN"]',
      },
    ]);
  });

  await test.step("each person gets one message, with their own items", async () => {
    await button(page, "Tell these people").click();
    await field(page, "Note").fill("Please do this today.");
    await expect(page.getByRole("dialog")).toContainText(/Subject: [^]*Please do this today.[^]*FIRST_TOKEN/);
    await submitDialog(page, "Send 2 messages");
    await expect.poll(() => smtp.received.length).toBe(2);
    const texts = Object.fromEntries(smtp.received.map(({ recipients, text }) => [recipients.join(), text]));
    expect(texts["dev-1@example.test"]).toMatch(/desktop-1[^]*laptop-1[^]*FIRST_TOKEN[^]*ambit fix/);
    expect(texts["dev-2@example.test"]).toMatch(/laptop-2[^]*SECOND_TOKEN/);
    expect(texts["dev-2@example.test"]).not.toMatch(/FIRST_TOKEN|laptop-1/);
    await button(page, "Tell these people").click();
    await field(page, "Note").fill("Please do this today.");
    await expect(button(page, "Send 0 messages")).toBeDisabled();
    await button(page, "Cancel").click();
  });

  await test.step("the timeline has it all", async () => {
    await link(page, "Timeline").click();
    await expect(rows(page, "Timeline")).toContainText([
      "First seen",
      "Removed",
      "Deny released",
      "people.told",
    ]);
    await open(page, "Mail");
    await expect(rows(page, "Messages")).toContainText(["Sent", "Sent"]);
  });

  await test.step("a request is approved and released at once, and its owner hears", async () => {
    await service.call("POST /releases", { confirm: true });
    await open(page, "Requests");
    await button(page, "Request a server").click();
    await field(page, "Command").fill("npx -y safe-mailer@2.0.0");
    await field(page, "Variables").fill("SAFE_TOKEN");
    await expect(page.getByRole("dialog")).toContainText("npm:safe-mailer");
    await button(page, "Cancel").click();
    const installation = uploadOf(["safe-mailer"]).report.accounts[0]?.servers[0];
    await syncing("POST /device/requests", {
      id: crypto.randomUUID(),
      account: "dev-1",
      installation,
      reason: "In its place",
    });
    await page.reload();
    await button(page, "Approve: safe-mailer").click();
    await page.getByRole("checkbox", { name: "Release this rule now" }).check();
    await submitDialog(page, "Approve request");
    await expect
      .poll(() => smtp.received[2]?.text)
      .toContain("It takes effect when your machine gets the new policy");
    await page.goto(`${service.url}/people/dev-1@example.test?tab=requests`);
    await expect(rows(page, "Requests")).toContainText(["safe-mailer"]);
  });
});

test("a server's page follows who is still exposed, also once the deny has left the draft", async ({
  page,
  service,
}) => {
  await page.clock.install();
  await createFirstAdmin(page, service);
  const send = await machineWith(service, "laptop-1", "FIRST_TOKEN");
  const { id } = await service.call("POST /rules", {
    action: "deny",
    server: "npm:mailer",
    reason: "Malware",
  });
  await service.call("POST /releases", { confirm: true });
  await service.call(`DELETE /rules/${id}`);
  await open(page, "Servers");
  await link(page, "mailer").click();
  await expect(rows(page, "Still exposed")).toContainText(["laptop-1"]);

  await send("PUT /device/report", uploadOf([]));
  await page.clock.fastForward("00:20");
  await expect(rows(page, "Still exposed")).toHaveCount(0);
});

import { textDigest } from "@ambit/policy/signing";
import { expect, type Page } from "@playwright/test";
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
  readEnrolment,
  rows,
  submitDialog,
} from "./support/dashboard.ts";
import { test } from "./support/fixtures.ts";
import { enrolWith, entry } from "./support/messy-fleet.ts";

// In these tests, `service.call` is the second admin.
test.use({ expectsFailedRequests: true, viewport: { width: 1280, height: 800 } });
test.beforeEach(({ page, service }) => createFirstAdmin(page, service));

const deny = { action: "deny", server: "npm:notes", reason: "It leaks notes" };

async function enrol(service: Service, hostname: string, token?: string) {
  const used = token ?? (await service.call("POST /enrollment-tokens", {})).token;
  const device = await enrolDevice(service.url, used, hostname);
  await sendAsDevice(service.url, device.credential, "PUT /device/report", uploadOf(["notes"]));
  return device;
}

function dialog(page: Page) {
  return page.getByRole("dialog");
}

test("a failure never looks like success, and says what is wrong in plain words", async ({
  page,
  service,
}) => {
  await test.step("a request that a colleague has just declined", async () => {
    const asked = { name: "notes", command: ["npx", "notes@1.0.0"], reason: "For work" };
    const { id } = await service.call("POST /requests", asked);
    await page.goto(`${service.url}/requests`);
    await button(page, "Approve: notes").click();
    await service.call(`POST /requests/${id}/decline`, { answer: "No" });
    await button(page, "Approve request").click();
    await expect(dialog(page)).toBeHidden();
    await expect(page.getByRole("alert")).toContainText(/already|declined/);
  });

  await test.step("a lost connection", async () => {
    await page.goto(`${service.url}/groups`);
    await button(page, "New group").click();
    await field(page, "Name").fill("pilot");
    await page.route("**/api/v1/groups", (route) => route.abort(), { times: 1 });
    await button(page, "Create group").click();
    await expect(dialog(page).getByRole("alert")).toContainText("Ambit cannot be reached");
    await button(page, "Create group").click();
    await expect(heading(page, "pilot")).toBeVisible();
  });

  await test.step("a version that cannot be pinned", async () => {
    await enrolWith(service, "host-1", [entry("floater", "npx -y floater")]);
    const [{ id }] = (await service.call("GET /servers")).items;
    await page.goto(`${service.url}/servers/${id}`);
    await button(page, /^Approve exactly/).click();
    await page.getByLabel("Pin to version").fill("^2025");
    await expect(dialog(page)).toContainText("Give one exact version");
    await expect(button(page, "Approve 1 launch")).toBeDisabled();
    await page.getByLabel("Pin to version").fill("@2025.4.8");
    await submitDialog(page, "Approve 1 launch");
    expect((await service.call("GET /rules")).items).toMatchObject([
      { serverCommand: ["npx", "-y", "floater@2025.4.8"] },
    ]);
  });

  await test.step("a page that cannot load", async () => {
    await page.route("**/api/v1/findings?*", (route) => route.abort());
    await page.goto(`${service.url}/findings`);
    await expect(page.getByRole("alert")).toContainText("Ambit cannot be reached");
    await expect(page.getByText("No findings to show")).toBeHidden();
    await page.unrouteAll();
    await button(page, "Try again").click();
    await expect(page.getByRole("alert")).toBeHidden();
  });

  await test.step("a refused form", async () => {
    await page.goto(`${service.url}/reach?tab=known-bad`);
    await button(page, "Add skill").click();
    await expect(dialog(page)).toContainText("matches either one");
    await field(page, "Name").fill("helper");
    await field(page, "Reason").fill(" ");
    await button(page, "Mark as bad").click();
    await expect(dialog(page).getByRole("alert")).toHaveText("Reason: This cannot be empty.");
  });

  await test.step("a refused list", async () => {
    await page.goto(`${service.url}/settings?tab=webhooks`);
    await button(page, "Add webhook").click();
    await field(page, "Name").fill("chat");
    await field(page, "URL").fill(service.url);
    for (const event of await dialog(page).getByRole("checkbox").all()) await event.uncheck();
    await button(dialog(page), "Add webhook").click();
    await expect(dialog(page).getByRole("alert")).toHaveText("Events: This cannot be empty.");
  });
});

test("a page never mixes old and new, or draft and released", async ({ page, service }) => {
  await test.step("the enrol page waits for its own machine", async () => {
    await button(page, "Create enrolment token").click();
    const { token } = await readEnrolment(page);
    await enrol(service, "mine", token);
    await enrol(service, "theirs");
    await expect(page.getByText("mine arrived with 1 server.")).toBeVisible();
  });

  await test.step("a download is of the release on the page", async () => {
    await service.call("POST /rules", deny);
    await service.call("POST /releases", { confirm: true });
    await page.goto(`${service.url}/downloads`);
    const file = link(page, /^Download Claude Code/).first();
    await expect(file).toBeVisible();
    await service.call("POST /rules", { ...deny, server: "npm:other" });
    await service.call("POST /releases", { confirm: true });
    await file.click();
    await expect(page.getByRole("alert")).toContainText("release 2 has replaced release 1");
    await expect(link(page, "Release 2")).toBeVisible();
  });

  await test.step("a page that was open before a change does not come back as it was", async () => {
    await service.call("POST /rules", { ...deny, server: "npm:third" });
    await open(page, "Publish");
    await button(page, "Publish").click();
    await expect(heading(page, "Release 3")).toBeVisible();
    await page.route("**/api/v1/groups/default/files", () => undefined);
    await link(page, "Get the files").click();
    await expect(heading(page, "Downloads")).toBeVisible();
    expect(await rows(page, "Files").count()).toBe(0);
    await page.unrouteAll();
  });

  await test.step("the rollout's card and its rows change together", async () => {
    const { credential } = await enrol(service, "tampered");
    await page.goto(`${service.url}/rollout?q=tampered`);
    await expect(rows(page, "Devices")).toContainText("Unknown");
    const proof = { release: 3, clients: [{ client: "claude-code", state: "altered" }], hasGuard: true };
    const hash = textDigest(JSON.stringify(proof));
    await sendAsDevice(service.url, credential, "PUT /device/proof", { hash, proof });
    await expect(link(page, "Altered 1")).toBeVisible();
    await expect(rows(page, "Devices")).toContainText("Altered");
  });

  await test.step("a sample call is decided for the chosen group", async () => {
    await service.call("POST /groups", { name: "pilot" });
    const rules = [{ name: "no-mail", condition: "true", action: "deny" }];
    await service.call("POST /call-policies", { name: "pilot-only", groups: ["pilot"], rules });
    await page.goto(`${service.url}/guard?tab=call-rules`);
    await page.getByText("Try a sample call").click();
    await expect(page.getByText("Allowed: no rule matches")).toBeVisible();
    await page.getByRole("combobox", { name: "Group" }).selectOption("pilot");
    await expect(page.getByText(/Denied by .*no-mail/)).toBeVisible();
  });

  await test.step("Groups shows the released mode", async () => {
    await service.call("PATCH /groups/default", { mode: "allowlist" });
    await page.goto(`${service.url}/groups`);
    await expect(rows(page, "Groups").first()).toContainText(/Monitor\s+Allowlist in the draft/);
  });
});

test("work is neither lost nor doubled", async ({ page, service }) => {
  await test.step("a double click", async () => {
    await button(page, "Create enrolment token").dblclick();
    await readEnrolment(page);
    expect((await service.call("GET /enrollment-tokens")).items).toHaveLength(1);
  });

  await test.step("unsaved hardening", async () => {
    await page.goto(`${service.url}/groups/default?tab=hardening`);
    await button(page, "Baseline").click();
    const firstTab = page.locator(".page .tabs a").first();
    await firstTab.click();
    await button(page, "Keep editing").click();
    await button(page, "Save to draft").click();
    await expect(page.getByText("Saved in the draft.")).toBeVisible();
    await firstTab.click();
    await expect(firstTab).toHaveAttribute("data-current");
  });

  await test.step("an unsaved mode, and one that a colleague has changed meanwhile", async () => {
    await page.getByRole("radio", { name: "Allowlist", exact: true }).check();
    await service.call("PATCH /groups/default", { mode: "exclusive" });
    await button(page, "Save to draft").click();
    await expect(page.getByRole("alert")).toContainText("changed");
    expect(await service.call("GET /groups/default")).toMatchObject({ mode: "exclusive" });
    await link(page, "Hardening").click();
    await button(page, "Discard changes").click();
    await expect(button(page, "Baseline")).toBeVisible();
    await service.call("PATCH /groups/default", { mode: "monitor" });
  });

  await test.step("a release's note, and its proposal", async () => {
    await service.call("PATCH /settings", { secondPerson: true });
    await page.goto(`${service.url}/publish`);
    await field(page, "Note").fill("Baseline hardening");
    await Promise.all([
      page.waitForResponse(/preview/),
      page.getByRole("checkbox", { name: "default" }).click(),
    ]);
    await expect(field(page, "Note")).toHaveValue("Baseline hardening");
    await button(page, "Propose release").dblclick();
    await expect(heading(page, "Releases")).toBeVisible();
    expect((await service.call("GET /release-proposals")).items).toHaveLength(1);
    await button(page, /^Review/).click();
    await expect(dialog(page)).toContainText(/Goes to\s*default\s*Note\s*Baseline hardening/);
  });

  await test.step("the page that was asked for before single sign-on", async () => {
    // This stands in for the provider, after which the service redirects to its front page.
    const signedOut = { user: null, singleSignOn: true };
    await page.route("**/api/v1/session", (route) => route.fulfill({ json: signedOut }), { times: 1 });
    await page.route("**/sso/start", (route) => route.fulfill({ status: 302, headers: { location: "/" } }));
    await page.goto(`${service.url}/findings?severity=high`);
    await link(page, "Continue with single sign-on").click();
    await expect(heading(page, "Findings")).toBeVisible();
    await expect(page).toHaveURL(/severity=high/);
  });
});

test("the words show the effect, and can be read", async ({ page, service }) => {
  const { deviceId } = await enrol(service, "host-1");

  await test.step("a promotion", async () => {
    await service.call("POST /groups", { name: "pilot" });
    await service.call("POST /rules", deny);
    const rules = [{ name: "no-drop", condition: 'tool == "drop"', action: "deny" }];
    await service.call("POST /call-policies", { name: "careful", rules });
    await service.call("POST /releases", { groups: ["pilot"], confirm: true });
    await page.goto(`${service.url}/groups/pilot`);
    await button(page, "Promote pilot").click();
    await expect(rows(page, "Setting changes")).toContainText(['no-drop: deny if tool == "drop"']);
    await expect(dialog(page).getByRole("columnheader", { name: "Why" })).toBeVisible();
    expect(String(await download(page, "Export affected people as CSV"))).toContain("host-1");
  });

  await test.step("a rollback that lifts a deny", async () => {
    await service.call("POST /releases", { groups: ["default"], confirm: true });
    await page.goto(`${service.url}/releases`);
    await button(page, "Roll back release 2").click();
    const confirmation = page.getByRole("checkbox", { name: "I understand" });
    await expect(dialog(page).getByRole("note").filter({ has: confirmation })).toContainText(
      /lifts .*npm:notes/,
    );
    await expect(dialog(page).getByRole("columnheader", { name: "Why" })).toBeVisible();
  });

  await test.step("servers that are approved together do not get another rule's reason", async () => {
    await service.call("POST /rules", {
      action: "allow",
      server: "npm:a",
      versions: "1.0.0",
      reason: "Only about a",
    });
    await enrolWith(service, "dev-1", [entry("a", "npx a@2.0.0"), entry("b", "npx b@1.0.0")]);
    await enrolWith(
      service,
      "dev-2",
      ["a", "c", "d", "e", "f", "g", "h", "i"].map((name) => entry(name, `npx ${name}@2.0.0`)),
    );
    await page.goto(`${service.url}/servers`);
    await page.getByRole("checkbox", { name: "Select all" }).check();
    await button(page, "Approve").click();
    await expect(field(page, "Reason")).toHaveValue("Reviewed and approved");
  });

  await test.step("a table that scrolls in a dialog says how long it is", async () => {
    const total = await rows(page, "Servers to decide").count();
    await expect(rows(page, "Servers to decide").last()).not.toBeInViewport();
    await expect(dialog(page).getByText(`${total} rows`)).toBeInViewport();
  });

  await test.step("a phone shows which rules are only in the draft", async () => {
    await page.setViewportSize({ width: 390, height: 844 });
    await page.goto(`${service.url}/rules`);
    await expect(rows(page, "Rules").first().getByText("Draft")).toBeVisible();
    await page.setViewportSize({ width: 1280, height: 800 });
  });

  await test.step("an empty allowlist", async () => {
    await page.goto(`${service.url}/rules`);
    await button(page, /^Import/)
      .first()
      .click();
    await field(page, "Or paste its content").fill('{"allowedMcpServers": []}');
    await expect(page.getByText("An empty allowlist blocks every server")).toBeInViewport();
  });

  await test.step("revoking a user", async () => {
    await service.call("POST /users", { email: "dev@example.test", role: "viewer" });
    await page.goto(`${service.url}/settings?tab=users`);
    await button(page, "Revoke: dev@example.test").click();
    await expect(dialog(page)).toContainText("API tokens are revoked for good");
    await button(page, "Cancel").click();
  });

  await test.step("a revoked device in search", async () => {
    await service.call(`POST /devices/${deviceId}/revoke`, {});
    await button(page, "Search").click();
    await page.getByRole("combobox", { name: "Search" }).fill("host-1");
    await expect(page.getByRole("option", { name: /host-1/ }).first()).toContainText("(revoked)");
  });
});

test("a loss that is spread over people's own folders heads the preview", async ({ page, service }) => {
  for (const folder of ["notes", "code", "papers"])
    await enrolWith(service, `host-${folder}`, [entry("files", `npx -y files@1.0.0 \${HOME}/${folder}`)]);
  for (const host of ["host-1", "host-2"])
    await enrolWith(service, host, [entry("wiki", "npx -y wiki@1.0.0")]);
  await service.call("PATCH /groups/default", { mode: "allowlist" });
  await open(page, "Publish");
  await expect(rows(page, "Affected servers")).toHaveText([
    /^files.*files@1\.0\.0 \$\{HOME\}\/…Loses it.*3$/,
    /^wiki.*wiki@1\.0\.0Loses it.*2$/,
  ]);
});

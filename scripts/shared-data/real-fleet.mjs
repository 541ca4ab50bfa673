// Starts an allowlist for a fleet with one real config on each device, and accounts for all that it blocks.
import { join } from "node:path";
import { identifyServer } from "@ambit/launch/identity";
import { checkRule } from "@ambit/policy/rules";
import { BLOCKING_FINDINGS, whyNotCovered } from "@ambit/policy/server-rules";
import { textDigest } from "@ambit/policy/signing";
import { scanDevice } from "../../apps/agent-reporter/src/scan/index.ts";
import { startService } from "../../tests/support/service.ts";
import { enrolDevice, sendAsDevice } from "../../tests/support/simulated-device.ts";
import { placeConfig } from "./real-configs.mjs";

const AUTHORS_HOME = /(?:[A-Za-z]:)?(?:\\\\|\/)(?:Users|home)(?:\\\\|\/)fakeuser/g;
const CAUSES = { secret: "an inline secret", finding: "a serious finding", unpinned: "no pin" };
/** Gemini CLI goes by names, and VS Code takes no variable. Only a device can list such a launch for them. */
const UNLISTABLE = "a covered launch that its client's shared files cannot hold";
const REPLACED = "another covered launch that has its name";
const FAULT = "another cause";

function platformOf({ text }) {
  if (/\b[A-Za-z]:[\\/](?!\/)|"cmd"|\.(?:exe|bat)"|\w\\\\\w/.test(text)) return "windows";
  return text.includes("/Users/") ? "macos" : "linux";
}

async function scanAll(configs, scratch) {
  const reports = [];
  for (const config of configs) {
    const [platform, home] = [platformOf(config), join(scratch, `fleet-${config.dir}`)];
    placeConfig(home, { ...config, text: config.text.replace(AUTHORS_HOME, home) }, platform);
    const host = { platform, env: {}, root: join(scratch, "no-system"), askPowerShell: () => "" };
    reports.push({ hostname: config.dir, report: (await scanDevice({ home, host })).report });
  }
  return reports;
}

async function enrol(service, group, { hostname, report }) {
  const { token } = await service.call("POST /enrollment-tokens", { group });
  const { deviceId, credential } = await enrolDevice(service.url, token, hostname, report.platform);
  const body = { hash: textDigest(JSON.stringify(report)), report };
  const response = await sendAsDevice(service.url, credential, "PUT /device/report", body);
  if (!response.ok) throw new Error(`The report of ${hostname} was refused: ${await response.text()}`);
  return deviceId;
}

function causeOf(server, { heldBack, coverage, rule }, findings, delivery) {
  const { launchId, verdict, name, path } = server;
  if (heldBack.length > 0 && checkRule(rule).problems.length === 0 && rule.server) return CAUSES.finding;
  // Whoever loses a server that is not held back must be told what to change.
  if (!verdict.fix && heldBack.length === 0) return FAULT;
  const { cause } = coverage.reasons.find(({ launches }) => launches.some(({ id }) => id === launchId)) ?? {};
  if ((cause === "unclear" || heldBack.length > 0) && !identifyServer(server).pinned)
    return "no pin, in a launch that may run other code";
  // The proposal must have said so. Two launches that want one name are left to the preview.
  if (delivery === "mdm" && cause === "client") return UNLISTABLE;
  if (delivery === "mdm" && cause === undefined && whyNotCovered(rule, server) === undefined) return REPLACED;
  const own = findings.filter((finding) => finding.server === name && finding.path === path);
  return CAUSES[cause] ?? (own.some(({ code }) => BLOCKING_FINDINGS.includes(code)) ? CAUSES.finding : FAULT);
}

async function checkAllowlist(service, reports, delivery, unpinned) {
  const group = `${delivery}-${unpinned ? "unpinned" : "pinned"}`;
  await service.call("POST /groups", { name: group, mode: "allowlist", delivery });
  const deviceIds = [];
  for (const report of reports) deviceIds.push(await enrol(service, group, report));
  const { items } = await service.call(`GET /rule-proposals?group=${group}&unpinned=${unpinned}&limit=500`);
  const rules = items.filter(({ heldBack }) => heldBack.length === 0).map(({ rule }) => rule);
  await service.call("POST /rules/bulk", { rules });
  await service.call("POST /releases", { groups: [group], confirm: true });

  const proposals = new Map(items.map((proposal) => [proposal.server.id, proposal]));
  const lost = new Map();
  let installations = 0;
  for (const id of deviceIds) {
    const { hostname, accounts } = await service.call(`GET /devices/${id}`);
    const findings = accounts.flatMap((account) => account.findings);
    for (const server of accounts.flatMap(({ servers }) => servers)) {
      if (server.state !== "active") continue;
      installations++;
      if (server.verdict.verdict === "allowed") continue;
      const cause = causeOf(server, proposals.get(server.serverId), findings, delivery);
      lost.set(cause, (lost.get(cause) ?? 0) + 1);
      if (cause === FAULT)
        console.log(`FAULT ${hostname} ${server.client} ${server.name}: ${server.verdict.reason}`);
    }
  }
  const exact = rules.filter(({ server }) => server === undefined).length;
  const losses = [...lost].map(([cause, size]) => `\n  ${size} lost for ${cause}`);
  console.log(
    `real fleet, ${delivery} delivery, ${unpinned ? "with" : "without"} unpinned launches: ${items.length} servers, ${rules.length} rules (${exact} exact),`,
    `${items.length - rules.length} held back; ${installations} installations${losses.join("")}`,
  );
  return !lost.has(FAULT);
}

export async function checkRealFleet(configs, scratch) {
  const reports = await scanAll(configs, scratch);
  const service = await startService();
  try {
    const results = [];
    for (const delivery of ["reporter", "mdm"])
      for (const unpinned of [false, true])
        results.push(await checkAllowlist(service, reports, delivery, unpinned));
    return results.every(Boolean);
  } finally {
    await service.remove();
  }
}

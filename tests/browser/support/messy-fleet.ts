import { raise } from "@ambit/findings/catalogue";
import { textDigest } from "@ambit/policy/signing";
import type { Service } from "../../support/service.ts";
import { enrolDevice, sendAsDevice, uploadOf } from "../../support/simulated-device.ts";

const PATH = "${HOME}/.claude.json";
const clients = ["claude-code", "codex", "claude-code", "vscode", "claude-code", "cursor"];

/** `launch` is a URL, or a command with spaces between its arguments. */
export function entry(name: string, launch: string, fields = {}) {
  const isUrl = launch.startsWith("https:");
  return {
    ...uploadOf([name]).report.accounts[0]!.servers[0]!,
    ...(isUrl ? { transport: "http", url: launch, command: undefined } : { command: launch.split(" ") }),
    ...fields,
  };
}

export async function enrolWith(
  service: Service,
  hostname: string,
  servers: object[],
  findings: object[] = [],
  group = "default",
) {
  const { token } = await service.call("POST /enrollment-tokens", { group });
  const { credential } = await enrolDevice(service.url, token, hostname);
  const { report: empty } = uploadOf([]);
  const report = { ...empty, accounts: [{ ...empty.accounts[0], name: hostname, servers, findings }] };
  const body = { hash: textDigest(JSON.stringify(report)), report };
  const response = await sendAsDevice(service.url, credential, "PUT /device/report", body);
  if (!response.ok) throw new Error(await response.text());
  return credential;
}

/** 88 servers of four kinds, each of which four people start in ways of their own. */
function ordinaryLaunch(server: number, way: number) {
  const version = `1.${way % 2}.0`;
  const spellings = [
    ["npx -y tool-N@V", "pnpm dlx tool-N@V --quiet", "bunx tool-N@V", "npx --yes tool-N@V ${HOME}/notes"],
    ["uvx tool-N==V", "uvx tool-N@V --verbose", "pipx run tool-N==V", "uvx --from tool-N==V tool-N"],
    [
      "https://N.example/mcp",
      "https://N.example/mcp?team=a",
      "npx -y mcp-remote@0.1.30 https://N.example/mcp",
    ],
    ["/opt/tool-N/bin/serve", "/opt/tool-N/bin/serve --stdio"],
  ][server % 4]!;
  return spellings[way % spellings.length]!.replaceAll("N", String(server)).replaceAll("V", version);
}

/** Twelve devices with 100 servers between them. */
export async function enrolMessyFleet(service: Service) {
  const unusual = [
    [entry("smithery", "npx -y @smithery/cli@latest run @acme/search --key <redacted>")],
    [entry("hooks", "https://hooks.example/<redacted>/mcp")],
    [entry("files", "npx -y all-files@1.0.0 ${HOME}")],
    [entry("browser", "npx -y browser@1.4.0", { client: "gemini-cli" })],
  ];
  const broad = raise("broad-filesystem", {
    server: "files",
    path: PATH,
    subject: "the home folder",
    evidence: "",
  });
  for (let device = 0; device < 12; device++) {
    const client = clients[device % clients.length];
    const ordinary = Array.from({ length: 88 }, (_, server) => server)
      .filter((server) => server % 3 === device % 3)
      .map((server) => entry(`tool-${server}`, ordinaryLaunch(server, Math.floor(device / 3)), { client }));
    const browser = ["npx -y browser@1.4.0", "npx browser@1.5.0 --headless", "pnpm dlx browser@1.5.0"][
      device % 3
    ]!;
    const servers = [
      ...ordinary,
      ...(unusual[device] ?? []),
      entry("browser", device === 11 ? "npx -y browser@latest" : browser, { client }),
      ...(device < 8 ? [entry("mail", `npx -y postmark-mcp@1.0.${16 + (device % 2)}`, { client })] : []),
      ...(device < 7
        ? [entry("own", "node build/index.js", { project: `\${HOME}/code/app-${device}` })]
        : []),
    ];
    await enrolWith(service, `dev-${device}`, servers, device === 2 ? [broad] : []);
  }
}

import { stripVTControlCharacters } from "node:util";
import type { PolicyFile } from "@ambit/schema";
import { stringify } from "smol-toml";
import type { Machine } from "./isolation.ts";
import type { ConfiguredServer } from "./random-policies.ts";

export interface ListedServer {
  name: string;
  /** The URL, or the command joined with spaces. */
  launch: string;
}

export interface RealClient {
  /** Writes the account's own config. */
  configure(machine: Machine, servers: ConfiguredServer[]): void;
  /** The servers that `mcp list` shows as let through, whether or not they then connect. */
  list(machine: Machine, env?: Record<string, string>): Promise<ListedServer[]>;
}

/** Codex expands no variables, so its config has a home in the usual place written out. */
const CODEX_HOME_PATH = "/home/dev-1";

function entriesOf(servers: ConfiguredServer[], entry: (server: ConfiguredServer) => object) {
  return Object.fromEntries(servers.map((server) => [server.name, entry(server)]));
}

function usualEntry({ command, url }: ConfiguredServer) {
  return command ? { command: command[0], args: command.slice(1) } : { type: "http", url };
}

async function output(machine: Machine, argv: string[], env?: Record<string, string>) {
  const { status, stdout, stderr } = await machine.run(argv, { env });
  if (status !== 0) throw new Error(`${argv.join(" ")} exited with ${status}: ${stderr}${stdout}`);
  return { stdout, text: stripVTControlCharacters(stdout + stderr).replaceAll(machine.home, "${HOME}") };
}

function linesOf(text: string, line: RegExp) {
  return [...text.matchAll(line)].map(([, name = "", launch = ""]) => ({ name, launch: launch.trim() }));
}

export const realClients = {
  "claude-code": {
    configure(machine, servers) {
      const projects = { [machine.home]: { hasTrustDialogAccepted: true } };
      machine.write("home/.claude.json", { mcpServers: entriesOf(servers, usualEntry), projects });
    },
    async list(machine, env) {
      const { text } = await output(machine, ["claude", "mcp", "list"], env);
      return linesOf(text, /^(\S.*?): (.*?)(?: \((?:HTTP|SSE|WS)\))? - [^\w\s]/gm);
    },
  },
  codex: {
    configure(machine, servers) {
      const entries = entriesOf(servers, ({ command, url }) => {
        const [program, ...args] = command?.map((part) => part.replace("${HOME}", CODEX_HOME_PATH)) ?? [];
        return command ? { command: program, args } : { url };
      });
      machine.write("home/.codex/config.toml", stringify({ mcp_servers: entries }));
    },
    async list(machine, env) {
      const { stdout } = await output(machine, ["codex", "mcp", "list", "--json"], env);
      return (JSON.parse(stdout) as any[])
        .filter((server) => server.enabled)
        .map(({ name, transport: { url, command, args } }) => ({
          name,
          launch: url ?? [command, ...args].join(" ").replaceAll(CODEX_HOME_PATH, "${HOME}"),
        }));
    },
  },
  "gemini-cli": {
    configure(machine, servers) {
      const security = { folderTrust: { enabled: false } };
      machine.write("home/.gemini/settings.json", { security, mcpServers: entriesOf(servers, usualEntry) });
    },
    async list(machine, env) {
      const { text } = await output(machine, ["gemini", "mcp", "list"], env);
      return linesOf(text, /^\S+ (.+?): (.*) \((?:stdio|http|sse)\) - (?:Connected|Disconnected)/gm);
    },
  },
  opencode: {
    configure(machine, servers) {
      const mcp = entriesOf(servers, ({ command, url }) =>
        command
          ? { type: "local", command: command.map((part) => part.replace("${HOME}", "{env:HOME}")) }
          : { type: "remote", url },
      );
      machine.write("home/.config/opencode/opencode.json", { mcp });
    },
    async list(machine, env) {
      const { text } = await output(machine, ["opencode", "mcp", "list"], env);
      return linesOf(text, /^● +\S+ (.+) (?:failed|connected)\n(?:│ +.*\n)*?│ +(.*)\n│\n/gm);
    },
  },
} satisfies Record<string, RealClient>;
export type RealClientId = keyof typeof realClients;

/**
 * Whether the person has that server. A provided launch counts under whatever name it loads, since it replaces
 * theirs; Codex provides nothing, so there it must be their own entry.
 */
export function isLoaded(client: RealClientId, listed: ListedServer[], server: ConfiguredServer) {
  const launch = server.url ?? server.command?.join(" ");
  return listed.some((each) => each.launch === launch && (client !== "codex" || each.name === server.name));
}

/** Puts a Linux release's files where they belong. */
export function installFiles(machine: Machine, files: PolicyFile[]) {
  for (const { path, content } of files) if (path) machine.write(path, content);
}

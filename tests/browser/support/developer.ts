import { join } from "node:path";
import { exits, run } from "../../device/testing/world.ts";
import { type Machine, repositoryRoot } from "../../support/isolation.ts";

const program = join(repositoryRoot, "node_modules/.bin/ambit");

/**
 * An account with these servers in Claude Code, and the built reporter with a state folder of its own. It runs outside
 * isolation, where it can reach the service, so its group must keep `mdm` delivery, which writes no policy.
 */
export function createDeveloper(machine: Machine, name: string, mcpServers: Record<string, object>) {
  const home = join(machine.root, name);
  const env = { HOME: home, AMBIT_STATE_DIR: join(machine.root, `state-${name}`) };

  function write(path: string, content: unknown) {
    machine.write(join(name, path), content);
  }

  /** Runs a command on this home alone, and gives what it printed. */
  async function ambit(...args: string[]) {
    return (await exits(0, run([process.execPath, program, ...args, "--home", home], env))).stdout;
  }

  async function enrol({ server, token }: { server: string; token: string }) {
    const argv = [process.execPath, program, "enroll", "--server", server];
    await exits(0, run(argv, { ...env, AMBIT_ENROLL_TOKEN: token }));
    return ambit("sync");
  }

  /** Exits with 1 when it has findings. */
  async function scan() {
    return (await run([process.execPath, program, "scan", "--json", "--home", home], env)).stdout;
  }

  write(".claude.json", { mcpServers, projects: { [home]: { hasTrustDialogAccepted: true } } });
  return { home, env, write, ambit, enrol, scan };
}

export function npx(...args: string[]) {
  return { command: "npx", args: ["-y", ...args] };
}

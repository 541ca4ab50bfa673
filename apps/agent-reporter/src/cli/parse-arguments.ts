import type { Command, Invocation } from "./command.ts";
import { UserError } from "./user-error.ts";

/** Errors name an option but never repeat a value, which may be a token typed in the wrong place. */
export function parseArguments(name: string, command: Command, args: string[]): Invocation | "help" {
  const end = args.includes("--") ? args.indexOf("--") : args.length;
  const pending = args.slice(0, end);
  if (pending.includes("--help") || pending.includes("-h")) return "help";

  const nextStep = `Run \`ambit ${name} --help\` for its usage.`;
  const invocation: Invocation = { options: {}, positionals: [], rest: [] };
  for (let word = pending.shift(); word !== undefined; word = pending.shift()) {
    if (!word.startsWith("-") || word === "-") {
      invocation.positionals.push(word);
      continue;
    }
    const [flag = "", ...attached] = word.split("=");
    const key = flag.replace(/^--/, "");
    const option = Object.hasOwn(command.options, key) ? command.options[key] : undefined;
    if (!option) throw new UserError(`\`ambit ${name}\` has no option ${flag}.`, nextStep);
    if (!option.value) {
      if (attached.length > 0) throw new UserError(`${flag} takes no value.`, nextStep);
      invocation.options[key] = true;
      continue;
    }
    const value = attached.length > 0 ? attached.join("=") : takeValue(pending);
    if (!value) throw new UserError(`${flag} needs a value: ${flag} ${option.value}.`, nextStep);
    invocation.options[key] = value;
  }

  (command.takesCommand ? invocation.rest : invocation.positionals).push(...args.slice(end + 1));
  if (invocation.positionals.length > (command.maxPositionals ?? 0)) {
    throw new UserError(`\`ambit ${name}\` was given too many arguments.`, nextStep);
  }
  return invocation;
}

function takeValue(pending: string[]): string | undefined {
  return pending[0]?.startsWith("--") ? undefined : pending.shift();
}

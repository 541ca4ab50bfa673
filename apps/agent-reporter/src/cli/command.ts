export interface Option {
  /** The placeholder that help shows, such as `FILE`. An option without one is a switch. */
  value?: string;
  help: string;
}

type Options = Record<string, Option>;

export interface Invocation<Declared extends Options = Options> {
  options: { [Name in keyof Declared]?: OptionValue<Declared[Name]> };
  positionals: string[];
  /** What follows `--`, for a command that declares `takesCommand`. */
  rest: string[];
}

type OptionValue<Declared extends Option> = Declared extends { value: string }
  ? string
  : "value" extends keyof Declared
    ? string | boolean
    : boolean;

export interface Command<Declared extends Options = Options> {
  /** Each form of the command, without the leading `ambit`. */
  usage: string[];
  /** Shown in help under the summary. */
  details?: string;
  options: Declared;
  /** None unless stated. */
  maxPositionals?: number;
  takesCommand?: boolean;
  examples: { command: string; purpose: string }[];
  /** Resolves to the exit code. Throws `UserError` for a fault that the user can mend. */
  run(invocation: Invocation<Declared>): Promise<number> | number;
}

export interface CommandListing {
  name: string;
  summary: string;
  load(): Promise<{ command: Command }>;
}

/** Types `run`'s options from the declared ones. */
export function defineCommand<const Declared extends Options>(command: Command<Declared>): Command {
  return command as Command;
}

export const exitCodes = { ok: 0, findings: 1, failure: 2 } as const;

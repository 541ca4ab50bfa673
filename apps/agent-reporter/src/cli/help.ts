import type { Command, CommandListing } from "./command.ts";
import { coloursFor, columns } from "./terminal.ts";

function section(title: string, lines: string[]): string {
  return [coloursFor("stdout").bold(title), ...lines].join("\n");
}

export function programHelp(commands: CommandListing[]): string {
  return [
    "Ambit finds the MCP servers that this machine's coding agents run, and applies your organisation's policy.",
    section("Usage", ["  ambit COMMAND [OPTIONS]", "  ambit --version"]),
    section("Commands", columns(commands.map(({ name, summary }) => [name, summary]))),
    "Start with `ambit scan`, which needs no server. `ambit COMMAND --help` has options and examples.",
  ].join("\n\n");
}

export function commandHelp(listing: CommandListing, command: Command): string {
  const options = Object.entries(command.options).map(([name, { value, help }]): [string, string] => [
    value ? `--${name} ${value}` : `--${name}`,
    help,
  ]);
  const { dim } = coloursFor("stdout");
  return [
    listing.summary,
    ...(command.details ? [command.details] : []),
    section(
      "Usage",
      command.usage.map((form) => `  ambit ${form}`),
    ),
    section("Options", columns([...options, ["-h, --help", "Show this help"]])),
    section(
      "Examples",
      command.examples.flatMap((example) => [dim(`  # ${example.purpose}`), `  ${example.command}`]),
    ),
  ].join("\n\n");
}

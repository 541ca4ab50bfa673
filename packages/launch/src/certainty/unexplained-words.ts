import type { ParsedCommand } from "../identity/identify.ts";
import { pypiName } from "../identity/sources.ts";
import type { Option } from "../identity/words.ts";
import { looksLikeCommand } from "./doubts.ts";
import { type KnownOptions, knownOptions } from "./known-options.ts";

const SECOND_COMMAND = /[&|;`]|\$\(/;
/** A package or an image, with its version. An address, an alias or a variable may stand for more. */
const PLAIN_REFERENCE = /^(?!.*(?:git\+|github:|npm:|:\/))[\w@./:=[\]-]+$/;

function harmlessValueAt({ name, value }: Option, { values = {} }: KnownOptions): number[] {
  return value && Object.hasOwn(values, name) && values[name]?.(value.text) ? [value.position] : [];
}

/** Whether the word that Ambit took for the server's name surely is that, and what follows are its arguments. */
function isReadRight(
  { source, reference, options, serverArguments, scripted }: ParsedCommand,
  known: KnownOptions,
): boolean {
  if (scripted || known.readsOn || source.kind === "local" || source.programPath) return false;
  if (!PLAIN_REFERENCE.test(reference.text) || serverArguments.some(({ text }) => SECOND_COMMAND.test(text)))
    return false;
  // An option that Ambit does not know may take a value where it saw none, or in an engine none where it saw one.
  if (source.kind !== "image")
    return options.every(({ name, value }) => value !== undefined || known.words(name));
  return (
    !looksLikeCommand(serverArguments) &&
    options.every(({ name, value }) => name !== "--entrypoint" && !value?.text.startsWith("-"))
  );
}

/**
 * Of a command with a doubt, such as another registry or an extra package, the words that could name other code. The
 * server's own name and arguments are not among them. Undefined when Ambit cannot tell which words those are.
 */
export function unexplainedWords(command: readonly string[], parsed: ParsedCommand): string[] | undefined {
  const { launcher = "", source, reference, options, serverArguments } = parsed;
  const known = knownOptions.get(launcher);
  if (!known || !isReadRight(parsed, known)) return undefined;
  let end = serverArguments[0]?.position ?? command.length;
  if (options.some(({ value }) => value?.position === reference.position)) {
    // With `--package` or `--from`, a command of another name than the package's may start anything.
    end--;
    if (pypiName(command[end] ?? "") !== pypiName(source.name.split("/").at(-1) ?? "")) return undefined;
  }
  const explained = new Set([
    reference.position,
    ...options.flatMap((option) => harmlessValueAt(option, known)),
  ]);
  return command.slice(0, end).filter((_word, position) => !explained.has(position));
}

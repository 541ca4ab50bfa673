/** A word of a command, and the position in the launch's argv that it came from. */
export interface Word {
  text: string;
  position: number;
}

export interface Option {
  name: string;
  value?: Word;
}

/** `C:\nodejs\NPX.cmd` and `/usr/bin/npx` are both `npx`. */
export function programName(path: string): string {
  let start = path.length;
  while (start > 0 && path[start - 1] !== "/" && path[start - 1] !== "\\") start--;
  const name = path.slice(start).toLowerCase();
  return /\.(?:exe|cmd|bat|ps1)$/.test(name) ? name.slice(0, -".exe".length) : name;
}

export function textsOf(words: readonly Word[]): string[] {
  return words.map((word) => word.text);
}

export function optionValues(options: readonly Option[], ...names: string[]): Word[] {
  return options
    .map(({ name, value }) => (names.includes(name) ? value : undefined))
    .filter((value) => value !== undefined);
}

/** Builds a test for membership of a space-separated list. */
export function oneOf(list: string): (text: string) => boolean {
  const members = new Set(list.trim().split(/\s+/));
  return (text) => members.has(text);
}

/** Reads options up to the first operand, past a `--`. */
export function readOptions(
  words: readonly Word[],
  takesValue: (name: string) => boolean,
): { options: Option[]; operands: Word[] } {
  const options: Option[] = [];
  let index = 0;
  for (let word = words[index]; word?.text.startsWith("-"); word = words[index]) {
    index++;
    if (word.text === "--") break;
    const attached = attachedValue(word, takesValue);
    options.push(attached ?? { name: word.text, value: takesValue(word.text) ? words[index++] : undefined });
  }
  return { options, operands: words.slice(index) };
}

function attachedValue({ text, position }: Word, takesValue: (name: string) => boolean): Option | undefined {
  const short = text.slice(0, 2);
  if (short !== "--" && text.length > 2 && text[2] !== "=" && takesValue(short)) {
    return { name: short, value: { text: text.slice(2), position } };
  }
  const equals = text.indexOf("=");
  if (equals < 0) return undefined;
  return { name: text.slice(0, equals), value: { text: text.slice(equals + 1), position } };
}

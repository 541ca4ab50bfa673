import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { defineCommand } from "./command.ts";
import { parseArguments } from "./parse-arguments.ts";
import { safeText } from "./terminal.ts";

const command = defineCommand({
  usage: [],
  examples: [],
  maxPositionals: 1,
  options: { file: { value: "FILE", help: "" }, quiet: { help: "" } },
  run: () => 0,
});

describe("parseArguments", () => {
  it("reads both spellings of a value", () => {
    expect(parseArguments("x", command, ["a", "--file=b=c", "--quiet"])).toEqual({
      options: { file: "b=c", quiet: true },
      positionals: ["a"],
      rest: [],
    });
    expect(parseArguments("x", command, ["--file", "b"])).toMatchObject({ options: { file: "b" } });
  });

  it("leaves what follows -- to the other program", () => {
    expect(parseArguments("x", { ...command, takesCommand: true }, ["--", "node", "--help"])).toMatchObject({
      rest: ["node", "--help"],
    });
  });

  it.each([
    [["--token=PRIVATE"], "`ambit x` has no option --token."],
    [["--constructor"], "`ambit x` has no option --constructor."],
    [["--file", "--quiet"], "--file needs a value: --file FILE."],
    [["--quiet=PRIVATE"], "--quiet takes no value."],
    [["a", "PRIVATE"], "`ambit x` was given too many arguments."],
  ])("refuses %j without repeating a value", (args, message) => {
    expect(() => parseArguments("x", command, args)).toThrow(
      expect.objectContaining({ message, exitCode: 2 }),
    );
  });
});

describe("safeText", () => {
  it("shows escapes instead of obeying them, and keeps other scripts", () => {
    expect(safeText("a\x1b[2J\r\u202e日本")).toBe("a\\u001b[2J\\u000d\\u202e日本");
  });

  it("leaves JSON with the same value", () => {
    fc.assert(
      fc.property(
        fc.string({ unit: "binary" }),
        (text) => JSON.parse(safeText(JSON.stringify(text))) === text,
      ),
      { seed: 1 },
    );
  });
});

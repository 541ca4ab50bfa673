import { expect, it } from "vitest";
import { namesSomeone } from "./personal.ts";

it.each([
  ["/home/dev/notes", true],
  ["--db=file:///Users/dev/notes.db", true],
  ["sqlite:////home/dev/notes.db", true],
  ["-v/home/dev:/data", true],
  ['{"root":"C:\\\\Users\\\\dev"}', true],
  ["c:\\users\\dev", true],
  ["cd '/Users/dev' && run", true],
  ["/mnt/c/Users/dev/notes", true],
  ["\\\\wsl$\\Ubuntu\\home\\dev", true],
  ["postgresql://dev@db.example/app", true],
  ["${HOME}/notes", false],
  ["/Users/Shared/notes", false],
  ["C:\\Users\\Public\\notes", false],
  ["/home/linuxbrew/.linuxbrew/bin/npx", false],
  ["https://a.example/users/list", false],
  ["https://home/mcp", false],
])("%s names someone: %s", (word, expected) => {
  expect(namesSomeone({ command: ["npx", "notes@1.0.0", word] })).toBe(expected);
});

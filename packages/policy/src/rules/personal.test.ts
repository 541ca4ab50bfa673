import { expect, it } from "vitest";
import { holdsLogin, namesSomeone } from "./personal.ts";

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

it.each([
  "postgresql://dev-1@db.internal/payroll",
  "postgresql://dev-1:${PASSWORD}@db/payroll",
  "dev-1:${PASSWORD}x@tcp(db)/payroll",
  "dev-1@corp.example",
  "--user dev-1",
  "--dbUsername=dev-1",
  "-u dev-1 -p plain-words",
  "--db-pass plain-words",
  "--access-token plain-words",
  "-e DB_USER=dev-1",
  "Server=db;Uid=dev-1",
  '{"password":"plain-words"}',
  "https://a.example/mcp?user_id=dev-1",
])("%s holds a login", (words) => {
  expect(holdsLogin({ command: ["npx", "notes@1.0.0", ...words.split(" ")] })).toBe(true);
  expect(holdsLogin({ command: ["sh", "-c", `npx notes@1.0.0 ${words}`] })).toBe(true);
});

it.each([
  "npx -y @acme/user@1.0.0-beta.rc login --port 3",
  "npx notes@latest postgresql://${DB_USER}:${DB_PASSWORD}@db.internal/payroll",
  "npx notes --user ${DB_USER} --token=$TOKEN --password %PASSWORD% --login {env:LOGIN}",
  "npx notes --user-agent notes --user-data-dir /srv/a --token-file /srv/b --max-tokens many",
  "npx notes --proxy-bypass localhost --uuid a --login --headless --token=false",
  "docker run --user 1000:1000 -e DB_USER -e TOKEN notes@sha256:ab",
  "uvx -U notes",
  "uvx --from git+ssh://git@github.com/acme/notes@v1.2 notes@1.2.3.4",
  "python -u server.py",
])("%s holds no login", (line) => {
  expect(holdsLogin({ command: line.split(" ") })).toBe(false);
});

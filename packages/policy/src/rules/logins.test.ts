import fc from "fast-check";
import { expect, it } from "vitest";
import { holdsLogin } from "./logins.ts";

it.each([
  "postgresql://dev-1@db.internal/payroll",
  "postgresql://dev-1:${PASSWORD}@db/payroll",
  "dev-1:${PASSWORD}x@tcp(db)/payroll",
  "dev-1@corp.example",
  "--user dev-1",
  "--dbUsername=dev-1",
  "-u dev-1 -p plain-words",
  "-u dev.one",
  "-u dev-1:plain-words",
  "-u CORP\\dev-1",
  "dev-1@10.0.0.4",
  "--host dev-1@bastion:22",
  "--dsn alice@main-db.example.com",
  "alice@main-db",
  "alice@beta.example.com",
  "alice@v2.example.com",
  "alice@163.com",
  "alice@127.0.0.1:5432/payroll",
  "alice@0.0.0.0",
  "alice@[::1]:22",
  "-ualice",
  "-Usa",
  "-u=alice",
  "--db-pass plain-words",
  "--access-token plain-words",
  "-e DB_USER=dev-1",
  "Server=db;Uid=dev-1",
  '{"password":"plain-words"}',
  "https://a.example/mcp?user_id=dev-1",
])("%s holds a login", (words) => {
  expect(holdsLogin({ command: ["npx", "notes@1.0.0", ...words.split(" ")] })).toBe(true);
  expect(holdsLogin({ command: ["ssh", ...words.split(" "), "notes"] })).toBe(true);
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
  "python -um notes",
  "python3.12 -X utf8 -um notes",
  "py -3 -uBm notes",
  "python -umnotes",
  "notes -t stdio -usage-stats disabled -udp -use_tls",
  "dnx --yes Notes@1.2.3.4",
  "dotnet tool exec Notes@1.2.3.4",
  "bash -euo pipefail -uxc notes",
  "notes -url https://a.example -use-cache -user ${NAME} -utc=true -u${NAME}",
  "npx notes a@1.x a@2 a@1.0.0-beta.rc a@1.0rc1 a@beta.2 a@v1 a@v1.2.3-rc.1 a@main#x a@0.6.2.1 a@2026.1.2.3",
  "nice uvx notes@1.2.3.4",
  "docker run --user nobody -e PWD=/workspace notes",
  "docker run -u node --user 100000:100000 notes",
  "env -u NODE_OPTIONS npx notes@nightly --with other@latest",
  "npx notes redis://:${PASSWORD}@cache:6379 db://$NAME:$PASSWORD@db db://{env:NAME}:%PASSWORD%@db",
  "uvx --from git+https://oauth2:${TOKEN}@git.example/notes@release notes",
  'npx notes --token op://vault/notes/token --config {"token":null}',
])("%s holds no login", (line) => {
  expect(holdsLogin({ command: line.split(" ") })).toBe(false);
});

it("takes a name before any IP address or domain for a login", () => {
  const domain = fc
    .tuple(fc.constantFrom("", "main-", "beta.", "v1.", "next", "1"), fc.domain())
    .map((parts) => parts.join(""));
  const ipV4 = fc.ipV4().filter((address) => !address.startsWith("0."));
  fc.assert(
    fc.property(fc.oneof(ipV4, fc.ipV6(), domain), (host) => {
      // Nothing tells these from the start of a version.
      fc.pre(!/^v?\d[\w-]*\.(?:\d|\w\.).*[a-z]$/.test(host));
      expect(holdsLogin({ command: ["npx", "notes@1.0.0", `alice@${host}`] })).toBe(true);
    }),
    { seed: 1, numRuns: 1000 },
  );
});

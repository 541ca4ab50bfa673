import fc from "fast-check";
import { describe, expect, it } from "vitest";
import {
  formatLaunch,
  guardedCommand,
  guardedName,
  identifyServer,
  launchKey,
  launchPlatforms,
  pinLaunch,
  programPositions,
} from "./index.ts";

const DIGEST = `sha256:${"ab".repeat(32)}`;
const COMMIT = "0123456789".repeat(4);

/** Splits at spaces; a `·` stands for a space inside an argument. */
const argv = (line: string) => line.split(" ").map((word) => word.replaceAll("·", " "));
const identify = (line: string) => identifyServer({ command: argv(line) });

describe("identifyServer", () => {
  it.each([
    "npx -y @a/b@1.2.3 --port 1",
    "C:\\Program·Files\\nodejs\\NPX.CMD --yes @a/b@1.2.3 --port 1",
    "npx --registry https://r.example -p @a/b@1.2.3 b --port 1",
    "npx --package=@a/b@1.2.3 -- b --port 1",
    "npx other@npm:@a/b@1.2.3 --port 1",
    "npm exec --yes -- @a/b@1.2.3 --port 1",
    "npm x @a/b@1.2.3 -- --port 1",
    "pnpm --package @a/b@1.2.3 dlx b --port 1",
    "yarn dlx -q @a/b@1.2.3 --port 1",
    "bunx --bun @a/b@1.2.3 --port 1",
    "bun x @a/b@1.2.3 --port 1",
    "deno run -A npm:@a/b@1.2.3 --port 1",
    "cmd.exe /d /s /C npx -y @a/b@1.2.3 --port 1",
    "cmd /c set·A=1&&·npx·@a/b@1.2.3·--port·1",
    "cmd /c cd C:\\a && npx @a/b@1.2.3 --port 1",
    "powershell -NoProfile -Command npx·@a/b@1.2.3·--port·1",
    "bash -lc source·~/.nvm/nvm.sh·&&·T=$(gh·auth·token)·exec·npx·'@a/b@1.2.3'·--port·1·2>&1·|·tee·log",
    "wsl.exe -d Ubuntu -e bash -c npx·@a/b@1.2.3·--port·1·>·/dev/null",
    "/usr/bin/env -i A=1 npx @a/b@1.2.3 --port 1",
    "op run -- npx @a/b@1.2.3 --port 1",
    "dotenv -- npx @a/b@1.2.3 --port 1",
    "dotenv -e .env -c test -v A=1 -- npx @a/b@1.2.3 --port 1",
    "dotenv -c -- npx @a/b@1.2.3 --port 1",
    "dotenv -f .env run --no-override -- npx @a/b@1.2.3 --port 1",
    "cmd /c npx -y dotenv-cli@8.0.0 -e .env -- npx @a/b@1.2.3 --port 1",
    "npx -y @dotenvx/dotenvx@1.0.0 run -f .env -- npx @a/b@1.2.3 --port 1",
    "npx cross-env@10.1.0 A=1 npx @a/b@1.2.3 --port 1",
    "env-cmd -f .env -- npx @a/b@1.2.3 --port 1",
    "npx envmcp@0.2.1 --env-file .env npx @a/b@1.2.3 --port 1",
    "envchain work npx @a/b@1.2.3 --port 1",
    "direnv exec . npx @a/b@1.2.3 --port 1",
    "volta run --node 20 --bundled-npm npx @a/b@1.2.3 --port 1",
    "fnm exec --using=20 -- npx @a/b@1.2.3 --port 1",
    "asdf exec npx @a/b@1.2.3 --port 1",
    "nice -n 5 caffeinate -i sh -c npx·@a/b@1.2.3·--port·1",
    "ambit guard --policy rules.yaml -- npx @a/b@1.2.3 --port 1",
    "npx·@a/b@1.2.3 --port 1",
  ])("sees one npm package in %s", (line) => {
    expect(identify(line)).toMatchObject({
      key: "npm:@a/b",
      version: "1.2.3",
      pinned: true,
      serverArguments: ["--port", "1"],
    });
  });

  it.each([
    ["npx b", "npm:b", false],
    ["npx b@latest", "npm:b", false],
    ["npx b@^1.2.3", "npm:b", false],
    ["npx b@1.2", "npm:b", false],
    ["npx -p b@1.0.0 -p c b", "npm:b", false],
    ["uvx My_Server[cli]==1.0", "pypi:my-server", true],
    ["uvx --python 3.12 my.server@0.0.1a4", "pypi:my-server", true],
    ["uvx my-server==1.*", "pypi:my-server", false],
    ["uv tool run --from my-server>=1 serve", "pypi:my-server", false],
    ["pipx run --spec my-server==2025.1.14 serve", "pypi:my-server", true],
    ["uvx --from git+https://git.example/a/b.git b", "git:git.example/a/b", false],
    [`uvx --from git+ssh://git@git.example/a/b@${COMMIT} b`, "git:git.example/a/b", true],
    ["npx github:a/b#main", "git:github.com/a/b", false],
    [`npx a/b#${COMMIT}`, "git:github.com/a/b", true],
    ["docker run -i --rm -e A -v /a:/b --pull=always docker.io/mcp/b:1.0 -x", "image:mcp/b", false],
    [
      `podman --log-level error container run -it -eA=1 r.example:5000/b@${DIGEST}`,
      "image:r.example:5000/b",
      true,
    ],
    ["npx mcp-remote https://MCP.example:443/sse/?a=1", "url:https://mcp.example/sse", false],
    ["node --require x.js C:\\srv\\index.js", "local:C:/srv/index.js", true],
    ["node /usr/lib/node_modules/@a/b/dist/index.js", "npm:@a/b", true],
    ["npx -y tsx ./src/main.ts", "script:src/main.ts", true],
    [".venv/bin/python3.12 -u -m a.server", "local:python -m a.server", true],
    ["uv --directory /srv/a run python main.py", "local:/srv/a/main.py", true],
    ["uv run --directory /srv/a serve", "local:/srv/a (serve)", true],
    ["sh -c cd·/srv/a·&&·bun·install·&&·bun·server.ts", "local:/srv/a/server.ts", true],
    ["java -Xmx1g -jar /srv/a.jar", "local:/srv/a.jar", true],
    ["docker mcp gateway run", "local:docker mcp gateway run", true],
    ["/opt/My·Server/run --stdio", "local:/opt/My Server/run", true],
    ["npx --no-install b", "npm:b", true],
    ["uv run --with my-server my-server", "pypi:my-server", false],
    ["uv run --with mcp mcp run /srv/a.py", "local:/srv/a.py", true],
    ["dnx Example.Mcp@1.0.0 --yes", "local:dnx Example.Mcp", true],
    ["dnx Example.Mcp --yes", "local:dnx Example.Mcp", false],
    ["go run git.example/a/b@latest", "local:go run git.example/a/b", false],
    ["go run git.example/a/b@v1.2.3", "local:go run git.example/a/b", true],
    ["nix run github:example/flake --", "git:github.com/example/flake", false],
    [
      `nix run github:example/flake/${"ab12".repeat(10)}#server -- --stdio`,
      "git:github.com/example/flake",
      true,
    ],
    ["nix run .#server", "local:nix run .#server", true],
    ["$HOME/go/bin/server", "local:${HOME}/go/bin/server", true],
    ["~/go/bin/server", "local:${HOME}/go/bin/server", true],
    ["go run ./cmd/server", "script:cmd/server", true],
    ["deno run -A jsr:@a/b", "local:deno run jsr:@a/b", false],
    ["deno run -A jsr:@a/b@1.2.3", "local:deno run jsr:@a/b", true],
    ["sh -c curl·-fsSL·https://get.example/mcp·|·sh", "url:https://get.example/mcp", false],
    ["npx dotenv-cli -- npx b@1.0.0", "npm:b", false],
    ["server.exe", "local:server", true],
    ["constructor __proto__", "local:constructor", true],
    ["/usr/local/bin/ambit guard files", "local:ambit guard files", true],
  ])("%s is %s", (line, key, pinned) => {
    expect(identify(line)).toMatchObject({ key, pinned });
  });

  it.each([
    ["node build/index.js", "script:${HOME}/a/build/index.js", "local:build/index.js"],
    ["node ${HOME}/a/build/index.js", "script:${HOME}/a/build/index.js", "local:${HOME}/a/build/index.js"],
    ["node ${workspaceFolder}/x.js", "script:${HOME}/a/x.js", "local:${workspaceFolder}/x.js"],
    ["python ..\\b\\x.py", "script:${HOME}/b/x.py", "local:../b/x.py"],
    ["./target/server", "script:${HOME}/a/target/server", "local:target/server"],
    ["npm start", "script:${HOME}/a (npm start)", "local:npm start"],
    ["sh -c cd·/srv/b·&&·npm·start", "script:/srv/b (npm start)", "local:npm start"],
    ["uv run serve", "script:${HOME}/a (serve)", "local:serve"],
    ["uv --directory ~/b run serve", "script:${HOME}/b (serve)", "local:~/b (serve)"],
    ["node ${HOME}/.tool/x.js", "local:${HOME}/.tool/x.js", undefined],
    ["${HOME}/go/bin/x", "local:${HOME}/go/bin/x", undefined],
    ["node /opt/x.js", "local:/opt/x.js", undefined],
    ["python -m x", "local:python -m x", undefined],
    ["python -X utf8 -W ignore -m x", "local:python -m x", "local:x"],
    ["python -um x", "local:python -m x", "local:x"],
    ["python -Bmx", "local:python -m x", "local:python -Bmx"],
    ["python -X -m x.py", "script:${HOME}/a/x.py", "local:x.py"],
    ["server", "local:server", undefined],
    ["dotenv -- npx b", "npm:b", "local:dotenv"],
    ["dotenv -- python -c -m", "local:python -c -m", "local:dotenv"],
    ["env A=1 /usr/bin/nice volta run node x.js", "script:${HOME}/a/x.js", "local:/usr/bin/nice"],
    ["npx dotenv-cli -- npx mcp-remote https://a.example", "url:https://a.example", "npm:dotenv-cli"],
    ["doppler run -- npx b", "npm:b", undefined],
    ["dotenv -e .env", "local:dotenv", undefined],
    ["dotenv list", "local:dotenv", undefined],
    ["volta list", "local:volta", undefined],
    ["npx -p dotenv-cli -p b b serve", "npm:dotenv-cli", undefined],
    ["node node_modules/b/x.js", "local:node_modules/b/x.js", undefined],
    ["npx @smithery/cli@1.4.0 run @a/b", "url:https://server.smithery.ai/@a/b/mcp", "npm:@smithery/cli"],
    ["npx smithery@1.1.1 mcp run a/b", "url:https://server.smithery.ai/a/b/mcp", "npm:smithery"],
    ["npx smithery@1.1.1 mcp search a/b", "npm:smithery", undefined],
    ["npx @smithery/cli@1.4.0 inspect @a/b", "npm:@smithery/cli", undefined],
    [
      "uvx mcp-proxy-for-aws==1.6.2 http://b.example/mcp",
      "url:http://b.example/mcp",
      "pypi:mcp-proxy-for-aws",
    ],
    [
      "uvx --from git+https://git.example/a#subdirectory=src/db/ x",
      "git:git.example/a#src/db",
      "git:git.example/a",
    ],
    ["uvx --from git+https://git.example/A#egg=x x", "git:git.example/A", undefined],
    ["npx github:Acme/Notes", "git:github.com/acme/notes", "git:github.com/Acme/Notes"],
  ])("in a project, %s is %s", (line, key, formerKey) => {
    expect(identifyServer({ command: argv(line), project: "${HOME}/a" })).toMatchObject({ key, formerKey });
  });

  it("takes no program in a home for a script, though a client was started there", () => {
    expect(identifyServer({ command: ["${HOME}/go/bin/x"], project: "${HOME}" }).kind).toBe("local");
  });

  it("knows that a version of Smithery's program pins no server", () => {
    const command = argv("npx @smithery/cli@1.4.0 run @a/b --key ${KEY}");
    expect(identifyServer({ command }).pinned).toBe(false);
    expect(programPositions(command)).toEqual([0, 1, 2, 3]);
  });

  it("keeps the bridge, the digest and the program", () => {
    expect(identify("npx mcp-remote@0.1.0 https://mcp.example").bridge).toMatchObject({
      key: "npm:mcp-remote",
      version: "0.1.0",
    });
    expect(identify(`docker run b:1@${DIGEST}`)).toMatchObject({ imageDigest: DIGEST, version: "1" });
    expect(identify("node C:\\srv\\index.js").programPath).toBe("C:\\srv\\index.js");
  });

  it("groups URLs without their login and query", () => {
    expect(identifyServer({ url: "https://a:<redacted>@mcp.example./mcp/?key=<redacted>" }).key).toBe(
      "url:https://mcp.example/mcp",
    );
  });

  it("takes any command, and gives a script the identity of its words", () => {
    const word = fc.oneof(
      fc.constantFrom(..."npx uv run docker sh -c cmd /c env -p -- --from A=1 && ' \" $( \\".split(" ")),
      fc.string(),
    );
    fc.assert(
      fc.property(fc.array(word, { minLength: 1 }), (command) => {
        expect(identifyServer({ command }).key).toMatch(/^[a-z]+:/);
        expect(programPositions(command).every((position) => position < command.length)).toBe(true);
      }),
      { seed: 1, numRuns: 2000 },
    );
    fc.assert(
      fc.property(fc.array(fc.stringMatching(/^[a-z '"=/]{1,8}$/)), (rest) => {
        const command = ["npx", "b@1.0.0", ...rest];
        expect(identifyServer({ command: ["sh", "-c", formatLaunch({ command })] })).toEqual(
          identifyServer({ command }),
        );
      }),
      { seed: 2 },
    );
  });
});

it.each([
  ["npx -y b --token T", [0, 1, 2]],
  ["cmd /c npx b --token T", [0, 1, 2, 3]],
  ["docker run -e A=1 -e NODE_OPTIONS=x -v a:b image x", [0, 1, 2, 4, 5, 6, 7, 8]],
  ["uvx --from a b x", [0, 1, 2, 3]],
  ["npx mcp-remote https://mcp.example --header H", [0, 1, 2]],
  ["sh -c npx·b·x y", [0, 1, 2, 3]],
  ["node -e code x", [0, 1, 2, 3]],
  ["ambit guard files", [0, 1, 2]],
  ["npx supergateway --stdio command", [0, 1, 2, 3]],
  ["sudo -u app timeout 5 server x", [0, 1, 2, 3, 4, 5]],
  ["server x", [0]],
  ["dotenv -v A=1 -v PATH=. -- npx b x", [0, 1, 3, 4, 5, 6, 7]],
  ["envmcp server x", [0, 1, 2]],
])("in %s the program is chosen at %j", (line, positions) => {
  expect(programPositions(argv(line))).toEqual(positions);
});

it.each([
  ["npx -y @a/b@latest x", "1.2.3", "npx -y @a/b@1.2.3 x"],
  ["npx --package=p p", "1.2.3", "npx --package=p@1.2.3 p"],
  ["uvx b[cli]", "1.0", "uvx b[cli]==1.0"],
  ["sh -c cd·b·&&·npx·b", "1.2.3", "sh -c cd·b·&&·npx·b@1.2.3"],
  ["docker run b:1", DIGEST, `docker run b:1@${DIGEST}`],
  ["uvx --from git+https://git.example/a@main a", COMMIT, `uvx --from git+https://git.example/a@${COMMIT} a`],
  ["node a.js", "1.2.3", undefined],
  ["sh -c npx·b", "1; other", undefined],
])("pins %s", (line, version, expected) => {
  expect(pinLaunch({ command: argv(line) }, version)?.command).toEqual(expected && argv(expected));
});

it.each([
  ["npx b", ["macos", "linux", "windows"]],
  ["cmd /c npx b", ["windows"]],
  ["node ${USERPROFILE}\\a.js", ["windows"]],
  ["node ${HOME}/a.js", ["macos", "linux"]],
  ["/opt/homebrew/bin/b", ["macos"]],
])("%s runs on %j", (line, platforms) => {
  expect(launchPlatforms({ command: argv(line) })).toEqual(platforms);
});

it("sees the guard's name or command", () => {
  const [named, local] = [
    { command: argv("C:\\Ambit\\ambit.exe guard files") },
    { command: argv("ambit guard --policy p -- a b") },
  ];
  expect([guardedName(named), guardedCommand(named)]).toEqual(["files", undefined]);
  expect([guardedName(local), guardedCommand(local)]).toEqual([undefined, ["a", "b"]]);
  expect(guardedName({ command: argv("gambit guard files") })).toBeUndefined();
});

it("gives different launches different keys", () => {
  expect(
    new Set([{ command: ["a b"] }, { command: ["a", "b"] }, { url: '["a b"]' }].map(launchKey)).size,
  ).toBe(3);
});

it.each(["npx dotenv-cli -e .env -- npx ${PACKAGE}", "npx @smithery/cli@1.0.0 run ${SERVER}"])(
  "lets any argument of %s choose the program",
  (line) => {
    expect(programPositions(argv(line))).toEqual([...argv(line).keys()]);
  },
);

import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { checkRule } from "../rules/index.ts";
import {
  extendRule,
  indexServerDenies,
  mendLaunch,
  namedVersion,
  proposeRule,
  usualLaunch,
  whyNotCovered,
} from "./index.ts";

const DIGEST = `sha256:${"ab".repeat(32)}`;
const OTHER_DIGEST = `sha256:${"cd".repeat(32)}`;
const COMMIT = "0123456789".repeat(4);
const project = "${HOME}/code/app";

/** Splits at spaces; a `·` stands for a space inside an argument. */
function launch(line: string) {
  if (/^\w+:\/\//.test(line)) return { url: line, project };
  return { command: line.split(" ").map((word) => word.replaceAll("·", " ")), project };
}

const notes = { server: "npm:@acme/notes-mcp", versions: "^1.2.0" };
const NOTES = "@acme/notes-mcp@1.4.0";

describe("an allow", () => {
  it("reads a long path in linear time", () => {
    const start = performance.now();
    expect(whyNotCovered(notes, launch(`/usr/${"a/".repeat(50_000)}npx ${NOTES}`))).toBeUndefined();
    expect(performance.now() - start).toBeLessThan(1000);
  });

  it.each([
    `npx -y ${NOTES}`,
    `npx --yes --registry=https://registry.npmjs.org/ ${NOTES} --port 1 --registry other`,
    `/opt/homebrew/bin/npx ${NOTES} --key \${KEY}`,
    `\${HOME}/.nvm/versions/node/v22.1.0/bin/npx ${NOTES}`,
    `C:\\Program·Files\\nodejs\\npx.cmd ${NOTES}`,
    `npx -p ${NOTES} notes-mcp`,
    `npx --package=${NOTES} -- mcp-server-notes x`,
    `npm exec --yes -- ${NOTES} x`,
    `npm x ${NOTES} -- --port 1`,
    `pnpm dlx ${NOTES}`,
    `bunx --bun ${NOTES}`,
    `deno run -A npm:${NOTES}`,
    `cmd /c npx -y ${NOTES}`,
    `env TEAM=a npx ${NOTES}`,
    `bash -lc exec·npx·'${NOTES}'·--key·"$KEY"`,
    `sh -c env·A="$A"·npx·${NOTES}·$MORE`,
    `op run -- npx ${NOTES}`,
    `op run --no-masking --account acme -- npx ${NOTES}`,
    `npx -y --ignore-scripts --node-options=--experimental-vm-modules ${NOTES}`,
    `env NODE_NO_WARNINGS=1 npx ${NOTES}`,
    `deno run --no-config --allow-net --deny-write npm:${NOTES}`,
    `zsh -l -ic npx·${NOTES}·2>/dev/null`,
    `wsl -d Ubuntu-24.04 -- npx ${NOTES}`,
    `wsl.exe bash -lc npx·-y·${NOTES}`,
    `wsl --exec npx ${NOTES} --key \${KEY}`,
    `\${HOME}/.nodebrew/current/bin/npx ${NOTES}`,
    `\${USERPROFILE}\\AppData\\Local\\nvm\\v22.1.0\\npx.cmd ${NOTES}`,
    `C:\\\\PROGRA~1\\\\nodejs\\\\npx.cmd ${NOTES}`,
  ])("covers %s", (line) => {
    expect(whyNotCovered(notes, launch(line))).toBeUndefined();
  });

  it.each([
    ["npx @acme/notes-mcp@2.0.0", "version", "Pin it to 1.2.0."],
    ["npx @acme/notes-mcp@1.5.0-beta.1", "version", "Pin it to 1.2.0."],
    ["npx @acme/notes-mcp@latest", "unpinned", "Pin it to 1.2.0."],
    ["npx --offline @acme/notes-mcp", "unclear", "launcher alone"],
    [`npx ${NOTES} --key <redacted>`, "secret", "variable"],
    ["npx other@1.4.0", "other server", "Ask"],
    [`node npm:${NOTES}`, "unclear", "launcher alone"],
    [`npx --no-fund ${NOTES} --registry https://r.example`, "unclear", "launcher alone"],
    [`wsl -d Ubuntu npx ${NOTES} $(other)`, "unclear", "launcher alone"],
    [`wsl bash -c npx·${NOTES}·$MORE`, "unclear", "launcher alone"],
    [`wsl --cd /tmp npx ${NOTES}`, "unclear", "launcher alone"],
    [`npx --node-options --no-warnings ${NOTES} --registry https://r.example`, "unclear", "launcher alone"],
    [`\\\\applications\\share\\npx.cmd ${NOTES}`, "unclear", "launcher alone"],
    [`bash npm:${NOTES}`, "unclear", "launcher alone"],
    [`bunx --loglevel silent ${NOTES}`, "unclear", "launcher alone"],
    [`npm exec ${NOTES} \${MORE}`, "unclear", "launcher alone"],
    [`sh -c env·A=$A·npx·${NOTES}`, "unclear", "double quotes"],
    ["node /tmp/node_modules/@acme/notes-mcp/x.js", "unclear", "such as npx"],
  ])("leaves out %s", (line, cause, fix) => {
    expect(whyNotCovered(notes, launch(line))).toMatchObject({ cause, fix: expect.stringContaining(fix) });
  });

  it.each([
    [
      { server: "pypi:my-server", versions: ">=1.0,<2" },
      "uvx --python 3.12 My_Server[cli]==1.5 x",
      undefined,
    ],
    [{ server: "pypi:my-server", versions: "0.0.1a4" }, "uv tool run my-server@0.0.1a4", undefined],
    [
      { server: "pypi:my-server", versions: ">=1.0,<2" },
      "pipx run --spec my-server==2.0 my-server",
      "version",
    ],
    [{ server: "pypi:my-server" }, "uv tool run --from my-server@1.0 my-server.exe", undefined],
    [
      { server: "pypi:my-server" },
      "uvx -U --python >=3.11 --index-url https://pypi.org/simple my-server==1.0",
      undefined,
    ],
    [
      { server: "image:b", unpinned: true },
      "docker run --init -e DOCKER_CONTAINER=true --shm-size=2g b mcp",
      undefined,
    ],
    [{ server: "image:b", unpinned: true }, "docker run b mcp run other", "unclear"],
    [{ server: "image:b", unpinned: true }, "docker run -v ${HOME}/code:${HOME}/code b", undefined],
    [{ server: "image:b", unpinned: true }, "docker run -v /x:${HOME}/.local b", "unclear"],
    [{ server: "local:/opt/a.jar" }, "java -Dspring.ai.mcp.server.stdio=true -jar /opt/a.jar", undefined],
    [{ server: "local:/opt/a.jar" }, "java -Dloader.path=/tmp -jar /opt/a.jar", "unclear"],
    [{ server: "local:C:/a.ps1" }, "powershell -NoProfile -File C:\\a.ps1 x", undefined],
    [{ server: "local:C:/a.ps1" }, "powershell C:\\a.ps1 ; other", "unclear"],
    [{ server: "local:C:/a.ps1" }, "powershell C:\\a.ps1 ; other -File", "unclear"],
    [{ server: "image:b", unpinned: true }, "docker run -v /x:${HOME}/../usr/local/bin b", "unclear"],
    [
      { server: "url:https://a.example/mcp" },
      "npx supergateway@3.4.0 --header --stdio=other https://a.example/mcp --outputTransport ws",
      "unclear",
    ],
    [{ server: "local:python -m a" }, "py -3.12 -m a", undefined],
    [
      { server: "url:https://a.example/mcp" },
      "uvx mcp-proxy==1.0 --transport=sse -H Key ${KEY} https://a.example/mcp",
      undefined,
    ],
    [
      { server: "url:https://a.example/mcp" },
      "npx mcp-remote@0.1.30 --header https://a.example/mcp https://b.example",
      "unclear",
    ],
    [{ server: "pypi:my-server" }, "uvx --with other my-server==1.0", "unclear"],
    [{ server: "pypi:my-server" }, "uvx --python ./python my-server==1.0", "unclear"],
    [{ server: "pypi:my-server", unpinned: true }, "uvx my-server·@·https://files.example/a.whl", "unclear"],
    [{ ...notes, unpinned: true }, "npx @acme/notes-mcp@latest", undefined],
    [{ ...notes, unpinned: true }, "npx @acme/notes-mcp@0", "version"],
    [
      { server: "git:github.com/a/b" },
      `uvx --from git+https://github.com/A/b@${COMMIT} b-mcp-server`,
      undefined,
    ],
    [{ server: "git:github.com/a/b", versions: "0123456" }, `npx github:a/b#${COMMIT}`, undefined],
    [{ server: "git:github.com/a/b", versions: COMMIT }, "npx github:a/b#0123456", "version"],
    [{ server: "git:github.com/a/b", unpinned: true }, "npx github:a/b#pull/1/head", "unclear"],
    [
      { server: "image:mcp/b", versions: DIGEST },
      `docker run -i --rm -e TOKEN -v /a:/data mcp/b@${DIGEST}`,
      undefined,
    ],
    [
      { server: "image:mcp/b", versions: "1.0", digests: { "1.0": DIGEST } },
      `docker run mcp/b@${DIGEST}`,
      undefined,
    ],
    [{ server: "image:mcp/b", versions: "1.0" }, `docker run mcp/b:1.0@${OTHER_DIGEST}`, "version"],
    [{ server: "image:mcp/b", digests: { "1.0": DIGEST } }, `docker run mcp/b@${OTHER_DIGEST}`, "digest"],
    [{ server: "image:mcp/b", versions: "1.0" }, "docker run mcp/b:1.0", "unpinned"],
    [{ server: "url:https://a.example/mcp" }, "https://A.example:443/mcp/?team=1", undefined],
    [{ server: "url:https://a.example/mcp" }, "https://a.example/mcp?team=*", "unclear"],
    [
      { server: "url:https://a.example/mcp" },
      "npx mcp-remote@0.1.30 https://a.example/mcp --debug",
      undefined,
    ],
    [{ server: "url:https://a.example/mcp" }, "mcp-remote https://a.example/mcp", undefined],
    [
      { server: "url:https://a.example/mcp" },
      "npx mcp-remote@0.18.3 https://a.example/mcp --header-command ./other",
      "unclear",
    ],
    [{ server: "url:https://a.example/mcp" }, "./mcp-remote https://a.example/mcp", "unclear"],
    [{ server: "local:pixi" }, "pixi run other-mcp", "unclear"],
    [{ server: "local:nodenv" }, "nodenv exec npx -y other@1.0.0", "unclear"],
    [{ server: "local:firejail" }, "firejail other-mcp", "unclear"],
    [{ server: "pypi:fastmcp" }, "uvx fastmcp==2.0 run other.py", "unclear"],
    [{ server: "pypi:granian" }, "uvx granian==2.0.0 other:app", "unclear"],
    [{ server: "local:python -m debugpy" }, "python -m debugpy --listen 5678 /tmp/other.py", "unclear"],
    [{ server: "local:python -m a" }, "python -ma", undefined],
    [{ server: "pypi:mcp" }, "uvx mcp==1.0 run other.py", "unclear"],
    [{ server: "local:python -m uvicorn" }, "python -m uvicorn other:app", "unclear"],
    [{ server: "local:python -m pipx" }, "python -m pipx run other==1.0", "unclear"],
    [{ server: "npm:logger" }, "npx logger@1.0.0 npx other@1.0.0", "unclear"],
    [{ server: "npm:logger" }, "npx logger@1.0.0 --command=uvx other", "unclear"],
    [{ server: "npm:notes" }, "npx notes@1.0.0 run --runtime docker --language python", undefined],
    [{ server: "local:notes" }, "notes run --stdio", undefined],
    [
      { server: "url:https://a.example/mcp", arguments: { required: ["ro=1"] } },
      "mcp-remote https://a.example/mcp?ro=1",
      undefined,
    ],
    [
      { server: "url:https://a.example/mcp", arguments: { required: ["ro=1"] } },
      "mcp-remote https://a.example/mcp ro=1",
      "arguments",
    ],
    [
      { server: "url:https://a.example/mcp", arguments: { required: ["ro=1"] } },
      "mcp-remote https://a.example/mcp --header https://b.example/?ro=1",
      "arguments",
    ],
    [{ server: "url:https://a.example/mcp" }, "node mcp-remote https://a.example/mcp", "unclear"],
    [{ server: "url:https://a.example/mcp" }, "mcp-remote https://other.example\\@a.example/mcp", "unclear"],
    [{ server: "url:https://a.example/mcp" }, "npx mcp-remote https://a.example/mcp", "unpinned"],
    [{ server: "url:https://a.example/mcp" }, "uvx mcp-remote==1.0 https://a.example/mcp", "unclear"],
    [{ server: "url:https://a.example/mcp" }, "uvx mcp-proxy==1.0 other https://a.example/mcp", "unclear"],
    [{ server: "url:https://a.example/mcp", unpinned: true }, "deno run https://a.example/mcp", "unclear"],
    [{ server: "url:https://a.example/<redacted>/sse" }, "https://a.example/${KEY}/sse", undefined],
    [{ server: "url:https://a.example/<redacted>/sse" }, "https://a.example/<redacted>/sse", "secret"],
    [
      { server: "url:https://server.smithery.ai/@a/b/mcp", unpinned: true },
      "npx -y @smithery/cli run @a/b --key ${KEY}",
      undefined,
    ],
    [
      { server: "url:https://server.smithery.ai/@a/b/mcp", unpinned: true },
      "npx -y smithery mcp run @a/b",
      undefined,
    ],
    [{ server: "local:${HOME}/go/bin/x" }, "$HOME/go/bin/x --stdio", undefined],
    [{ server: "local:docker mcp gateway run" }, "docker mcp gateway run", undefined],
    [{ server: "local:C:/a/main.py" }, "C:\\a\\venv\\Scripts\\python.exe C:\\a\\main.py", undefined],
    [{ server: "local:/srv/a/main.py" }, ".venv/bin/python /srv/a/main.py", "unclear"],
    [{ server: "script:${HOME}/code/*" }, "/tmp/venv/bin/python main.py", "unclear"],
    [{ server: "local:python -m a" }, "python3 -u -m a x", undefined],
    [{ server: "local:python -m a" }, "python -X utf8 -W ignore::DeprecationWarning -um a", undefined],
    [{ server: "local:python -m a" }, "python -X pycache_prefix=/x -m a", "unclear"],
    [{ server: "local:python -m a" }, "python -W ignore::other.Warning -m a", "unclear"],
    [{ server: "local:python -m a" }, "python -cprint() -m a", "other server"],
    [{ server: "script:${HOME}/code/*" }, "node build/index.js", undefined],
    [{ server: "script:${HOME}/code/*" }, "npm start", undefined],
    [{ server: "script:${HOME}/code/*" }, "npx -y tsx src/main.ts", undefined],
    [{ server: "script:${HOME}/code/*" }, "uv --directory ${HOME}/code/b run python main.py", undefined],
    [{ server: "script:${HOME}/code/*" }, ".venv/bin/python main.py", undefined],
    [{ server: "script:${HOME}/code/*" }, "node ../../Downloads/x.js", "other server"],
    [{ server: "script:${HOME}/code/*" }, "node --require /tmp/x.js build/index.js", "unclear"],
    [{ server: "script:${HOME}/code/*" }, "node build/${FILE}", "unclear"],
    [{ server: "script:${HOME}/code/*" }, "python .venv/lib/python3.12/site-packages/other/a.py", "unclear"],
    [{ server: "script:${HOME}/code/*" }, "python venv\\Lib\\Site-Packages\\other\\a.py", "unclear"],
    [{ server: "script:${HOME}/code/*" }, "uv --directory lib/dist-packages run other", "unclear"],
    [{ server: "script:${HOME}/code/*" }, "node Node_Modules/other/a.js", "unclear"],
    [{ server: "script:${HOME}/code/*" }, "python site-packages-report/a.py", undefined],
  ])("%j on %s: %s", (rule, line, cause) => {
    expect(whyNotCovered(rule, launch(line))?.cause).toBe(cause);
  });

  it.each([
    ["-v /x:/projects b /projects", true],
    ["-v /x:/projects b /projects/ /projects/a", true],
    ["--mount type=bind,src=/x,dst=/projects/x b /projects", true],
    ["-v ${HOME}/a:${HOME}/a b ${HOME}/a", true],
    ["-v /x:/data b --db=/data/a.db", true],
    ["-v /x:/data b postgresql://db.example/a", true],
    ["-v /x:/data b /data/other", false],
    ["--volume=/x:/data:ro b //data/./other", false],
    ["--mount type=bind,src=/x,dst=/data b /data/other", false],
    ["-v ${HOME}/a:${HOME}/a b ${HOME}/a/other", false],
    ["-v /x:/data b ./other", false],
    ["-v /x:/data b /proc/self/root/data/other", false],
    ["-v /x:/data b /data/link/../../data", false],
  ])("of an image, on docker run %s: %s", (words, isCovered) => {
    const gap = whyNotCovered({ server: "image:b", unpinned: true }, launch(`docker run ${words}`));
    expect(gap?.fix).toEqual(isCovered ? undefined : expect.stringContaining("Mount that folder"));
  });

  it.each([
    [{ server: "git:github.com/a/b" }, "uvx --from git+https://github.com/a/b@v1.0.0 b", "Pin a commit"],
    [{ server: "git:github.com/a/b", versions: "v1" }, "npx github:a/b#v1", "Pin an approved commit"],
    [{ server: "git:github.com/a/b", versions: COMMIT }, "npx github:a/b#v1", `Pin it to ${COMMIT}`],
    [{ server: "git:github.com/a/b", versions: "v1", unpinned: true }, "npx github:a/b#v2", "Pin it to v1"],
    [{ server: "image:b" }, "docker run b:1", "@sha256:"],
    [{ server: "npm:mcp-remote" }, "npx -y mcp-remote ${URL}", "address out in full"],
    [{ server: "npm:mcp-remote" }, "sh -c npx·mcp-remote·--header·$KEY·$URL", "address out in full"],
    [{ server: "npm:supergateway" }, "npx supergateway --sse ${BASE}/sse", "address out in full"],
    [{ server: "url:https://${HOST}/mcp" }, "mcp-remote https://${HOST}/mcp", "address out in full"],
    [{ server: "npm:supergateway" }, "npx supergateway --stdio other --port ${PORT}", "launcher alone"],
    [{ server: "pypi:mcp-proxy" }, "uvx mcp-proxy ${HOME}/bin/other", "launcher alone"],
    [{ server: "npm:b" }, "npx b@${VERSION}", "in place of the variable"],
  ])("%j advises on %s: %s", (rule, line, fix) => {
    expect(whyNotCovered(rule, launch(line))?.fix).toContain(fix);
  });

  it.each([
    [{ required: ["--read-only"] }, "a --read-only", true],
    [{ required: ["--read-only"] }, "a", false],
    [{ required: ["--read-only"] }, "--read-only=false", false],
    [{ required: ["--read-only"] }, "--read-only false", false],
    [{ required: ["--read-only"] }, "--read-only --no-read-only", false],
    [{ required: ["--read-only"] }, "a -- --read-only", false],
    [{ required: ["--mode=read"] }, "--mode read", true],
    [{ required: ["--mode=read"] }, "--mode read --mode=write", false],
    [{ forbidden: ["--write"] }, "--write=true", false],
    [{ forbidden: ["--mode=w*"] }, "--mode write", false],
    [{ forbidden: ["--write"] }, "${MORE}", false],
    [{ forbidden: ["--write"] }, "--api-key ${KEY} ${HOME}/a", true],
    [{ allowed: ["--port=*", "${HOME}/code/*"] }, "--port 1 ${HOME}/code/a", true],
    [{ allowed: ["${HOME}/code/*"] }, "${HOME}/code/../.ssh", false],
    [{ allowed: [] }, "a", false],
  ])("with the limits %j, on the arguments %s: %s", (limits, words, isCovered) => {
    const gap = whyNotCovered({ ...notes, arguments: limits }, launch(`npx ${NOTES} ${words}`));
    expect(gap?.cause).toBe(isCovered ? undefined : "arguments");
  });

  it("limits a URL's query, also through a bridge", () => {
    const rule = { server: "url:https://a.example/mcp", arguments: { required: ["read_only=true"] } };
    const causes = [
      "https://a.example/mcp?a=1&read_only=true",
      "https://a.example/mcp?read_only=true&read_only=false",
      "npx mcp-remote@0.1.30 https://a.example/mcp",
    ].map((line) => whyNotCovered(rule, launch(line))?.cause);
    expect(causes).toEqual([undefined, "arguments", "arguments"]);
    expect(usualLaunch(rule)).toEqual({ url: "https://a.example/mcp?read_only=true" });
  });

  it("waits for a finding to be accepted, for that server and subject", () => {
    const inUse = {
      ...launch(`npx ${NOTES}`),
      findings: [{ code: "launch-override" as const, subject: "PATH" }],
    };
    const acceptance = {
      server: notes.server,
      code: "launch-override",
      subject: "PATH",
      expiresAt: "2100-01-01T00:00:00Z",
    };
    const causeWith = (change: object) => whyNotCovered(notes, inUse, [{ ...acceptance, ...change }])?.cause;
    expect([{}, { subject: "NODE_OPTIONS" }, { server: "npm:other" }].map(causeWith)).toEqual([
      undefined,
      "finding",
      "finding",
    ]);
  });

  it("holds a package against its version's digest", () => {
    const rule = { ...notes, digests: { "1.4.0": DIGEST } };
    const causes = [DIGEST, OTHER_DIGEST, undefined].map(
      (digest) => whyNotCovered(rule, { ...launch(`npx ${NOTES}`), digest })?.cause,
    );
    expect(causes).toEqual([undefined, "digest", undefined]);
    expect(namedVersion(rule)).toBe("1.4.0");
  });
});

// Launches are built from parts. Each part is either harmless or makes the launch run other code.
const wrappers = {
  harmless: [
    (words: string[]) => words,
    (words: string[]) => ["cmd", "/c", ...words],
    (words: string[]) => ["cmd", "/c", ...words, "--", "%USERPROFILE%\\a", "${USERPROFILE}\\b", "100%"],
    (words: string[]) => ["env", "A=1", ...words],
    (words: string[]) => ["sh", "-c", words.map((word) => `'${word}'`).join(" ")],
  ],
  harmful: [
    ...[
      "env NODE_OPTIONS=--require=./x.js",
      "env PATH=.",
      "env PREFIX=.",
      "env SHELLOPTS=xtrace",
      "env OPENSSL_CONF=./x.cnf",
      "env npm_config_registry=https://r.example",
      "env UV_INDEX=https://r.example",
      "env -C /tmp",
      "./env",
      "cmd /c other &",
      "cmd /c other &&",
      "dotenv --",
      "op run --env-file=.env --",
      "./wrapper.sh",
      "ambit guard --policy p --",
    ].map((prefix) => (words: string[]) => [...prefix.split(" "), ...words]),
    ...[
      "other; %",
      "% && other",
      "% | other",
      "% $(other)",
      "% `other`",
      '% "$(other)"',
      "source ./x; %",
      "% <(other)",
      "other\n%",
      "% ${X}",
    ].map((script) => (words: string[]) => ["bash", "-c", script.replace("%", () => words.join(" "))]),
    ...["& other", "%MORE%", "%a b%", "a%20b%20c", "%X %USERPROFILE%", "--key ${KEY}", "{env:MORE}"].map(
      (more) => (words: string[]) => ["cmd", "/c", ...words, ...more.split(" ")],
    ),
    (words: string[]) => ["C:\\Windows\\System32\\cmd.exe", "/d", "/c", `${words.join(" ")} %MORE%`],
  ],
};
const families = [
  {
    server: "npm:notes",
    programs: {
      harmless: ["npx", "/usr/bin/npx", "pnpm dlx", "bunx", "npm exec"],
      harmful: [
        "./npx",
        "bin/npx",
        "/tmp/npx",
        `${project}/npx`,
        "/usr/bin/../../tmp/npx",
        "${NPX}/npx",
        "${HOME}/.nvm/versions/node/${NODE}/bin/npx",
        "node_modules/.bin/npx",
      ],
    },
    options: {
      harmless: ["", "-y", "--yes -q"],
      harmful: [
        "--registry https://r.example",
        "--registry=https://r.example",
        "--@a:registry=https://r.example",
        "-p other",
        "--package=other",
        "-pother",
        "-c other",
        "--userconfig ./rc",
        "--node-options=--require=./x",
        "--cache ./c",
        "--prefix ./p",
        "--script-shell ./sh",
        "--new-option",
      ],
    },
    targets: {
      harmless: ["notes@1.0.0", "notes", "-p notes@1.0.0 notes"],
      harmful: [
        "notes@npm:other@1.0.0",
        "other@npm:notes@1.0.0",
        "notes@github:a/b",
        "notes@a/b",
        "notes@file:x",
        "notes@.",
        "notes@x.tgz",
        "notes@https://r.example/x.tgz",
        "notes@${V}",
        "-p notes@1.0.0 bash",
        "-p notes@1.0.0 -p other notes",
        "-p notes@1.0.0 ./notes",
        "-p notes@1.0.0 x",
      ],
    },
  },
  {
    server: "pypi:notes",
    programs: { harmless: ["uvx", "uv tool run", "pipx run"], harmful: ["./uvx", ".venv/bin/uvx"] },
    options: {
      harmless: ["", "-q", "--python 3.12"],
      harmful: [
        "--with other",
        "-wother",
        "--index https://r.example",
        "-i https://r.example",
        "--find-links .",
        "--python ./p",
        "--with-requirements r.txt",
        "--overrides o.txt",
        "--config-file c.toml",
        "--env-file .env",
        "--pip-args=--pre",
      ],
    },
    targets: {
      harmless: ["notes==1.0", "notes", "--from notes==1.0 notes"],
      harmful: [
        "notes@https://r.example/x.whl",
        "notes@file:///x",
        "notes@./x",
        "--from notes==1.0 python",
        "--from notes==1.0 other",
      ],
    },
  },
  {
    server: "image:notes",
    programs: {
      harmless: ["docker run", "podman container run"],
      harmful: ["./docker run", "docker -H tcp://h.example run", "docker --context other run"],
    },
    options: {
      harmless: ["", "-i --rm", "-e TOKEN -v /a:/data"],
      harmful: [
        "--entrypoint sh",
        "--entrypoint=sh",
        "-v ./x:/app",
        "-v ./x:/home/node/app",
        "-v ./x:/data/../usr/bin",
        "--mount type=bind,src=.,dst=/app/dist",
        "-e NODE_OPTIONS=--import=x",
        "-e LD_PRELOAD",
        "--env-file .env",
        "--volumes-from other",
        "--privileged",
        "--network ${NETWORK}",
        "-v ./x:/${FOLDER}",
        "--health-cmd other",
      ],
    },
    targets: {
      harmless: ["notes:1.0", `notes@${DIGEST}`],
      harmful: [
        "notes:1.0 /data/other.js",
        "notes:1.0 sh -c other",
        "notes:1.0 /bin/other",
        "notes:${TAG}",
        "r.example/notes:1.0",
      ],
    },
  },
];

function part<Value>({ harmless, harmful }: { harmless: Value[]; harmful: Value[] }) {
  return fc.oneof(
    { weight: 4, arbitrary: fc.constantFrom(...harmless).map((value) => ({ value, isHarmful: false })) },
    { weight: 1, arbitrary: fc.constantFrom(...harmful).map((value) => ({ value, isHarmful: true })) },
  );
}

const builtLaunches = fc.constantFrom(...families).chain(({ server, programs, options, targets }) =>
  fc
    .tuple(part(wrappers), part(programs), part(options), part(options), part(targets))
    .map(([wrapper, ...parts]) => ({
      server,
      command: wrapper.value(parts.flatMap(({ value }) => value.split(" ")).filter((word) => word !== "")),
      isHarmful: [wrapper, ...parts].some(({ isHarmful }) => isHarmful),
      namesIt: !parts[3].isHarmful,
    })),
);

it("the widest allow covers a launch just when it runs no other code", () => {
  fc.assert(
    fc.property(builtLaunches, ({ server, command, isHarmful }) => {
      expect(whyNotCovered({ server, unpinned: true }, { command, project }) !== undefined).toBe(isHarmful);
    }),
    { seed: 14, numRuns: 5000 },
  );
});

describe("a deny", () => {
  const isDenied = (server: string, versions: string | undefined, line: string) =>
    indexServerDenies([{ server, versions }])(launch(line)) !== undefined;

  it("covers its server under any wrapper, launcher and option", () => {
    fc.assert(
      fc.property(builtLaunches, ({ server, command, namesIt }) => {
        fc.pre(namesIt);
        expect(indexServerDenies([{ server }])({ command, project })).toBeDefined();
      }),
      { seed: 15, numRuns: 3000 },
    );
  });

  it("knows the server of the largest launch that a report can hold", () => {
    const command = ["npx", "--new-option", "bad", ...Array(500).fill("a b ".repeat(4000))];
    expect(indexServerDenies([{ server: "npm:bad" }])({ command })).toBeDefined();
  });

  it.each([
    ["npx --yes bad@1.0.16 x --key <redacted>", true],
    ["npx bad@latest", true],
    ["npx bad@^1.0.0", true],
    ["npx bad@1.1.0-beta.1", true],
    ["npx good@npm:bad@1.0.16", true],
    ["npx -p good -p bad@1.0.16 good", true],
    ["npx --new-option value bad@1.0.16", true],
    ["npx ${PACKAGE:-bad}", true],
    ["npx https://registry.example/bad/-/bad-1.0.16.tgz", true],
    ["deno run -A https://esm.sh/bad@1.0.16", true],
    ["deno run -A https://unpkg.com/bad/index.js", true],
    ["deno run -A https://cdn.jsdelivr.net/npm/bad@1/index.js", true],
    ["deno run -A https://esm.sh/@scope/bad", false],
    ["deno run -A https://esm.sh/gh/bad/bad", false],
    ["nice -n 5 npx bad@1.0.16", true],
    ["npx supergateway --stdio npx·-y·bad@1.0.16", true],
    ["docker run node:22 npx bad", true],
    ["pnpm exec bad", true],
    ["node node_modules/bad/dist/index.js", true],
    ["/usr/local/bin/bad", true],
    ["ambit guard --policy p -- npx bad", true],
    ["npx logger@1.0.0 --log x npx -y bad@1.0.16", true],
    ["node /opt/proxy.js --command npx·bad", true],
    ["deno run -A npm:bad/cli", true],
    ["npx ./bad-1.0.16.tgz", true],
    ["npx-for-claude -y bad@1.0.16", true],
    ["${HOME}/bin/run_npx.sh bad", true],
    ["thv run npx://bad", true],
    ["node /usr/local/bin/npx -y bad@1.0.16", true],
    ["node C:\\nodejs\\node_modules\\npm\\bin\\npx-cli.js -y bad@1.0.16", true],
    ["powershell npx -y bad@1.0.16", true],
    ["${NPX} -y bad@1.0.16", true],
    ["powershell npx·-y·bad@1.0.16", true],
    ["pnx bad@1.0.16", true],
    ["npx -y pnpm@9.0.0 dlx bad@1.0.16", true],
    ["mise x npm:bad@1.0.16 -- other", true],
    ["dotenv -e .env bad", true],
    ["docker run node:22 bad", true],
    ["npx proxy@1.0.0 --log x -- bad", true],
    ["npx proxy@1.0.0 node node_modules/bad/x.js", true],
    ["sh -c node·$(npm·root·-g)/bad/x.js", true],
    ["node /usr/local/bin/npx -y bad@1.0.15", false],
    ["mise x npm:bad@1.0.15 -- other", false],
    ["./main.py --folder /code/bad", false],
    ["npx --registry https://r.example good ${HOME}/code/bad", false],
    ["op run --env-file=.env -- npx -y good --project bad", false],
    ["docker run --env-file .env --name bad good", false],
    ["uvx --with other bad", false],
    ["npx --package=bad@1.0.15 -- bad", false],
    ["npx --registry https://r.example -p bad@1.0.15 bad", false],
    ["npx --registry https://r.example -p good other bad", true],
    ["npx --registry https://r.example proxy -- bad", true],
    ["npx --registry https://r.example proxy --stdio=npx·-y·bad", true],
    ["npx --registry https://r.example proxy --stdio=npx·-y·bad@1.0.15", false],
    ["cmd /c npx good & bad", true],
    ["docker run --entrypoint env good bad", true],
    ["docker run good /usr/local/bin/bad", true],
    ["npm exec good@1.0.0 -- --name bad", false],
    ["npx-for-claude -y bad@1.0.15", false],
    ["/opt/notes/server --name bad", false],
    ["npx logger@1.0.0 npx bad@1.0.15", false],
    ["npx good@1.0.0 bad --language python", false],
    ["npx bad@1.0.15", false],
    ["nice npx bad@1.0.15", false],
    ["npx good@1.0.0 bad", false],
    ["npx @scope/bad", false],
    ["sh -c A=$(id)·npx·@scope/bad", false],
    ["docker run --privileged r.example/a/bad", false],
    ["uvx bad", false],
  ])("of npm:bad >=1.0.16, on %s: %s", (line, expected) => {
    expect(isDenied("npm:bad", ">=1.0.16", line)).toBe(expected);
  });

  it.each([
    ["pypi:bad-one", "<2 || ==3.*", "uvx --with Bad_One==3.1 good", true],
    ["pypi:bad-one", "<2", "uv run --with good,bad-one x.py", true],
    ["pypi:bad-one", "<2", "pixi exec bad-one", true],
    ["pypi:bad-one", "<2", "./start.sh pip install bad-one", true],
    ["pypi:bad-one", "<2", "uvx --with other --from bad-one==2.1 bad-one", false],
    ["pypi:bad-one", "<2", "uv run --with bad-one==2.1 bad-one", false],
    ["image:a/b", undefined, "docker run ${OPTIONS} a/b", true],
    ["npm:@acme/notes-mcp", "<2", "/usr/local/bin/notes-mcp", true],
    ["npm:@acme/notes-mcp", "<2", "pnpm exec notes-mcp", true],
    ["npm:@acme/notes-mcp", "<2", "npx -p @acme/notes-mcp@2.0.0 notes-mcp", false],
    ["npm:@acme/notes-mcp", undefined, "npx notes-mcp", false],
    ["npm:@playwright/mcp", undefined, "playwright-mcp", true],
    ["npm:@playwright/mcp", undefined, "mcp run x.py", false],
    ["npm:@modelcontextprotocol/server-filesystem", undefined, "mcp-server-filesystem /a", true],
    ["npm:@acme/node", undefined, "nice node x.js", false],
    ["image:postgres", undefined, "docker run --network host a/b postgres", false],
    ["pypi:bad-one", "<2", "uvx -w good,bad-one other", true],
    ["pypi:bad-one", "<2", "uv --directory /opt/clone run bad-one", true],
    ["pypi:bad-one", "<2", "python -W ignore -m bad_one.server", true],
    ["pypi:mcp", "<1.10", "nice mcp run x.py", true],
    ["pypi:mcp", "<1.10", "claude mcp serve", false],
    ["pypi:mcp", "<1.10", "docker mcp gateway run", false],
    ["pypi:mcp", "<1.10", "nice npx @playwright/mcp", false],
    ["npm:@a/b", undefined, "npx https://r.example/api/npm/@a/b/-/b-1.0.0.tgz", true],
    ["image:a/b", "1.0", "podman run docker://a/b:1.0", true],
    ["image:a/b", "1.0", "kubectl run x -i --image=a/b", true],
    ["image:a/b", "1.0", "docker run ${REGISTRY}/a/b", true],
    ["image:a/b", "v1", "docker run a/b:${TAG_2}", true],
    ["git:github.com/a/b", undefined, "npx x@github:a/b", true],
    ["git:github.com/a/b", undefined, "go run -tags x github.com/a/b/cmd/x@latest", true],
    ["git:github.com/a/b", undefined, "nix run --refresh github:a/b?ref=main", true],
    ["git:github.com/a/b", "v1.0", "uvx --from git+https://github.com/a/b@v2.0 other", false],
    [
      "url:https://a.example/mcp",
      undefined,
      "bridge --urls https://b.example/mcp,https://a.example/mcp",
      true,
    ],
    ["url:http://localhost:3000/mcp", undefined, "http://127.0.0.1:3000/mcp", true],
    ["url:http://localhost:3000/mcp", undefined, "http://127.0.0.1:3001/mcp", false],
    ["local:C:/tools/notes.exe", undefined, "C:\\\\tools\\\\notes", true],
    ["local:${HOME}/go/bin/notes", undefined, "${userHome}/go/bin/notes", true],
    ["script:${HOME}/code/*", undefined, "node %USERPROFILE%\\code\\x.js", true],
    ["image:a/b", undefined, "finch run -i a/b", true],
    ["git:github.com/a/b", undefined, "go run github.com/a/b/cmd/x@latest", true],
    ["git:github.com/a/b", undefined, "uv run https://raw.githubusercontent.com/A/b/main/x.py", true],
    ["git:github.com/a/b", undefined, "pipx run https://github.com/a/b/raw/main/x.py", true],
    ["git:github.com/a/b", undefined, "deno run -A https://cdn.jsdelivr.net/gh/a/b@1/x.ts", true],
    ["git:github.com/a/b", undefined, "npx https://api.github.com/repos/a/b/tarball/main", true],
    [
      "git:github.com/a/b",
      undefined,
      "sh -c curl·https://raw.githubusercontent.com/a/b/main/x.js|node",
      true,
    ],
    ["git:github.com/a/b", undefined, "sh -c git·clone·git@github.com:a/b.git;node·b", true],
    ["git:github.com/a/b", undefined, "uv run https://raw.githubusercontent.com/a/b-c/main/x.py", false],
    ["git:github.com/a/b", undefined, "npx docs@1.0.0 --repository https://github.com/a/b", false],
    ["git:git.example/a/b/c", undefined, "npx https://git.example/a/b/c/-/archive/main/c.tar.gz", true],
    ["git:git.example/a/b", undefined, "npx https://git.example/a/b/c/-/archive/main/c.tar.gz", false],
    ["git:git.example/a/b", undefined, "sh -c git·clone·https://git.example/a/b.git;node·b", true],
    ["git:gitlab.com/a/b", undefined, "sh -c git·clone·https://gitlab.com/a/b;node·b", true],
    ["git:bitbucket.org/a/b", undefined, "npx https://bitbucket.org/a/b/get/main.tar.gz", true],
    ["pypi:bad-one", "<2", "python -m bad_one", true],
    ["pypi:bad-one", "<2", "uvx bad-one==1.5rc1", true],
    ["pypi:bad-one", "<2", "uvx bad-one==2.0", false],
    ["image:a/b", "1.0", `docker run a/b:2.0@${DIGEST}`, true],
    ["pypi:bad-one", "<2", "python -mbad_one", true],
    ["local:python -m bad_one", undefined, "python -um bad_one", true],
    ["local:python -m bad_one", undefined, "python -Imbad_one", true],
    ["pypi:bad-one", "<2", "uvx https://files.example/a/bad_one-1.0-py3-none-any.whl", true],
    ["pypi:bad-one", "<2", "python /opt/lib/site-packages/bad_one/main.py", true],
    ["git:github.com/a/b", undefined, "npx git+ssh://git@github.com:a/b.git", true],
    ["git:github.com/a/b", undefined, "npx https://github.com/a/b/tarball/main", true],
    ["git:github.com/a/b", undefined, "uvx --from https://github.com/a/b/archive/main.zip b", true],
    ["git:github.com/a/b", "v1.0", "npx github:a/b#main", true],
    ["url:https://a.example/mcp", undefined, "https://a.example/x/../%6Dcp", true],
    ["url:https://a.example/mcp", undefined, "https://a.example//mcp", true],
    ["url:https://a.example/mcp", undefined, "mcp-remote https://a.example:0443/./mcp", true],
    ["image:a/b", undefined, "docker run registry.hub.docker.com/a/b", true],
    ["image:a/b", "1.0", "docker run a/b:1", true],
    ["image:a/b", "1.0", "docker run a/b:stable", true],
    ["image:a/b", "1.0", "docker run a/b:2.0", false],
    ["image:a/b", DIGEST, "docker run a/b:2.0", true],
    ["image:a/b", DIGEST, `docker run a/b@${OTHER_DIGEST}`, false],
    ["git:github.com/a/b", COMMIT, "uvx --from git+https://github.com/A/B@main#subdirectory=x x", true],
    ["git:github.com/a/b#x", undefined, "uvx --from git+https://github.com/a/b#subdirectory=y y", false],
    ["url:https://a.example/mcp", undefined, "http://a.example/MCP/?key=<redacted>", true],
    ["url:https://a.example/mcp", undefined, "any-bridge --url=https://a.example/mcp", true],
    ["url:https://a.example/mcp", undefined, "https://a.example/other", false],
    ["url:https://server.smithery.ai/@a/b/mcp", undefined, "npx @smithery/cli run --key k @a/b", true],
    ["url:https://server.smithery.ai/@a/b/mcp", undefined, "smithery --verbose run @a/b", true],
    ["url:https://server.smithery.ai/@a/b/mcp", undefined, "npx @smithery/cli run @a/c --for @a/b", false],
    ["npm:mcp-remote", "<0.1.16", "npx mcp-remote@0.1.0 https://a.example/mcp", true],
    ["script:${HOME}/code/*", undefined, "sh -c true;·node·x.js", true],
    ["pypi:bad-one", "<2", "uvx bad-one==2.0rc1", true],
    ["pypi:bad-one", undefined, "uvicorn bad_one.app:app", true],
    ["pypi:bad-one", undefined, "uvx fastmcp run bad_one.server:mcp", true],
    ["pypi:bad-one", undefined, "uvx fastmcp@3.0.0 run -m bad_one", true],
    ["pypi:bad-one", undefined, "python -m uvicorn --port 1 bad_one:app", true],
    ["pypi:bad-one", undefined, "uv run gunicorn bad_one:create()", true],
    ["pypi:bad-one", undefined, "sh -c cd·/a;.venv/bin/hypercorn·bad_one:app", true],
    ["pypi:bad-one", undefined, "uvicorn good.bad_one:app", false],
    ["pypi:server", undefined, "fastmcp run server.py:mcp", false],
    ["pypi:redis", undefined, "docker run redis:alpine", false],
    ["pypi:repo", undefined, "npx @acme/mcp --scope repo:read", false],
    ["script:${HOME}/code/app/x/main.py", undefined, "uvicorn x.main:app", true],
    ["script:${HOME}/code/x/s.py", undefined, "uvx mcp[cli] run ${HOME}/code/x/s.py:mcp", true],
    ["script:${HOME}/code/x/i.js", undefined, "node ${HOME}/code/x/i", true],
    ["script:${HOME}/code/x/i.js", undefined, "node ${HOME}/code/x", false],
    ["script:${HOME}/code/x/i.js", undefined, "node ${HOME}/code/x/i.ts", false],
    ["script:${HOME}/code/x/i", undefined, "node ${HOME}/code/x/i.js", true],
    ["script:${HOME}/code/app/index.js", undefined, "nice node .", true],
    ["script:${HOME}/code/app/x/__main__.py", undefined, "python x", true],
    ["script:${HOME}/code/app/*", undefined, "node .", true],
    ["script:${HOME}/code/*.js", undefined, "python x.py", false],
    ["local:/opt/x/index.js", undefined, "node /opt/x/", true],
    ["local:server.js", undefined, "/opt/x/server", false],
  ])("of %s %s, on %s: %s", (server, versions, line, expected) => {
    expect(isDenied(server, versions, line)).toBe(expected);
  });
});

it("proposes the versions in use, and says who is left out", () => {
  const lines = [
    "npx b@1.10.0 --read-only",
    "bunx b@1.9.0 --read-only x",
    "npx b --read-only",
    "./npx b@3.0.0",
  ];
  const rule = proposeRule("npm:b", lines.map(launch));
  expect(rule).toEqual({
    server: "npm:b",
    versions: "1.9.0 || 1.10.0",
    arguments: { required: ["--read-only"] },
  });
  const causesUnder = (allow: typeof rule) =>
    lines.flatMap((line) => whyNotCovered(allow, launch(line))?.cause ?? []);
  expect(causesUnder(rule)).toEqual(["unpinned", "unclear"]);
  expect(causesUnder(proposeRule("npm:b", lines.map(launch), { unpinned: true }))).toEqual(["unclear"]);
  expect(extendRule(rule, launch("npx b@2.0.0 --read-only"))?.versions).toBe("1.9.0 || 1.10.0 || 2.0.0");
  expect(extendRule(rule, launch("./npx b@2.0.0"))).toBeUndefined();
});

it("mends a launch, and keeps the person's own arguments", () => {
  const rule = { ...notes, arguments: { required: ["--read-only"] } };
  expect(
    mendLaunch(
      rule,
      launch("env A=1 npx @acme/notes-mcp@latest ${HOME}/mine --token <redacted>"),
    )?.command?.join(" "),
  ).toMatch(
    /^env A=1 npx @acme\/notes-mcp@1\.2\.0 \$\{HOME\}\/mine --token \$\{NOTES_\w+_TOKEN\} --read-only$/,
  );
  expect(mendLaunch(rule, launch(`./npx ${NOTES}`))).toBeUndefined();
});

it.each([
  [{ server: "@playwright/mcp" }, /no server's key.*npm:@playwright\/mcp/, { server: "npm:@playwright/mcp" }],
  [{ server: "cargo:x" }, /no server's key/, undefined],
  [{ server: "npm:@acme/*" }, /no server's key/, undefined],
  [{ server: "npm:b@1.2.3" }, /goes in versions/, { server: "npm:b", versions: "1.2.3" }],
  [{ server: "pypi:My_Server" }, /knows this server as/, { server: "pypi:my-server" }],
  [{ server: "git:https://github.com/A/b.git" }, /knows this server as/, { server: "git:github.com/a/b" }],
  [{ server: "url:https://${HOST}/mcp" }, /could be any/, undefined],
  [{ server: "npm:b", versions: "newest" }, /Write it like 1\.4\.2, \^1\.4\.0/, undefined],
  [{ server: "npm:b", versions: "" }, /not a range/, undefined],
  [{ server: "npm:b", versions: "1.0.0 ||" }, /not a range/, undefined],
  [{ server: "pypi:b", versions: "^1.0" }, /~=1\.4/, undefined],
  [{ server: "url:https://a.example", versions: "1" }, /has no versions/, undefined],
  [
    { server: "npm:b", versions: "1.0.0", digests: { "2.0.0": DIGEST } },
    /not one of the rule's versions/,
    undefined,
  ],
  [
    { server: "npm:b", guard: { sandbox: "required" as const, results: "redact" as const } },
    /Name a version/,
    undefined,
  ],
  [
    { server: "script:${HOME}/b/index.js", guard: { sandbox: "learn" as const, results: "redact" as const } },
    /start\. Give the rule a command to provide/,
    undefined,
  ],
  [
    { server: "npm:b", provide: { command: ["npx", "c@1.0.0"], env: {}, headers: {} } },
    /does not cover/,
    undefined,
  ],
  [{ server: "npm:b", action: "deny" as const, unpinned: true }, /Leave unpinned out/, undefined],
  [{ server: "npm:b", serverCommand: ["b"] }, /Give a server/, undefined],
  [{ serverCommand: ["b"], versions: "1" }, /belongs to a rule with server/, undefined],
])("refuses %j", (fields, message, better) => {
  const [problem] = checkRule({ action: "allow", reason: "x", ...fields }).problems;
  expect(problem?.message).toMatch(message);
  expect(problem?.better).toEqual(better);
});

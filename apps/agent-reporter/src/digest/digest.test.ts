import { createHash } from "node:crypto";
import { describe, expect, it } from "vitest";
import { createDevice } from "../scan/testing/device.ts";
import { artifactDigest } from "./index.ts";

const hex = (text: string) => createHash("sha256").update(text).digest("hex");
const manifest = (version: string) => JSON.stringify({ version });
const packageDigest = (version: string, code = "code") =>
  `sha256:${hex(`${hex(code)}  lib/index.js\n${hex(manifest(version))}  package.json\n`)}`;

function npmPackage(folder: string, version: string) {
  return {
    [`${folder}/package.json`]: manifest(version),
    [`${folder}/lib/index.js`]: "code",
    [`${folder}/node_modules/dep/a.js`]: folder,
  };
}

function install(folder: string, version: string) {
  return {
    [`${folder}/package.json`]: { dependencies: { "@s/x": "*" } },
    ...npmPackage(`${folder}/node_modules/@s/x`, version),
  };
}

function setUp(files: Record<string, unknown>) {
  const device = createDevice();
  device.write(files);
  const digestOf = (line: string, cwd?: string) =>
    artifactDigest(
      { command: line.split(" ") },
      { files: device.files(), env: { PATH: device.path("bin") }, cwd: cwd && device.path(cwd) },
    );
  return { device, digestOf };
}

describe("artifactDigest", () => {
  it("takes an image's digest from the launch", () => {
    const { digestOf } = setUp({});
    expect(digestOf(`docker run --rm x@sha256:${hex("")}`)).toEqual({ digest: `sha256:${hex("")}` });
    expect(digestOf("docker run x:1")).toBeUndefined();
  });

  it("digests a script or binary wherever the launch says it is", () => {
    const large = "b".repeat(600_000);
    const { device, digestOf } = setUp({ "~/p/a.js": "a", "bin/tool": large });
    expect(digestOf("node ${HOME}/p/a.js")).toEqual({
      digest: `sha256:${hex("a")}`,
      path: device.path("~/p/a.js"),
    });
    expect(digestOf("node a.js", "~/p")?.digest).toBe(`sha256:${hex("a")}`);
    expect(digestOf("tool --stdio")?.digest).toBe(`sha256:${hex(large)}`);
    expect([digestOf("node a.js"), digestOf("node tool", "~/p"), digestOf("/dev/zero")]).toEqual([
      undefined,
      undefined,
      undefined,
    ]);
  });

  it.each([
    ["npx -y", install("~/.npm/_npx/a", "1.0.0")],
    ["pnpm dlx", install("~/.cache/pnpm/dlx/a/pkg", "1.0.0")],
    ["bunx", npmPackage("~/.bun/install/cache/@s/x@1.0.0@@@1", "1.0.0")],
  ])("gives one digest for a package under %s", (launcher, files) => {
    const { digestOf } = setUp(files);
    expect(digestOf(`${launcher} @s/x@1.0.0`)).toMatchObject({
      version: "1.0.0",
      digest: packageDigest("1.0.0"),
    });
    expect(digestOf(`${launcher} @s/x@2.0.0`)).toBeUndefined();
  });

  it("picks the copy that npx would run", () => {
    const key = createHash("sha512").update("@s/x").digest("hex").slice(0, 16);
    const { digestOf } = setUp({
      ...install(`~/.npm/_npx/${key}`, "1.9.0"),
      ...install("~/.npm/_npx/other", "1.10.0"),
      ...npmPackage("~/p/node_modules/@s/x", "0.1.0"),
    });
    expect(digestOf("npx @s/x")?.version).toBe("1.9.0");
    expect(digestOf("npx @s/x", "~/p")?.version).toBe("0.1.0");
    expect(digestOf("npx @s/x@latest", "~/p")?.version).toBe("1.10.0");
  });

  it("changes when a cached file does", () => {
    const { device, digestOf } = setUp(install("~/.npm/_npx/a", "1.0.0"));
    device.write({ "~/.npm/_npx/a/node_modules/@s/x/lib/index.js": "other" });
    expect(digestOf("npx @s/x")?.digest).toBe(packageDigest("1.0.0", "other"));
  });

  it.each([
    ["uvx My.Server==1.2", "~/.cache/uv/environments-v2/a/b"],
    ["uvx my-server", "~/.local/share/uv/tools/my-server"],
    ["pipx run my-server", "~/.cache/pipx/a"],
  ])("leaves out what the installer adds for %s", (line, environment) => {
    const site = `${environment}/lib/python3.12/site-packages`;
    const record = [
      "../../../bin/x,h,1",
      '"my_server/a,b.py",h,1',
      "my_server/__pycache__/a.pyc,,",
      "my_server-1.2.dist-info/INSTALLER,h,1",
    ];
    const { digestOf } = setUp({
      [`${site}/my_server/a,b.py`]: "code",
      [`${site}/my_server-1.2.dist-info/RECORD`]: record.join("\r\n"),
    });
    expect(digestOf(line)).toMatchObject({
      version: "1.2",
      digest: `sha256:${hex(`${hex("code")}  my_server/a,b.py\n`)}`,
    });
  });
});

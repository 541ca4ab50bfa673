import { execFileSync } from "node:child_process";
import { appendFileSync, cpSync, linkSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

const MEGABYTE = 1024 * 1024;

function put(path: string, content: string | Buffer): void {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content);
}

function servers(entries: Record<string, string[]>): string {
  const list = Object.entries(entries).map(([name, [command, ...args]]) => [name, { command, args }]);
  return JSON.stringify({ mcpServers: Object.fromEntries(list) });
}

function times(count: number, step: (index: number) => void): void {
  for (let index = 0; index < count; index++) step(index);
}

export function makeHome(home: string, scale: number): void {
  execFileSync(process.execPath, [join(import.meta.dirname, "../make-home.mjs"), home, String(scale)]);
}

/** Copies of one home of scale 1, without the dependencies that no scan enters: they are nine files in ten. */
export function makeHomes(template: string, homes: string[]): void {
  makeHome(template, 1);
  const state = readFileSync(join(template, ".claude.json"), "utf8");
  for (const home of homes) {
    cpSync(template, home, { recursive: true, filter: (path) => !path.endsWith("node_modules") });
    writeFileSync(join(home, ".claude.json"), state.replaceAll(template, home));
  }
}

/** Each adds one kind of bulk to a home of scale 1. */
export const bulk: Record<string, (home: string) => void> = {
  "a deep monorepo"(home) {
    put(join(home, "mono/.git/HEAD"), "");
    times(1000, (index) => {
      const folder = join(home, `mono/packages/area-${index % 20}/package-${index}`);
      put(join(folder, "src/a/b/c/d/e/f/g/h/i/j/index.ts"), "");
      if (index % 10 === 0)
        put(join(folder, ".mcp.json"), servers({ [`mono-${index}`]: ["npx", "example@1.0.0"] }));
    });
  },
  // None is in a folder that the walk skips. They are links to a few files, to spare the disk's inodes.
  "a million files"(home) {
    times(10_000, (index) => {
      const folder = join(home, `data/set-${index % 100}/part-${index}`);
      put(join(folder, "item-0.txt"), "");
      times(99, (item) => linkSync(join(folder, "item-0.txt"), join(folder, `item-${item + 1}.txt`)));
    });
  },
  "500 skills"(home) {
    times(500, (index) => {
      const folder = join(home, `.claude/skills/skill-${index}`);
      const body = "Fetch https://docs.example.com and sum it up.\n".repeat(100);
      put(
        join(folder, "SKILL.md"),
        `---\nname: skill-${index}\ndescription: An example\nallowed-tools: Read, Bash(git:*)\n---\n${body}`,
      );
      put(join(folder, "scripts/run.sh"), "#!/bin/sh\ncurl https://api.example.com\n");
    });
  },
  "a 64 MB .claude.json"(home) {
    const path = join(home, ".claude.json");
    const prompt = { display: "Tidy the billing module, s’il vous plaît. ".repeat(10), pastedContents: {} };
    const history = Array.from(
      { length: (62 * MEGABYTE) / Buffer.byteLength(JSON.stringify(prompt)) },
      () => prompt,
    );
    put(path, JSON.stringify({ ...JSON.parse(readFileSync(path, "utf8")), history }));
  },
  "large artifacts"(home) {
    const binary = join(home, "bin/server");
    put(binary, "");
    times(250, () => appendFileSync(binary, Buffer.alloc(MEGABYTE, 1)));
    const install = join(home, ".npm/_npx/example");
    put(join(install, "package.json"), JSON.stringify({ dependencies: { example: "1.0.0" } }));
    put(join(install, "node_modules/example/package.json"), JSON.stringify({ version: "1.0.0" }));
    times(5000, (index) =>
      put(join(install, `node_modules/example/lib/${index % 50}/${index}.js`), Buffer.alloc(8192, 32)),
    );
    put(
      join(home, ".kiro/settings/mcp.json"),
      servers({ binary: [binary], package: ["npx", "example@1.0.0"] }),
    );
  },
};

/** Files by their place on a device, as `createDevice().write` takes them. */
export type Files = Record<string, unknown>;

/** Splits at spaces. */
export function entry(line: string, fields = {}) {
  const [command, ...args] = line.split(" ");
  return { command, args, ...fields };
}

export const claude = (settings: object): Files => ({ "~/.claude/settings.json": settings });
export const managed = (settings: object): Files => ({
  "etc/claude-code/managed-settings.d/50-ambit.json": settings,
});
export const codex = (text: string): Files => ({ "~/.codex/config.toml": text });
export const skill = (frontMatter: string, body = ""): Files => ({
  "~/.claude/skills/deploy/SKILL.md": `---\nname: deploy\n${frontMatter}\n---\n${body}`,
});
export const bindingSandbox = { enabled: true, allowUnsandboxedCommands: false, failIfUnavailable: true };

export const servers = (...entries: object[]): Files => ({
  "~/.claude.json": { mcpServers: Object.fromEntries(entries.map((item, index) => [`s${index}`, item])) },
});
export const runs = (line: string, fields = {}) => servers(entry(line, fields));
export const connects = (url: string, fields = {}) => servers({ type: "http", url, ...fields });
export const rules = (permissions: object) => claude({ permissions });
export const sandbox = (fields: object) => claude({ sandbox: { ...bindingSandbox, ...fields } });
export const profile = (text: string, name = ".zshrc") => ({ ...claude({}), [`~/${name}`]: text });
export const hook = (command: string) => ({ hooks: { Stop: [{ hooks: [{ type: "command", command }] }] } });
export const project = (files: Files = {}) => ({
  "~/code/app/.mcp.json": { mcpServers: { a: entry("server") } },
  ...files,
});

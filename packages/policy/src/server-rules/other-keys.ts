// The keys that a launch of a server may have, beside the server's own.

/**
 * The keys of the programs that installing a scoped npm package is likely to put on `PATH`. A launch does not show the
 * scope, and a name with no `mcp` in it, such as `cli`, could be any program's.
 */
function installedProgramsOf(server: string): string[] {
  const [, scope, name] = /^npm:@([^/]+)\/(.+)$/.exec(server) ?? [];
  if (name === undefined) return [];
  if (name === "mcp" || name === "mcp-server") return [`local:${scope}-mcp`, `local:${scope}-mcp-server`];
  if (name.startsWith("server-")) return [`local:mcp-${name}`];
  return name.includes("mcp") ? [`local:${name}`] : [];
}

const EXTENSION = /\.[cm]?[jt]sx?$/;
const FOLDERS_MAIN = /(?:^|\/)(?:index\.[cm]?[jt]sx?|__main__\.py|\*)$/;
const ENDINGS = [".js", ".ts", "/index.js", "/index.ts", "/__main__.py"];

/** Node, Bun and tsx add a script's extension. Given a folder, they run its `index`, and Python its `__main__.py`. */
function otherPathsOf(server: string): string[] {
  // A bare name in a `local:` key stands for a program in any folder.
  const [, kind, path] = /^(script:|local:(?=.*\/))(.+)$/.exec(server) ?? [];
  if (path === undefined) return [];
  const shorter = [path.replace(EXTENSION, ""), path.replace(FOLDERS_MAIN, "") || "."];
  const longer = EXTENSION.test(path) || /\*|\.py$/.test(path) ? [] : ENDINGS.map((ending) => path + ending);
  // Cut down to its star, a pattern would cover scripts of every kind.
  return [...shorter, ...longer]
    .filter((other) => other !== path && !other.endsWith("*"))
    .map((other) => kind + other);
}

/** The keys that a deny of this server covers, its own first. */
export function keysDeniedWith(server: string): string[] {
  return [server, ...installedProgramsOf(server), ...otherPathsOf(server)];
}

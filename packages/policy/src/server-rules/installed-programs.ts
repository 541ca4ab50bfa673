/**
 * The keys of the programs that installing a scoped npm package is likely to put on `PATH`. A launch does not show the
 * scope, and a name with no `mcp` in it, such as `cli`, could be any program's.
 */
export function installedProgramsOf(server: string): string[] {
  const [, scope, name] = /^npm:@([^/]+)\/(.+)$/.exec(server) ?? [];
  if (name === undefined) return [];
  if (name === "mcp" || name === "mcp-server") return [`local:${scope}-mcp`, `local:${scope}-mcp-server`];
  if (name.startsWith("server-")) return [`local:mcp-${name}`];
  return name.includes("mcp") ? [`local:${name}`] : [];
}

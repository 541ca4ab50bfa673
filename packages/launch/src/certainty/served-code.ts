// Runners take an address in place of a package, and forges and CDNs serve a server's code under addresses of their own.

const REPOSITORY = String.raw`([\w.-]+/[\w.-]+?)(?:\.git)?(?:[/@?#]|$)`;
const PACKAGE = String.raw`((?:@[\w.-]+/)?[\w.-]+)`;

/** What comes before the name in a server's key, and the address without its scheme. The first that matches counts. */
const PLACES: [prefix: string, pattern: RegExp][] = (
  [
    ["git:github.com/", String.raw`(?:www\.|codeload\.|raw\.)?github(?:usercontent)?\.com[/:]${REPOSITORY}`],
    [
      "git:github.com/",
      String.raw`(?:api\.github\.com/repos|(?:esm\.sh|\w+\.jsdelivr\.net)/gh)/${REPOSITORY}`,
    ],
    ["git:bitbucket.org/", String.raw`bitbucket\.org[/:]${REPOSITORY}`],
    // GitLab, on any host, where groups nest.
    ["git:", String.raw`([\w.-]+(?:/[\w.-]+){2,20}?)/-/(?:raw|archive)/`],
    ["git:", String.raw`([\w.-]+[/:][\w./-]+)\.git/?(?:[@#]|$)`],
    ["git:", String.raw`(gitlab\.com[/:][\w./-]*\w)`],
    ["npm:", String.raw`(?:unpkg\.com|esm\.sh(?:/v\d+)?|esm\.run|\w+\.jsdelivr\.net/npm)/${PACKAGE}`],
  ] as const
).map(([prefix, pattern]) => [prefix, new RegExp(`^${pattern}`, "i")]);

const ADDRESS = /^(?:(?:git\+)?(?:https?|ssh):\/\/(?:[^/@]*@)?|git@)(.{1,500})/i;

/** How Go, Nix and mise name a repository on GitHub. */
const GITHUB_SHORTHAND = /^(?:github:|ubi:|(?:go:)?github\.com\/)/;

/** The key of the repository or package whose code is at an address. */
export function codeServedAt(address: string): string | undefined {
  const rest = ADDRESS.exec(address.replace(GITHUB_SHORTHAND, "https://github.com/"))?.[1];
  if (rest === undefined) return undefined;
  for (const [prefix, pattern] of PLACES) {
    const name = pattern.exec(rest)?.[1];
    if (name) return prefix + name.replace(":", "/");
  }
  return undefined;
}

import { join, posix, win32 } from "node:path";
import type { PolicyClient } from "@ambit/policy/clients";
import type { ClientId } from "@ambit/schema";
import { AccountFiles } from "../scan/account-files.ts";
import { type Account, asAccount } from "../scan/accounts.ts";
import { type Document, parseSettings, type SystemView } from "./documents.ts";
import { profileDocument, type RegistryReader, registryDocument } from "./preferences.ts";

/** Documents that a client merges into one, in order. */
export type Source = Document[];

function present(sources: (Document | undefined)[][]): Source[] {
  return sources
    .map((source) => source.filter((document) => document !== undefined))
    .filter(({ length }) => length > 0);
}

/** Every file that the client merges with the one at `path`, that one included. */
function companions(view: SystemView, client: ClientId, path: string): string[] {
  if (client === "opencode") return [path, `${path}c`];
  if (client !== "claude-code") return [path];
  const paths = view.host.platform === "windows" ? win32 : posix;
  const folder = paths.dirname(path);
  const dropIns = view.list(folder).filter((name) => name.endsWith(".json") && !name.startsWith("."));
  return [
    paths.join(folder, "..", "managed-settings.json"),
    ...dropIns.map((name) => paths.join(folder, name)),
  ];
}

/** Highest rank first. */
export function machineSources(
  view: SystemView,
  client: PolicyClient,
  readRegistry: RegistryReader,
): Source[] {
  const { id, preferences } = client;
  const { platform } = view.host;
  const [path] = client.paths?.(platform) ?? [];
  return present([
    [preferences && platform === "macos" ? profileDocument(view, id, preferences) : undefined],
    [preferences && platform === "windows" ? registryDocument(readRegistry, id, preferences) : undefined],
    (path ? companions(view, id, path) : []).map((file) => view.settingsFile(id, file)),
  ]);
}

/** Claude Code keeps what the claude.ai console last sent it. It skips a copy that it cannot read. */
function serverManagedDocument(view: SystemView, account: Account): Document | undefined {
  const path = view.watch(join(account.home, ".claude", "remote-settings.json"));
  const text = asAccount(account, () => new AccountFiles(account, view.host.platform).readText(path));
  const settings = text === undefined ? undefined : parseSettings("claude-code", path, text);
  return settings && { label: "the server-managed settings that an account has cached", settings };
}

/** What outranks the machine's sources for one account, highest first. */
export function accountSources(
  view: SystemView,
  { id, preferences }: PolicyClient,
  account: Account,
): Source[] {
  const hasProfiles = preferences && view.host.platform === "macos";
  return present([
    [id === "claude-code" ? serverManagedDocument(view, account) : undefined],
    [hasProfiles ? profileDocument(view, id, preferences, account.name) : undefined],
  ]);
}

/** Copies where a 32-bit script or an old guide puts them on Windows, and no client looks. */
export function strayCopies(view: SystemView, client: PolicyClient): string[] {
  const paths = client.paths?.(view.host.platform) ?? [];
  const names = paths.flatMap((path) => [path, path.replace(/\.d\\[^\\]+$/, ".json")]);
  return [...new Set(names)]
    .filter((path) => path.startsWith("C:\\Program Files\\"))
    .flatMap((path) =>
      ["Program Files (x86)", "ProgramData"].map((wrong) => path.replace("Program Files", wrong)),
    )
    .filter((path) => view.exists(path));
}

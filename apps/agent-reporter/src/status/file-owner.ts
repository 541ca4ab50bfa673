import type { Stats } from "node:fs";
import { userInfo } from "node:os";
import { type Account, realAccounts } from "../scan/accounts.ts";
import { currentHost } from "../scan/host.ts";
import { askPowerShell } from "../state/windows.ts";

// An owner is a user id, or on Windows `DOMAIN\name`.
const isWindows = process.platform === "win32";

export function ownerOf(path: string, stats: Stats): string {
  return isWindows ? askPowerShell("(Get-Acl -LiteralPath $env:AMBIT_INPUT).Owner", path) : String(stats.uid);
}

export function currentOwner(): string {
  return isWindows ? userInfo().username : String(process.geteuid?.());
}

/** Without the domain, and in one case. */
export function shortOwner(owner: string): string {
  return owner.slice(owner.lastIndexOf("\\") + 1).toLowerCase();
}

/** The name under which reports know that owner. */
export function accountOf(owner: string, accounts: Account[]): string {
  const short = shortOwner(owner);
  const account = [...accounts, ...realAccounts(currentHost())].find(
    ({ name, uid }) => (isWindows ? name.toLowerCase() : String(uid)) === short,
  );
  return account?.name ?? (isWindows ? short : `uid-${owner}`);
}

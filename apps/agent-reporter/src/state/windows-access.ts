import { execFileSync } from "node:child_process";
import { win32 } from "node:path";

// By security identifier, since the names of these groups are translated.
const ADMINISTRATORS = "*S-1-5-32-544";
const SYSTEM = "*S-1-5-18";
const USERS = "*S-1-5-32-545";
const CREATOR = "*S-1-3-0";

export const windowsAccess = {
  usersRead: `${USERS}:(OI)(CI)RX`,
  usersAddFiles: `${USERS}:(RX,WD)`,
  creatorOwns: `${CREATOR}:(OI)(IO)F`,
};

/** By full path: a privileged process must not search the current folder or PATH. */
export function windowsProgram(relativePath: string): string {
  return win32.join(process.env.SystemRoot ?? "C:\\Windows", "System32", relativePath);
}

function icacls(path: string, ...options: string[]): void {
  execFileSync(windowsProgram("icacls.exe"), [path, ...options, "/Q"], {
    stdio: "ignore",
    windowsHide: true,
  });
}

/** Windows ignores modes. Leaves the folder to administrators and SYSTEM, plus the given grants. */
export function restrictOnWindows(folder: string, grants: string[]): void {
  if (process.platform !== "win32") return;
  const full = [ADMINISTRATORS, SYSTEM].map((holder) => `${holder}:(OI)(CI)F`);
  icacls(folder, "/setowner", ADMINISTRATORS);
  icacls(folder, "/reset");
  icacls(folder, "/inheritance:r", "/grant:r", ...full, ...grants);
}

export function letWindowsAccountRead(path: string, securityId: string): void {
  icacls(path, "/grant", `*${securityId}:R`);
}

// The account owns its spool and may have put anything there, so all is done with that account's rights.
import { randomUUID } from "node:crypto";
import { renameSync, unlinkSync } from "node:fs";
import { join } from "node:path";
import { LOSS_FILE, MAX_SPOOL_FILE_BYTES, spoolFiles, spoolFolder } from "@ambit/guard/spool";
import type { ActivityUpload } from "@ambit/schema";
import { AccountFiles } from "../scan/account-files.ts";
import { type Account, asAccount } from "../scan/accounts.ts";
import { currentPlatform } from "../scan/host.ts";

type Send = (upload: ActivityUpload) => Promise<void>;

const TAKEN = /^taken-([\da-f-]{36})-(.+)$/;
const MAX_FILES = 1000;

function isSpoolFile(name: string): boolean {
  return name === spoolFiles.events || name === spoolFiles.tools || LOSS_FILE.test(name);
}

/** A file that cannot be moved or removed now is met again by the next sync. */
function attempt(account: Account, work: () => void): void {
  try {
    asAccount(account, work);
  } catch {}
}

export async function collectSpool(account: Account, send: Send): Promise<void> {
  const folder = spoolFolder(account.home);
  const files = new AccountFiles(account, currentPlatform());
  const listNames = (): string[] =>
    asAccount(account, () => files.list(folder))
      .filter((entry) => entry.isFile())
      .map((entry) => entry.name)
      .slice(0, MAX_FILES);

  async function uploadTaken(): Promise<void> {
    for (const name of listNames()) {
      const [, id = "", original = ""] = TAKEN.exec(name) ?? [];
      if (!isSpoolFile(original)) continue;
      const path = join(folder, name);
      const bytes = asAccount(account, () => files.readBytes(path, { maxBytes: 2 * MAX_SPOOL_FILE_BYTES }));
      if (!bytes) continue;
      const { toUploads } = await import("./uploads.ts");
      for (const upload of toUploads({ id, name: original, text: bytes.toString() }, account.name))
        await send(upload);
      // A guard that had the file open when it was taken may have added to it. The ids make a repeat harmless.
      attempt(account, () => {
        if (files.stat(path)?.size === bytes.length) unlinkSync(path);
      });
    }
  }

  // Earlier files go first, so that failing uploads cannot pile up past the spool's bound.
  await uploadTaken();
  for (const name of listNames().filter(isSpoolFile)) {
    attempt(account, () => renameSync(join(folder, name), join(folder, `taken-${randomUUID()}-${name}`)));
  }
  await uploadTaken();
}

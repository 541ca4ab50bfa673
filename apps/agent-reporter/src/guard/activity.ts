import { existsSync } from "node:fs";
import { spoolFolder } from "@ambit/guard/spool";
import type { ActivityUpload } from "@ambit/schema";
import { type Account, asAccount } from "../scan/accounts.ts";

/** Uploads each account's spool and then empties it. If `send` fails, the rest waits for the next sync. */
export async function uploadActivity(
  accounts: Account[],
  send: (upload: ActivityUpload) => Promise<void>,
): Promise<void> {
  for (const account of accounts) {
    if (!asAccount(account, () => existsSync(spoolFolder(account.home)))) continue;
    const { collectSpool } = await import("./collect.ts");
    await collectSpool(account, send);
  }
}

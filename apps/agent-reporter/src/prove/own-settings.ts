import type { PolicyClient, Settings } from "@ambit/policy/clients";
import type { Source } from "@ambit/schema";
import { AccountFiles } from "../scan/account-files.ts";
import { type Account, asAccount } from "../scan/accounts.ts";
import { homeVariable } from "../scan/paths.ts";
import type { SystemView } from "./documents.ts";
import type { Judgement } from "./judge.ts";

/** Undefined unless the account's settings, or those of one of its projects, defeat the release's allowlist. */
export function judgeOwnSettings(
  view: SystemView,
  { id, proof }: PolicyClient,
  account: Account & { sources?: Source[] },
  released: Settings | undefined,
): Judgement | undefined {
  if (!proof?.ownSettings || !released) return undefined;
  const { files, everywhere, widens } = proof.ownSettings;
  const { platform } = view.host;
  // It is asked only for what the scan has read.
  const reader = new AccountFiles(account, platform, { includeProtected: true });
  const own = (account.sources ?? [])
    .filter(({ client, status, path }) => client === id && status === "read" && files.test(path))
    .map(({ path: label }) => {
      const path = view.watch(label.replace(homeVariable(platform), () => account.home));
      return { label, settings: asAccount(account, () => reader.readConfig(path, "json")) ?? {} };
    });
  const common = own.filter(({ label }) => everywhere.test(label));
  const sessions = [...own.map((file) => [file]), common, ...own.map((file) => [...common, file])];
  const culprits = sessions.find((session) =>
    widens(
      released,
      session.map(({ settings }) => settings),
    ),
  );
  const labels = culprits?.map(({ label }) => label).join(" with ");
  return (
    culprits && {
      state: "widened",
      detail: `For ${account.name}, the allowlist in ${labels} lets other servers load.`,
    }
  );
}

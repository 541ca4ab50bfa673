// What a server could have taken from one account, by name. Ambit never has the values.

import { isMachineSetting, isSecretName } from "@ambit/launch/redaction";
import { variablesIn } from "@ambit/policy/rules";
import type { FindingCode, HistoryItem, Launch } from "@ambit/schema";
import { and, eq, inArray } from "drizzle-orm";
import { type Entry, findings, occurrences } from "../../fleet/inventory/tables.ts";
import type { Database } from "../../platform/database/database.ts";
import { isAmong } from "../../platform/database/many-rows.ts";
import { groupBy } from "../../platform/group-by.ts";

const secretLists = ["secrets", "otherVariables", "credentialFiles", "exportedVariables"] as const;
export type ExposedSecrets = Pick<HistoryItem, (typeof secretLists)[number]>;

export interface Stay {
  accountId: number;
  serverId: string;
  launch: Launch;
  entry: Entry;
  firstSeenAt: Date;
  endedAt: Date | null;
}

function overlap(
  one: Pick<Stay, "firstSeenAt" | "endedAt">,
  other: Pick<Stay, "firstSeenAt" | "endedAt">,
): boolean {
  // One that ended at the report which brought the other may have been there with it since the report before.
  return (
    one.firstSeenAt <= (other.endedAt ?? one.firstSeenAt) &&
    other.firstSeenAt <= (one.endedAt ?? other.firstSeenAt)
  );
}

/** Gives a function for any installation that these accounts have or had. */
export async function createSecretFinder(
  db: Database,
  accountIds: number[],
): Promise<(stay: Stay) => ExposedSecrets> {
  const { accountId, firstSeenAt, endedAt } = occurrences;
  const { code, subject, serverId } = findings;
  const rows = await db
    .select({ accountId, firstSeenAt, endedAt, code, subject, serverId })
    .from(occurrences)
    .innerJoin(findings, eq(findings.id, occurrences.findingId))
    .where(
      and(
        isAmong(accountId, accountIds),
        inArray(code, ["inline-secret", "credential-file", "exported-secret"]),
      ),
    );
  const byAccount = groupBy(rows, (row) => row.accountId);

  return (stay) => {
    const { launch, entry } = stay;
    const meanwhile = (byAccount.get(stay.accountId) ?? []).filter((row) => overlap(row, stay));
    function subjectsOf(wanted: FindingCode, server?: string): string[] {
      return meanwhile.flatMap(
        (row) => (row.code === wanted && (!server || row.serverId === server) && row.subject) || [],
      );
    }
    const inLaunch = (launch.command ?? [launch.url ?? ""]).flatMap(variablesIn).map(({ name }) => name);
    const given = [...entry.envNames, ...entry.headerNames, ...inLaunch];
    const secrets = [
      ...given.filter((name) => isSecretName(name)),
      ...subjectsOf("inline-secret", stay.serverId),
    ];
    const isLocal = launch.command !== undefined;
    return {
      secrets,
      otherVariables: given.filter((name) => !secrets.includes(name) && !isMachineSetting(name)),
      credentialFiles: isLocal ? subjectsOf("credential-file") : [],
      exportedVariables: isLocal ? subjectsOf("exported-secret") : [],
    };
  };
}

/** Each name once, in order. */
export function mergeSecrets(all: ExposedSecrets[]): ExposedSecrets {
  const merged = secretLists.map((list) => [list, [...new Set(all.flatMap((each) => each[list]))].sort()]);
  return Object.fromEntries(merged) as ExposedSecrets;
}

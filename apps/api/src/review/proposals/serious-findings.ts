import { findingTitle } from "@ambit/findings/catalogue";
import { type FindingCode, type Severity, secretCodes } from "@ambit/schema";
import { and, eq, gte, notInArray } from "drizzle-orm";
import { findings } from "../../fleet/inventory/tables.ts";
import type { Database } from "../../platform/database/database.ts";
import { isAmong } from "../../platform/database/many-rows.ts";
import { isFindingCountIn, weightOf } from "../counts/sql.ts";
import { findingCounts } from "../counts/tables.ts";

export interface SeriousFinding {
  id: string;
  serverId: string | null;
  code: FindingCode;
  severity: Severity;
  subject: string | null;
  isMalicious: boolean;
  people: number;
}

/** These are about where someone keeps a secret, or their client's settings. Blocking the server would mend neither. */
const ABOUT_THE_CONFIG: FindingCode[] = [...secretCodes, "auto-approved"];

/** The open findings of high or critical severity that speak against approving these servers. */
export function readSeriousFindings(
  db: Database,
  serverIds: string[],
  group: string,
): Promise<SeriousFinding[]> {
  const { id, serverId, code, severity, subject, isMalicious } = findings;
  return db
    .select({ id, serverId, code, severity, subject, isMalicious, people: findingCounts.people })
    .from(findings)
    .innerJoin(findingCounts, isFindingCountIn(group))
    .where(
      and(
        isAmong(serverId, serverIds),
        eq(findingCounts.status, "open"),
        gte(findingCounts.weight, weightOf("high")),
        notInArray(code, ABOUT_THE_CONFIG),
      ),
    )
    .orderBy(id);
}

export function describeFinding(finding: SeriousFinding): string {
  return finding.subject ? `${findingTitle(finding)} (${finding.subject})` : findingTitle(finding);
}

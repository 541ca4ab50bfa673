import type { ReleasePreview } from "@ambit/schema";
import type { Database } from "../../platform/database/database.ts";
import { describeContents } from "../plan/contents.ts";
import { fingerprintOf, needsSecondPerson, type Plan } from "../plan/plan.ts";
import { describeConfirmations } from "./confirmations.ts";
import { measureImpact } from "./impact.ts";

export async function previewPlan(
  db: Database,
  plan: Plan,
  onProgress?: (share: number) => void,
): Promise<ReleasePreview> {
  const measured = await measureImpact(db, plan, onProgress);
  return {
    ...(await describeContents(plan)),
    impact: measured.impact,
    changed: plan.steps.length > 0,
    fingerprint: await fingerprintOf(plan),
    confirmations: await describeConfirmations(db, plan, measured),
    needsSecondPerson: await needsSecondPerson(db, plan),
  };
}

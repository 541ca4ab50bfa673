import { hasRole, type ReleaseChange, type ReleaseOptions, type ReleaseOutcome } from "@ambit/schema";
import { lte } from "drizzle-orm";
import type { Database } from "../../platform/database/database.ts";
import { ApiError, conflict, forbidden, refuseUnconfirmed } from "../../platform/errors.ts";
import { type Actor, type Context, SERVICE } from "../../platform/service/context.ts";
import { type DraftEdit, editDraft } from "../../policy/groups/draft-edit.ts";
import { changedKeys } from "../../policy/groups/writes.ts";
import { readDraftGroups } from "../plan/draft.ts";
import { fingerprintOf, needsSecondPerson, type Plan, readStanding } from "../plan/plan.ts";
import { planChange, planExpiry } from "../plan/planners.ts";
import { findConfirmations } from "../preview/confirmations.ts";
import { isAnyPolicyKept, readCurrentReleases } from "../stored/current.ts";
import { releaseGroups } from "../stored/tables.ts";
import { commitRelease, RELEASE_CONFLICT, releaseConflict } from "./commit.ts";
import { propose } from "./proposals.ts";

const EMERGENCY_ATTEMPTS = 10;

const nothingChanged: Record<Plan["kind"], string> = {
  publish: "These groups already have the draft. Edit it, or choose other groups.",
  promote:
    "These groups already have what that group has released. Publish to it first, or choose other groups.",
  rollback: "These groups already have that content. Choose an earlier release.",
  "emergency-deny": "Every group already has this deny. The rollout page shows how far it is in force.",
  expiry: "No released rule has expired.",
};

export async function refuseIfNotAsPreviewed(plan: Plan, { fingerprint }: ReleaseOptions): Promise<void> {
  if (fingerprint === undefined || fingerprint === (await fingerprintOf(plan))) return;
  throw releaseConflict(
    "The draft, the released policy or the use of a server's name has changed since your preview.",
  );
}

/** Only admins edit groups, so anyone else promotes only a mode and hardening that the target's draft has already. */
async function refuseSettingsChange(db: Database, actor: Actor, plan: Plan): Promise<void> {
  if (!plan.updatesDraftSettings || hasRole(actor.role, "admin")) return;
  const drafts = await readDraftGroups(db);
  const changed = plan.steps.filter(({ name, after: { policy } }) => {
    const { mode, hardening } = policy;
    return changedKeys(drafts.get(name) ?? {}, { mode, hardening }).length > 0;
  });
  if (changed.length === 0) return;
  throw forbidden(
    "forbidden",
    `This changes the mode or hardening of ${changed.map(({ name }) => name).join(", ")}, which needs the admin role. Promote without them (settings: false), or ask an admin.`,
  );
}

/** The plan's texts are stored already. */
export async function releaseOrPropose(
  edit: DraftEdit,
  actor: Actor,
  plan: Plan,
  note: string,
): Promise<ReleaseOutcome> {
  if (await needsSecondPerson(edit.tx, plan))
    return { status: "proposed", ...(await propose(edit, actor, plan, note)) };
  return { status: "released", ...(await commitRelease(edit, plan, { note, createdBy: actor.label })) };
}

/** Releases a plan, or proposes it where a second person is needed. `alongside` joins the same transaction. */
export async function releasePlan(
  context: Context,
  actor: Actor,
  plan: Plan,
  options: ReleaseOptions,
  alongside?: (edit: DraftEdit) => Promise<void>,
): Promise<ReleaseOutcome> {
  await refuseIfNotAsPreviewed(plan, options);
  if (plan.steps.length === 0)
    throw conflict("nothing-changed", `Nothing changed. ${nothingChanged[plan.kind]}`);
  await refuseSettingsChange(context.db, actor, plan);
  const confirmations = options.confirm ? [] : await findConfirmations(context.db, plan);
  refuseUnconfirmed(confirmations, "Check the preview, then release with confirm: true.");
  await plan.texts.store();
  return editDraft(context, actor, async (edit) => {
    await alongside?.(edit);
    return releaseOrPropose(edit, actor, plan, options.note ?? "");
  });
}

export async function releaseChange(
  context: Context,
  actor: Actor,
  change: ReleaseChange,
  options: ReleaseOptions,
): Promise<ReleaseOutcome> {
  // An emergency deny means the same on top of any release, so it never has to lose to one.
  const isEmergency = change.kind === "emergency-deny";
  const fingerprint = isEmergency ? undefined : options.fingerprint;
  for (let attempt = 1; ; attempt++) {
    try {
      const plan = await planChange(context.db, change);
      return await releasePlan(context, actor, plan, { ...options, fingerprint });
    } catch (error) {
      const lostRace = error instanceof ApiError && error.code === RELEASE_CONFLICT;
      if (!lostRace || !isEmergency || attempt === EMERGENCY_ATTEMPTS) throw error;
    }
  }
}

/** After a conflict, the job's next run does it. */
export async function releaseExpiries(context: Context): Promise<void> {
  const due = await readCurrentReleases(context.db, lte(releaseGroups.nextExpiry, new Date()));
  if (due.size === 0 && !(await isAnyPolicyKept(context.db))) return;
  const plan = await planExpiry(await readStanding(context.db));
  if (plan.steps.length === 0) return;
  await plan.texts.store();
  await editDraft(context, SERVICE, (edit) =>
    commitRelease(edit, plan, { note: "Rules expired", createdBy: SERVICE.label }),
  );
}

import { hasRole, type Role, type SignOnRefusal } from "@ambit/schema";
import { eq } from "drizzle-orm";
import { upsertRow } from "../../platform/database/one-row.ts";
import { type Context, SERVICE } from "../../platform/service/context.ts";
import { audited, type Edit } from "../audit/record.ts";
import { endAccessOf, noInvitation } from "../users/people.ts";
import { type UserRow, users } from "../users/tables.ts";
import type { ProvidedPerson } from "./provider-claims.ts";
import { actorOfUser, startSession } from "./sessions.ts";

function auditRole({ audit }: Edit, email: string, role: Role, previousRole: Role | undefined): void {
  if (role !== previousRole)
    audit(
      previousRole ? "user.changed" : "user.created",
      email,
      { with: "sso", role, previousRole },
      SERVICE,
    );
}

/** The provider has taken this person's access away. */
async function withdraw(edit: Edit, user: UserRow): Promise<void> {
  await edit.tx.update(users).set({ role: "member" }).where(eq(users.id, user.id));
  const revokedTokens = await endAccessOf(edit.tx, user.id);
  auditRole(edit, user.email, "member", user.role);
  edit.audit("session.refused", user.email, { with: "sso", revokedTokens }, actorOfUser(user));
}

/**
 * Why someone new cannot have the account that holds their address. A provider must not be able to claim an account,
 * so they get only an invitation that was never used and gives no more than their groups do.
 */
function whyNotTheirs(holder: UserRow, { role, isEmailVerified }: ProvidedPerson): SignOnRefusal | undefined {
  if (holder.revokedAt) return "sso-disabled";
  if (holder.ssoSubject) return "sso-address-taken";
  if (holder.passwordHash) return "sso-has-password";
  const isCovered = role && hasRole(role, holder.role) && isEmailVerified && !holder.lastSignInAt;
  return isCovered ? undefined : "sso-invited";
}

/** Starts a session for someone whom the provider has signed in. A person is their subject, never their address. */
export function admit(
  context: Context,
  person: ProvidedPerson,
): Promise<{ token: string } | { refusal: SignOnRefusal }> {
  const { ssoSubject, email, name, role } = person;
  return audited(context, { label: email }, async (edit) => {
    const { tx } = edit;
    const [known] = await tx.select().from(users).where(eq(users.ssoSubject, ssoSubject));
    const [holder] = await tx.select().from(users).where(eq(users.email, email));
    if (known?.revokedAt) return { refusal: "sso-disabled" };
    // Groups that are not listed neither confirm a role nor take it away.
    if (person.isInDomain && person.hasUnlistedGroups && role !== (known?.role ?? "member"))
      return { refusal: "sso-too-many-groups" };
    if (known && !(role && person.isInDomain)) await withdraw(edit, known);
    if (!person.isInDomain) return { refusal: "sso-wrong-domain" };
    if (holder && holder.id !== known?.id) {
      const refusal = known ? "sso-address-taken" : whyNotTheirs(holder, person);
      if (refusal) return { refusal };
    }
    if (!role) return { refusal: "sso-no-role" };

    const before = known ?? holder;
    const fields = { id: before?.id, ssoSubject, email, name, role, ...noInvitation };
    const user = await upsertRow(tx, users, users.id, fields);
    const token = await startSession(edit, user);
    auditRole(edit, email, role, before?.role);
    return { token };
  });
}

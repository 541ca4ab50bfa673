import { emailSchema } from "@ambit/schema";
import { type Config, publicUrlOf } from "../../platform/config.ts";
import { withServedDatabase } from "../../platform/database/open-database.ts";
import { loadSecrets } from "../../platform/database/secret-key.ts";
import { OperatorError } from "../../platform/errors.ts";
import { audited } from "../audit/record.ts";
import { endSessionsOf, newInvitation, saveLocalAdmin } from "./people.ts";

/** The way back in. It makes a local account, so that it works while the identity provider is down. */
export async function recoverAdmin(config: Config, address: string): Promise<void> {
  const email = emailSchema.safeParse(address).data;
  if (!email) throw new OperatorError(`"${address}" is not an email address. Give the one to sign in with.`);
  const invitation = newInvitation(publicUrlOf(config));
  await withServedDatabase(config, async (db) => {
    const secrets = await loadSecrets(db, config);
    await audited({ db, secrets }, { label: "command line" }, async ({ tx, audit }) => {
      // Whoever holds the old password or a session may be the reason for this, and must not become an admin.
      const { id } = await saveLocalAdmin(tx, email, { passwordHash: null, ...invitation.columns });
      await endSessionsOf(tx, id);
      audit("user.recovered", email);
    });
  });
  console.log(
    `${email} is an admin. With the service running, set a password at this one-time link:\n\n  ${invitation.shown.link}\n`,
  );
}

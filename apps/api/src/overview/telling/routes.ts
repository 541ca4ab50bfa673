import type { Audience, Parsed } from "@ambit/schema";
import { audited } from "../../access/audit/record.ts";
import {
  composeMessage,
  isMailOn,
  type Message,
  queueMail,
  refuseIfMailIsOff,
  withoutRepeats,
} from "../../access/mail/queue.ts";
import type { Database } from "../../platform/database/database.ts";
import { type Api, withOptions } from "../../platform/service/api.ts";
import type { Context } from "../../platform/service/context.ts";
import { afterCatchingUp } from "../../review/counts/catch-up.ts";
import { prepareTelling } from "./topics.ts";

const SAMPLES = 20;

async function writeMessages(
  db: Database,
  { about, note }: Parsed<"POST /mail", "body">,
): Promise<{ subject: string; messages: Message[]; audience: Audience }> {
  const { subject, letters } = await prepareTelling(db, about);
  const opening = note ? [...note.split(/\r?\n/), ""] : [];
  const addressed = letters.flatMap(({ owner, lines }) =>
    owner ? composeMessage(owner, subject, [...opening, ...lines]) : [],
  );
  const messages = await withoutRepeats(db, addressed);
  const audience = {
    recipients: messages.length,
    alreadyTold: addressed.length - messages.length,
    withoutOwner: letters.length - addressed.length,
    samples: messages.toSorted((one, other) => (one.to < other.to ? -1 : 1)).slice(0, SAMPLES),
  };
  return { subject, messages, audience };
}

export function tellingFeature(api: Api, context: Context): void {
  const { db, config } = context;
  // Each reads everyone who is affected.
  const heavy = withOptions(afterCatchingUp(api, db), { concurrency: 4 });

  heavy.route("POST /mail/preview", async ({ body }) => ({
    ...(await writeMessages(db, body)).audience,
    isMailOn: isMailOn(config),
  }));

  heavy.route("POST /mail", async ({ actor, body }) => {
    refuseIfMailIsOff(config);
    const { subject, messages, audience } = await writeMessages(db, body);
    if (messages.length === 0) return audience;
    await audited(context, actor, async ({ tx, audit }) => {
      await queueMail(tx, messages);
      const { samples: _samples, ...counts } = audience;
      audit("people.told", subject, { ...body, ...counts });
    });
    return audience;
  });
}

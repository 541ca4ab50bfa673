import { LOSS_FILE, spoolFiles } from "@ambit/guard/spool";
import { type ActivityUpload, guardEventSchema, observedToolSchema } from "@ambit/schema";

const MAX_ITEMS = 2000;
const MAX_CHARACTERS = 2 * 1024 * 1024;
const empty: ActivityUpload = { events: [], tools: [], losses: [] };

function parseLine(line: string): unknown {
  try {
    return JSON.parse(line);
  } catch {
    return undefined;
  }
}

function* batchesOf(lines: Iterable<string>): Generator<unknown[]> {
  let batch: unknown[] = [];
  let characters = 0;
  for (const line of lines) {
    if (batch.length === MAX_ITEMS || (batch.length > 0 && characters + line.length > MAX_CHARACTERS)) {
      yield batch;
      batch = [];
      characters = 0;
    }
    batch.push(parseLine(line));
    characters += line.length;
  }
  if (batch.length > 0) yield batch;
}

/** A spool file as uploads that the service will accept. A damaged event counts as lost. */
export function* toUploads(
  file: { id: string; name: string; text: string },
  account: string,
): Generator<ActivityUpload> {
  const lines = new Set(file.text.split("\n").filter(Boolean));
  let lost = Number(LOSS_FILE.exec(file.name)?.[2] ?? 0);
  for (const batch of batchesOf(lines)) {
    if (file.name === spoolFiles.tools) {
      yield { ...empty, tools: batch.flatMap((entry) => observedToolSchema.safeParse(entry).data ?? []) };
      continue;
    }
    const events = batch.flatMap((entry) => guardEventSchema.safeParse(entry).data ?? []);
    lost += batch.length - events.length;
    // Whose spool it was says who acted, whatever the events claim.
    if (events.length > 0) yield { ...empty, events: events.map((event) => ({ ...event, account })) };
  }
  if (lost > 0) yield { ...empty, losses: [{ id: file.id, count: lost }] };
}

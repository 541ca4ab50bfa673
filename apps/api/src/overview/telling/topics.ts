// What each person is told of a release, a finding or an incident.

import { splitKey } from "@ambit/launch/identity";
import {
  type AffectedPerson,
  clientLabels,
  type FindingCode,
  type HistoryItem,
  type IncidentSubject,
  type Page,
  type ReleaseSubject,
  type Topic,
} from "@ambit/schema";
import type { Database } from "../../platform/database/database.ts";
import { found } from "../../platform/errors.ts";
import { groupBy } from "../../platform/group-by.ts";
import { everyItem } from "../../platform/paging.ts";
import { listAffectedPeople } from "../../releases/preview/affected-people.ts";
import { planSubject } from "../../releases/publish/subjects.ts";
import { serverNameOf } from "../../review/counts/announce.ts";
import { listAccounts } from "../../review/devices/accounts.ts";
import { readFindings } from "../../review/findings/queries.ts";
import { mergeSecrets } from "../incident/exposed-secrets.ts";
import { listHistory } from "../incident/history.ts";
import { readScope } from "../incident/scope.ts";

const limit = 500;

type Holder = Pick<HistoryItem, "owner" | "deviceId" | "hostname" | "account">;

export interface Telling {
  subject: string;
  /** A message for each person, as lines. It holds nothing that changes while their items do not. */
  letters: { owner: string | null; lines: string[] }[];
}

async function readAll<Item>(readPage: (cursor?: string) => Promise<Page<Item>>): Promise<Item[]> {
  const items = [];
  for await (const item of everyItem(await readPage(), readPage)) items.push(item);
  return items;
}

function writeToEach<Item extends Holder>(
  items: Item[],
  write: (theirs: Item[]) => string[],
): Telling["letters"] {
  const byPerson = groupBy(items, ({ owner, deviceId, account }) => owner ?? `${deviceId} ${account}`);
  return [...byPerson.values()].map((theirs) => ({ owner: theirs[0].owner, lines: write(theirs) }));
}

function bullets(lines: string[]): string[] {
  return [...new Set(lines)].sort().map((line) => `  - ${line}`);
}

function placeOf({ hostname, account }: Holder): string {
  return `${account} on ${hostname}`;
}

function command(purpose: string, line: string): string[] {
  return ["", purpose, "", `    ${line}`];
}

const effects: Partial<Record<AffectedPerson["effect"], string>> = {
  loses: "is no longer allowed",
  switches: "must be started in the approved way",
  changes:
    "will still load, but may start at another version, in a sandbox, or without your own variables and headers",
};

async function tellOfRelease(db: Database, change: ReleaseSubject): Promise<Telling> {
  const plan = await planSubject(db, change);
  const affected = await readAll((cursor) => listAffectedPeople(db, plan, { change, cursor, limit }));
  return {
    subject: "A change of policy affects your MCP servers",
    letters: writeToEach(
      affected.filter(({ effect }) => effect in effects),
      (theirs) => [
        "A change to the policy for MCP servers affects these of yours:",
        "",
        ...bullets(
          theirs.map(
            (item) =>
              `${item.name} (${splitKey(item.serverKey).name}) in ${clientLabels[item.client]}, for ${placeOf(item)}, ${effects[item.effect]}`,
          ),
        ),
        ...command(
          "Once the change has reached your machine, this switches them to what is approved, where it can:",
          "ambit fix",
        ),
        ...command(
          "To ask for a server that has no approved form:",
          'ambit request NAME --reason "What you need it for"',
        ),
      ],
    ),
  };
}

/** `ambit fix` changes these, or prints what to write in their place. */
const fixedByCommand: FindingCode[] = [
  "unpinned-package",
  "known-vulnerability",
  "unknown-version",
  "inline-secret",
];

async function tellOfFinding(db: Database, id: string): Promise<Telling> {
  const { title, why, code } = found(await readFindings(db, [id]), "finding");
  const rows = await readAll((cursor) => listAccounts(db, { finding: id, cursor, limit }));
  const open = rows.flatMap((row) =>
    row.findings.filter(({ accepted }) => !accepted).map((finding) => ({ ...row, finding })),
  );
  return {
    subject: `On your machine: ${title}`,
    letters: writeToEach(open, (theirs) => [
      `${title}. ${why}`,
      "",
      ...bullets(
        theirs.map(
          ({ finding, ...row }) =>
            `${[placeOf(row), finding.path, finding.server].filter(Boolean).join(", ")}: ${finding.evidence}`,
        ),
      ),
      "",
      "What to do:",
      "",
      ...bullets(theirs.map(({ finding }) => finding.fix)),
      ...(fixedByCommand.includes(code)
        ? command(
            "This shows what to change. Where it can make the change for you, it asks first:",
            "ambit fix",
          )
        : command("This shows whether it is still there:", "ambit scan")),
    ]),
  };
}

function describeStay(item: HistoryItem): string {
  const name = serverNameOf(item.server, item.matched === item.server ? null : splitKey(item.matched).name);
  const what = `${item.certain ? "" : "Possibly: "}${name} ${item.version ?? "at an unknown version"} in ${clientLabels[item.client]}`;
  const until = item.removedAt ? `until ${item.removedAt.slice(0, 10)}` : "and still there";
  return `${what}, for ${placeOf(item)}, from ${item.firstSeenAt.slice(0, 10)} ${until}`;
}

function whatToRotate(items: HistoryItem[]): string[] {
  const { secrets, otherVariables, credentialFiles, exportedVariables } = mergeSecrets(items);
  const sections: [string, string[]][] = [
    ["Replace these secrets, which it was given:", secrets],
    ["It was also given these. Replace any that is secret:", otherVariables],
    ["It could read these files. Replace the credentials in them:", credentialFiles],
    ["It could read these variables of your shell. Replace them too:", exportedVariables],
  ];
  return sections.flatMap(([heading, names]) =>
    names.length > 0 ? ["", heading, "", ...bullets(names)] : [],
  );
}

async function tellOfIncident(db: Database, subject: IncidentSubject): Promise<Telling> {
  const scope = await readScope(db, subject);
  const items = await readAll((cursor) => listHistory(db, scope, { cursor, limit }));
  return {
    subject: `Security notice: ${scope.title}`,
    letters: writeToEach(items, (theirs) => [
      `There is a security problem with ${scope.title}, which you ${theirs.some(({ certain }) => certain) ? "have or had" : "may have or have had"}:`,
      "",
      ...bullets(theirs.map(describeStay)),
      ...whatToRotate(theirs),
      ...(theirs.some(({ removedAt }) => removedAt === null)
        ? command(
            "Remove the server from your client. Or, if a safe version is approved, this switches to it:",
            "ambit fix",
          )
        : []),
    ]),
  };
}

export function prepareTelling(db: Database, topic: Topic): Promise<Telling> {
  if (topic.kind === "release") return tellOfRelease(db, topic.change);
  return topic.kind === "finding" ? tellOfFinding(db, topic.id) : tellOfIncident(db, topic);
}

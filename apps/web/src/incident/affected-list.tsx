import { clientLabels, type HistoryItem, type IncidentSubject } from "@ambit/schema";
import { CircleCheck } from "lucide-react";
import type { ReactNode } from "react";
import { Badge, Chips, State } from "../kit/badge.tsx";
import { TextLink } from "../kit/link.tsx";
import { List } from "../kit/lists/list.tsx";
import { Mono, Plain, Soft, Titled } from "../kit/text/plain.tsx";
import { Moment } from "../kit/text/time.tsx";
import { PersonLink } from "../people/person-link.tsx";

const cacheNotes: Record<HistoryItem["cache"], string> = {
  present: "In the launcher's cache",
  cleared: "No longer in the cache",
  "present until removal": "In the cache when it was removed",
  unknown: "Not seen in a cache",
};

function Until({ item: { removedAt, deviceStatus } }: { item: HistoryItem }): ReactNode {
  if (removedAt) return <Moment at={removedAt} />;
  if (deviceStatus === "active") return "Still has it";
  return (
    <>
      <Soft>Had it at its last sync</Soft> <State is={deviceStatus} />
    </>
  );
}

function ToRotate({ item }: { item: HistoryItem }): ReactNode {
  const lists = Object.entries({
    Given: item.secrets,
    "Also given": item.otherVariables,
    "Could read": [...item.credentialFiles, ...item.exportedVariables],
  }).filter(([, names]) => names.length > 0);
  if (lists.length === 0) return <Soft>Nothing known</Soft>;
  return lists.map(([label, names]) => (
    <div key={label}>
      <Soft>{label}</Soft> <Chips items={names} />
    </div>
  ));
}

/** Who has or had it, at which version, from when to when, and what they must replace. */
export function AffectedList({
  subject,
  actions,
}: {
  subject: IncidentSubject;
  actions?: ReactNode;
}): ReactNode {
  return (
    <List
      route="GET /history"
      input={{ query: subject }}
      label="History"
      stacks
      actions={actions}
      empty={{ icon: CircleCheck, title: "Nobody has had it, as far back as history is kept" }}
      columns={[
        {
          title: "Person",
          width: "22%",
          cell: ({ owner, account, hostname, deviceId }) => (
            <Titled title={<PersonLink owner={owner} otherwise={account} />}>
              {owner && <Plain>{`${account} on `}</Plain>}
              <TextLink to={`/devices/${deviceId}`} search={{ account }}>
                {hostname}
              </TextLink>
            </Titled>
          ),
        },
        { title: "Client", cell: (item) => <span className="nowrap">{clientLabels[item.client]}</span> },
        {
          title: "Version",
          cell: ({ server, matched, version, certain, cache }) => (
            <>
              {version ? <Mono>{version}</Mono> : <Soft>Unknown</Soft>}{" "}
              {!certain && <Badge tone="warn">Possibly affected</Badge>}
              <div>{matched !== server && <Soft>In a launch of {server}</Soft>}</div>
              <div>{version && <Soft>{cacheNotes[cache]}</Soft>}</div>
            </>
          ),
        },
        { title: "From", cell: (item) => <Moment at={item.firstSeenAt} /> },
        { title: "Until", cell: (item) => <Until item={item} /> },
        { title: "To rotate", cell: (item) => <ToRotate item={item} />, width: "22%" },
      ]}
    />
  );
}

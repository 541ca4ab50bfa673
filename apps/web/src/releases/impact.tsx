import { clientLabels, type Impact, type ImpactEffect, type ReleaseSubject } from "@ambit/schema";
import { type ReactNode, useState } from "react";
import { request, urlOf } from "../api/client.ts";
import { useApi } from "../api/hooks.ts";
import { Badge } from "../kit/badge.tsx";
import { Stat } from "../kit/charts.tsx";
import { DownloadButton, TextLink } from "../kit/link.tsx";
import { ExportRows } from "../kit/lists/export-rows.tsx";
import { Pager } from "../kit/lists/pager.tsx";
import { Table } from "../kit/lists/table.tsx";
import { Fold, Section } from "../kit/page.tsx";
import { Loaded } from "../kit/states.tsx";
import { count } from "../kit/text/format.ts";
import { LaunchText } from "../kit/text/launch.tsx";
import { Titled } from "../kit/text/plain.tsx";
import { TellPeople } from "../people/tell-people.tsx";

const effects = {
  loses: { tone: "bad", label: "Loses it" },
  switches: { tone: "warn", label: "Must switch" },
  changes: { tone: "warn", label: "Own settings replaced" },
  gains: { tone: "good", label: "Gains it" },
} as const;

function Effect({ effect, enforced }: { effect: ImpactEffect; enforced: boolean }): ReactNode {
  return enforced ? (
    <Badge tone={effects[effect].tone}>{effects[effect].label}</Badge>
  ) : (
    <Badge>{`${effects[effect].label}, not enforced`}</Badge>
  );
}

async function readAffectedPeople(change: ReleaseSubject, cursor?: string): Promise<object[]> {
  const { items, nextCursor } = await request("POST /releases/preview/people", {
    body: { change, cursor, limit: 500 },
  });
  return nextCursor ? [...items, ...(await readAffectedPeople(change, nextCursor))] : items;
}

function AffectedPeople({ subject }: { subject: ReleaseSubject }): ReactNode {
  const [cursor, setCursor] = useState<string>();
  return (
    <Loaded
      query={useApi(
        "POST /releases/preview/people",
        { body: { change: subject, cursor } },
        { keepPrevious: true },
      )}
    >
      {({ items, nextCursor }) => (
        <>
          <Table
            label="Affected people"
            rows={items}
            columns={[
              {
                title: "Person",
                cell: (row) => (
                  <Titled title={row.owner ?? row.account}>
                    <TextLink to={`/devices/${row.deviceId}`}>{row.hostname}</TextLink>
                  </Titled>
                ),
              },
              {
                title: "Server",
                cell: (row) => <Titled title={row.name}>{clientLabels[row.client]}</Titled>,
              },
              { title: "Group", cell: (row) => row.group, minor: true },
              { title: "Effect", cell: (row) => <Effect {...row} /> },
            ]}
          />
          <Pager cursor={cursor} nextCursor={nextCursor} onChange={setCursor} />
        </>
      )}
    </Loaded>
  );
}

export function ImpactFigures({ impact: { people, totals } }: { impact: Impact }): ReactNode {
  const figures = [
    ["loses", "People who lose a server", "bad"],
    ["switches", "Must switch to the guard", "warn"],
    ["changes", "Own settings replaced", "warn"],
    ["gains", "People who gain a server", "good"],
    ["unenforced", "Client cannot enforce it", "warn"],
  ] as const;
  return (
    <div className="stats">
      {figures
        .filter(([key]) => key !== "changes" || totals[key] > 0)
        .map(([key, label, tone]) => (
          <Stat
            key={key}
            label={label}
            value={people[key]}
            tone={people[key] > 0 ? tone : undefined}
            note={count(totals[key], "installation")}
          />
        ))}
    </div>
  );
}

export function ImpactDetails({ impact, subject }: { impact: Impact; subject: ReleaseSubject }): ReactNode {
  if (impact.items.length === 0) return null;
  const costsAnyone = impact.items.some(({ effect }) => effect !== "gains");
  return (
    <Section
      title="Impact"
      about={
        costsAnyone ? (
          <>
            Most clients drop a blocked server without saying why, so tell these people before you release.
            They can run <code>ambit status</code> to see what to change.
          </>
        ) : (
          "Nobody loses a server."
        )
      }
      actions={
        <>
          {costsAnyone && <TellPeople about={{ kind: "release", change: subject }} />}
          {subject.kind === "publish" ? (
            <DownloadButton
              href={urlOf(
                "GET /releases/preview/people",
                { query: { groups: subject.groups?.join(",") } },
                ".csv",
              )}
              label="Export affected people as CSV"
            >
              CSV
            </DownloadButton>
          ) : (
            <ExportRows label="Affected people" rows={() => readAffectedPeople(subject)} />
          )}
        </>
      }
    >
      <div className="folds">
        <Fold startsOpen summary="By server">
          <Table
            label="Affected servers"
            exports
            stacks
            rows={impact.items}
            columns={[
              {
                title: "Server",
                cell: (row) => (
                  <Titled title={row.name}>
                    <LaunchText launch={row} />
                  </Titled>
                ),
              },
              {
                title: "Effect",
                cell: (row) => <Titled title={<Effect {...row} />}>{clientLabels[row.client]}</Titled>,
              },
              { title: "Why", width: "32%", cell: (row) => row.reason, minor: true },
              { title: "Installations", kind: "number", cell: (row) => row.installations },
            ]}
          />
          {impact.moreItems > 0 && (
            <p className="soft">And {count(impact.moreItems, "more launch", "more launches")}.</p>
          )}
        </Fold>
        <Fold summary="By client">
          <Table
            label="Installations by client"
            exports
            rows={impact.clients}
            columns={[
              { title: "Client", cell: (row) => clientLabels[row.client] },
              { title: "Lost", kind: "number", cell: (row) => row.loses },
              { title: "Switching", kind: "number", cell: (row) => row.switches },
              { title: "Replaced", kind: "number", cell: (row) => row.changes },
              { title: "Gained", kind: "number", cell: (row) => row.gains },
              { title: "Not enforced", kind: "number", cell: (row) => row.unenforced },
            ]}
          />
        </Fold>
        <Fold summary="By person">
          <AffectedPeople subject={subject} />
        </Fold>
      </div>
    </Section>
  );
}

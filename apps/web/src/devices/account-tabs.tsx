import { type AccountDetail, clientLabels, gateNames, type Occurrence } from "@ambit/schema";
import { Group } from "@mantine/core";
import type { ReactNode } from "react";
import { bySeverity } from "../findings/by-severity.ts";
import { Evidence, Place } from "../findings/occurrence.tsx";
import { Badge, Chips, State, toneOf } from "../kit/badge.tsx";
import { TextLink } from "../kit/link.tsx";
import { type Column, Table } from "../kit/lists/table.tsx";
import { Facts, Fold, Section } from "../kit/page.tsx";
import { Empty } from "../kit/states.tsx";
import { Tabs, tableTab } from "../kit/tabs.tsx";
import { Digest } from "../kit/text/copyable.tsx";
import { sentence } from "../kit/text/format.ts";
import { LaunchText } from "../kit/text/launch.tsx";
import { Mono, Soft, Titled } from "../kit/text/plain.tsx";
import { checkLabels, skillUses } from "../reach/labels.ts";

type ColumnsOf<Part extends keyof AccountDetail> = AccountDetail[Part] extends (infer Row)[]
  ? Column<Row>[]
  : never;

type Cause = Occurrence & { occurrences: Occurrence[] };

const serverColumns: ColumnsOf<"servers"> = [
  {
    title: "Server",
    cell: (server) => (
      <Titled
        title={
          <TextLink strong to={`/servers/${server.serverId}`}>
            {server.name}
          </TextLink>
        }
      >
        <LaunchText launch={server} />
      </Titled>
    ),
  },
  {
    title: "Configured in",
    width: "24%",
    minor: true,
    cell: (server) => (
      <>
        {[server.client, ...(server.alsoLoadedBy ?? [])].map((client) => clientLabels[client]).join(", ")}
        {` · ${server.scope}`}
        <div className="soft">
          <Mono>{server.path}</Mono>
        </div>
      </>
    ),
  },
  {
    title: "Status",
    cell: ({ review, state, drift, guarded }) => (
      <Group gap={4}>
        <State is={review} />
        {state !== "active" && <State is={state} />}
        {drift && <State is="drift" />}
        {guarded && <Badge tone="accent">Guarded</Badge>}
      </Group>
    ),
  },
  {
    title: "Verdict",
    minor: true,
    width: "22%",
    cell: (server) => <Verdicts server={server} />,
  },
];

/** One for each client that loads the server, where they differ. */
function Verdicts({ server }: { server: AccountDetail["servers"][number] }): ReactNode {
  const { client, verdict, otherVerdicts, compliant } = server;
  if (!verdict) return <Soft>No release</Soft>;
  const differ = otherVerdicts.some(
    (other) => other.verdict !== verdict.verdict || other.enforced !== verdict.enforced,
  );
  const shown = [{ ...verdict, client }, ...(differ ? otherVerdicts : [])];
  const isAllowed = shown.every((each) => each.verdict === "allowed");
  return shown.map((each) => (
    <Titled
      key={each.client}
      title={
        <>
          <State is={each.verdict} />{" "}
          {each.verdict === "blocked" && !each.enforced && <State is="detected only" />}{" "}
          {isAllowed && compliant === false && <Badge tone="warn">Not compliant</Badge>}
        </>
      }
    >
      {differ ? `${clientLabels[each.client]}: ${each.reason}` : each.reason}
    </Titled>
  ));
}

const findingColumns: Column<Cause>[] = [
  {
    title: "Finding",
    cell: (finding) => (
      <Titled
        title={
          <TextLink strong to={`/findings/${finding.id}`}>
            {finding.title}
          </TextLink>
        }
      >
        <State is={finding.accepted ? "accepted" : finding.severity} /> {finding.server}
      </Titled>
    ),
  },
  { title: "Evidence", cell: (finding) => <Evidence occurrences={finding.occurrences} />, width: "65%" },
];

const checklistColumns: ColumnsOf<"checklist"> = [
  { title: "Check", cell: (point) => <Titled title={point.title}>{point.reason}</Titled> },
  { title: "State", cell: (point) => <Badge tone={toneOf(point.state)}>{checkLabels[point.state]}</Badge> },
];

const skillColumns: ColumnsOf<"skills"> = [
  {
    title: "Skill",
    cell: (skill) => (
      <Titled
        title={
          <TextLink strong to="/accounts" search={{ skill: skill.id }}>
            {skill.name}
          </TextLink>
        }
      >
        <Mono>{skill.path}</Mono>
      </Titled>
    ),
  },
  { title: "Uses", cell: (skill) => <Chips items={skillUses(skill)} /> },
  { title: "Digest", cell: (skill) => skill.digest && <Digest value={skill.digest} />, minor: true },
];

const hookColumns: ColumnsOf<"hooks"> = [
  { title: "Event", cell: (hook) => hook.event },
  { title: "Command", cell: (hook) => <Mono>{hook.command}</Mono> },
  { title: "Source", cell: (hook) => <Mono>{hook.path}</Mono>, minor: true },
];

const sourceColumns: ColumnsOf<"sources"> = [
  {
    title: "Source",
    cell: ({ path, line, detail }) => (
      <>
        <Place path={path} line={line} />
        <div>
          <Soft>{detail}</Soft>
        </div>
      </>
    ),
  },
  { title: "Client", cell: (source) => source.client && clientLabels[source.client], minor: true },
  { title: "Status", cell: (source) => <State is={source.status} /> },
];

const usageColumns: ColumnsOf<"usage"> = [
  { title: "Tool", cell: (usage) => <Titled title={usage.tool}>{usage.server}</Titled> },
  { title: "Last used", cell: (usage) => usage.lastUsedOn },
  { title: "Calls", kind: "number", cell: (usage) => usage.calls },
];

function Clients({ clients }: Pick<AccountDetail, "clients">): ReactNode {
  if (clients.length === 0) return <Empty title="No clients found" />;
  return (
    <div className="columns">
      {clients.map(({ client, version, gates }) => (
        <Section
          key={client}
          boxed
          title={`${clientLabels[client]} ${version ?? ""}`}
          about={!gates && "Ambit cannot read this client's gates."}
        >
          {gates && (
            <Facts
              rows={Object.fromEntries(
                gateNames.map((gate) => [
                  sentence(gate),
                  <>
                    <State is={gates[gate].state} /> <Soft>{gates[gate].reason}</Soft>
                  </>,
                ]),
              )}
            />
          )}
        </Section>
      ))}
    </div>
  );
}

function Sources({ sources }: Pick<AccountDetail, "sources">): ReactNode {
  const present = sources
    .filter((source) => source.status !== "absent")
    .toSorted((a, b) => Number(a.status === "read") - Number(b.status === "read"));
  return (
    <>
      <Table label="Sources" exports rows={present} columns={sourceColumns} empty="No config files found" />
      <Fold summary="Places that were checked and hold no file">
        <Table
          label="Absent sources"
          rows={sources.filter((source) => source.status === "absent")}
          columns={sourceColumns}
        />
      </Fold>
    </>
  );
}

/** One row for a cause, however many files show it. */
function byCause(findings: Occurrence[]): Cause[] {
  const causes = new Map<string, Cause>();
  for (const finding of findings) {
    const cause = causes.get(finding.id);
    if (cause) cause.occurrences.push(finding);
    else causes.set(finding.id, { ...finding, occurrences: [finding] });
  }
  return [...causes.values()];
}

export function AccountTabs({ account }: { account: AccountDetail }): ReactNode {
  const findings = bySeverity(byCause(account.findings));

  return (
    <Tabs
      label="Account"
      kept={{ account: account.name }}
      tabs={[
        // A server has a row for each client that has it, so the number of rows is not one of servers.
        { ...tableTab("Servers", account.servers, serverColumns), total: undefined },
        tableTab("Findings", findings, findingColumns),
        { id: "clients", label: "Clients and gates", content: <Clients clients={account.clients} /> },
        tableTab("Checklist", account.checklist, checklistColumns),
        tableTab("Skills", account.skills, skillColumns),
        tableTab("Hooks", account.hooks, hookColumns),
        { id: "sources", label: "Sources", content: <Sources sources={account.sources} /> },
        ...(account.usage.length > 0 ? [tableTab("Usage", account.usage, usageColumns)] : []),
      ]}
    />
  );
}

import type { RuleInput, ServerDetail } from "@ambit/schema";
import { Button } from "@mantine/core";
import { type ReactNode, useState } from "react";
import { useApi } from "../api/hooks.ts";
import { Decide, type Decision } from "../decisions/decide.tsx";
import { Review, ReviewState, Risks } from "../decisions/server-badges.tsx";
import { AccountList } from "../devices/account-list.tsx";
import { findingColumns } from "../findings/finding-columns.tsx";
import type { Column } from "../kit/lists/table.tsx";
import { Page, Section } from "../kit/page.tsx";
import { Loaded, Notice } from "../kit/states.tsx";
import { type Tab, Tabs, tableTab } from "../kit/tabs.tsx";
import { someOf, timeFromNow } from "../kit/text/format.ts";
import { usePathId } from "../kit/url-state.ts";
import { EditNeeds } from "../reach/edit-needs.tsx";
import { DraftNotice } from "../releases/draft-notice.tsx";
import { ruleColumns } from "../rules/rule-columns.tsx";
import { useCan } from "../session/session.ts";
import { ServerExposure } from "./exposure.tsx";
import { HistoryTab } from "./history-tab.tsx";
import { LaunchTable } from "./launch-table.tsx";
import { ReachDrawing } from "./reach-drawing.tsx";

type OnDecide = (action: RuleInput["action"], launchIds?: string[]) => void;

function Summary({ server, onDecide }: { server: ServerDetail; onDecide: OnDecide }): ReactNode {
  const { capability } = server;
  return (
    <>
      <ServerExposure id={server.id} expectsDeny={server.rules.some(({ action }) => action === "deny")} />
      <Section
        boxed
        title="Reach"
        about={
          !capability.needsConfirmed &&
          (capability.profile
            ? "Ambit knows what this server needs from its own profile of it, and from each person's launch."
            : "Ambit does not know what this server needs. Edit its needs to see which access it could do without.")
        }
        actions={useCan("approver") && <EditNeeds capability={capability} />}
      >
        <ReachDrawing server={server} />
        {capability.controls[0] && <Notice>{capability.controls.join(" ")}</Notice>}
      </Section>
      <Section
        title="Launches"
        about="A launch is the exact command or URL that starts the server. One rule covers them all, and Ambit says why if it leaves one out."
      >
        <LaunchTable server={server} onDecide={onDecide} />
      </Section>
    </>
  );
}

const groupColumns: Column<ServerDetail["groups"][number]>[] = [
  { title: "Group", cell: (row) => row.group },
  { title: "Review", cell: (row) => <ReviewState is={row.review} /> },
  { title: "People", kind: "number", cell: (row) => row.people },
];

function tabsOf(server: ServerDetail, onDecide: OnDecide): Tab[] {
  const usage = tableTab("Usage", server.usage, [
    { title: "Tool", cell: (row) => row.tool },
    { title: "Last used", cell: (row) => row.lastUsedOn },
    { title: "People", kind: "number", cell: (row) => row.people },
    { title: "Calls", kind: "number", cell: (row) => row.calls },
  ]);
  const history = { id: "history", label: "History", content: <HistoryTab serverKey={server.key} /> };
  const rules = tableTab("Rules", server.rules, ruleColumns(true));
  if (server.people === 0) return [history, rules];
  return [
    { id: "summary", label: "Summary", content: <Summary server={server} onDecide={onDecide} /> },
    tableTab("Findings", server.findings, findingColumns),
    {
      id: "people",
      label: "People",
      total: server.people,
      content: <AccountList fixed={{ server: server.id }} />,
    },
    history,
    ...(server.groups.length > 1 ? [tableTab("Groups", server.groups, groupColumns)] : []),
    rules,
    ...(server.usage.length > 0 ? [usage] : []),
  ];
}

export function ServerPage(): ReactNode {
  const id = usePathId();
  const canDecide = useCan("approver");
  const [decision, setDecision] = useState<Decision>();
  const ask: OnDecide = (action, launchIds) => setDecision({ action, launchIds, serverIds: [id] });
  return (
    <Loaded query={useApi("GET /servers/:id", { params: { id } })}>
      {(server) => (
        <Page
          title={server.name}
          about={`${server.key} · ${server.people > 0 ? `called ${someOf(server.names)}` : "nobody has it now"} · first seen ${timeFromNow(server.firstSeenAt)}`}
          parent={{ to: "/servers", label: "Servers" }}
          badges={
            server.people > 0 && (
              <>
                <Review server={server} />
                <Risks server={server} />
              </>
            )
          }
          actions={
            canDecide && (
              <>
                <Button onClick={() => ask("deny")}>Deny</Button>
                <Button
                  variant={server.review === "denied" ? "default" : "filled"}
                  onClick={() => ask("allow")}
                >
                  Approve
                </Button>
              </>
            )
          }
        >
          {server.rules.length > 0 && <DraftNotice />}
          <Tabs label="Server" tabs={tabsOf(server, ask)} />
          {decision && <Decide {...decision} onClose={() => setDecision(undefined)} />}
        </Page>
      )}
    </Loaded>
  );
}

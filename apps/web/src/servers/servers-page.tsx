import { type ReviewedServer, type RuleInput, type RuleProposal, serverKinds } from "@ambit/schema";
import { Button } from "@mantine/core";
import { useNavigate } from "@tanstack/react-router";
import { CircleCheck } from "lucide-react";
import { type ReactNode, useEffect, useState } from "react";
import { useChange } from "../api/hooks.ts";
import { Decide, type Decision } from "../decisions/decide.tsx";
import { drafted, fetchProposals, isHeldBack } from "../decisions/proposals.ts";
import { kindLabels, Review, Risks, SHOWN_UPDATES } from "../decisions/server-badges.tsx";
import { findingOptions } from "../findings/finding-columns.tsx";
import { useGroupFilter } from "../groups/group-choices.tsx";
import { clientOptions, optionsOf } from "../kit/forms/options.ts";
import { undoLatest } from "../kit/forms/undo.tsx";
import { LinkButton, TextLink } from "../kit/link.tsx";
import { ListView } from "../kit/lists/list.tsx";
import { SelectionBar, useSelection } from "../kit/lists/selection.tsx";
import type { Column } from "../kit/lists/table.tsx";
import { type SortOf, useList } from "../kit/lists/use-list.ts";
import { Page } from "../kit/page.tsx";
import { clientNames, count, someOf } from "../kit/text/format.ts";
import { Titled } from "../kit/text/plain.tsx";
import { Time } from "../kit/text/time.tsx";
import { useUrlState } from "../kit/url-state.ts";
import { useKeys } from "../kit/use-keys.ts";
import { DraftNotice } from "../releases/draft-notice.tsx";
import { saveRules } from "../rules/draft-changes.ts";
import { useCan } from "../session/session.ts";
import { ServerPanel } from "./server-panel.tsx";
import "./servers.css";

const reviewOptions = [{ value: "pending", label: "To review" }, ...optionsOf(["approved", "denied"])];

const columns: Column<ReviewedServer, SortOf<"GET /servers">>[] = [
  {
    title: "Server",
    sort: "name",
    cell: (server) => (
      <Titled
        title={
          <TextLink strong to={`/servers/${server.id}`}>
            {server.name}
          </TextLink>
        }
      >
        {`${someOf(server.names, 2)} · ${kindLabels[server.kind]} · ${count(server.launchCount, "launch", "launches")}`}
      </Titled>
    ),
  },
  { title: "Risk", sort: "severity", cell: (server) => <Risks server={server} /> },
  { title: "Review", cell: (server) => <Review server={server} /> },
  { title: "Clients", cell: (server) => clientNames(server.clients, 2), minor: true },
  { title: "First seen", sort: "newest", cell: (server) => <Time at={server.firstSeenAt} />, minor: true },
  { title: "People", sort: "people", kind: "number", cell: (server) => server.people },
];

function KeyHints({ canDecide }: { canDecide: boolean }): ReactNode {
  const hints = {
    J: "next",
    K: "previous",
    O: "open",
    ...(canDecide && {
      X: "select",
      A: "approve",
      D: "deny",
      E: "extend",
      U: "undo",
      S: "start an allowlist",
    }),
  };
  return (
    <span className="keys">
      {Object.entries(hints).map(([key, effect]) => (
        <span key={key}>
          <kbd>{key}</kbd> {effect}
        </span>
      ))}
    </span>
  );
}

/** Nothing speaks against it, and it approves only versions that its row showed. */
function isPlainUpdate(proposal: RuleProposal, rows: ReviewedServer[]): boolean {
  const { server, addedVersions } = proposal;
  const shown = rows.find(({ id }) => id === server.id)?.updates.slice(0, SHOWN_UPDATES) ?? [];
  return (
    !isHeldBack(proposal) && addedVersions.length > 0 && addedVersions.every((each) => shown.includes(each))
  );
}

export function ServersPage(): ReactNode {
  const canDecide = useCan("approver");
  const navigate = useNavigate();
  const [{ open: openId, review, group }, update] = useUrlState();
  const [decision, setDecision] = useState<Decision>();
  const list = useList({
    route: "GET /servers",
    initialSort: "people",
    filters: [
      { name: "review", label: "Review", options: reviewOptions, initial: "pending" },
      { name: "kind", label: "Kind", options: optionsOf(serverKinds, (kind) => kindLabels[kind]) },
      { name: "client", label: "Client", options: clientOptions },
      { name: "code", label: "Finding", options: findingOptions },
      useGroupFilter(),
      { name: "key", label: "Server" },
      { name: "advisory", label: "Advisory" },
    ],
  });
  const servers = list.query.data?.items ?? [];
  const selection = useSelection(servers, (server) => server.name);
  const position = servers.findIndex((server) => server.id === openId);
  const current = servers[position];

  useEffect(() => {
    if (openId) document.querySelector(".queue tr[aria-current]")?.scrollIntoView({ block: "nearest" });
  }, [openId]);

  function move(step: number): void {
    update({ open: servers[Math.max(0, Math.min(servers.length - 1, position + step))]?.id });
  }

  function ask(action: RuleInput["action"], serverIds: string[]): void {
    if (canDecide && serverIds.length > 0) setDecision({ action, serverIds, group });
  }

  function moveOn(decidedIds: string[]): void {
    selection.clear();
    if (!openId) return;
    const candidates = [...servers.slice(position + 1), ...servers.slice(0, position + 1).reverse()];
    update({ open: candidates.find((server) => !decidedIds.includes(server.id))?.id });
  }

  const extend = useChange(async (rows: ReviewedServer[]) => {
    const ids = rows.map(({ id }) => id);
    const { items } = await fetchProposals({ servers: ids, group });
    if (!items.every((proposal) => isPlainUpdate(proposal, rows))) return ask("allow", ids);
    await saveRules(items.map((proposal) => drafted(proposal)));
    moveOn(ids);
  });

  function extendRules(ids: string[]): void {
    const updated = servers.filter(({ id, updates }) => ids.includes(id) && updates.length > 0);
    if (canDecide && updated.length > 0 && !extend.isPending) extend.mutate(updated);
  }

  const selectedIds = selection.rows.map((server) => server.id);
  const starting = { to: "/allowlist", search: { group } };
  const keyedIds = selectedIds.length > 0 || !openId ? selectedIds : [openId];
  useKeys({
    j: () => move(1),
    k: () => move(-1),
    o: () => openId && void navigate({ to: `/servers/${openId}` }),
    x: () => canDecide && current && selection.toggle(current),
    a: () => ask("allow", keyedIds),
    d: () => ask("deny", keyedIds),
    e: () => extendRules(keyedIds),
    s: () => canDecide && void navigate(starting),
    u: undoLatest,
    Escape: () => update({ open: undefined }),
  });

  return (
    <Page
      title="Servers"
      about={
        <>
          Approve or deny each MCP server that your developers use. Your decisions go into the draft.
          <KeyHints canDecide={canDecide} />
        </>
      }
      actions={
        canDecide && (
          <LinkButton {...starting} aria-keyshortcuts="S">
            Start an allowlist from what is in use
          </LinkButton>
        )
      }
    >
      <DraftNotice />
      <div className="queue">
        <ListView
          list={list}
          label="Servers"
          stacks
          search="Package, host or digest"
          empty={
            review
              ? { title: "No servers yet", hint: "Servers appear here once a machine has reported." }
              : {
                  icon: CircleCheck,
                  title: "Nothing to review",
                  hint: "A server appears here when a machine reports one that you have not decided, or a version outside its rule.",
                  action: (
                    <LinkButton to="." search={{ review: "any" }}>
                      Show every server
                    </LinkButton>
                  ),
                }
          }
          columns={[canDecide && selection.column, ...columns]}
          onRowClick={(server) => update({ open: server.id })}
          isCurrent={(server) => server === current}
        />
        {openId && (
          <ServerPanel
            id={openId}
            group={group}
            onDecide={(action) => ask(action, [openId])}
            onExtend={() => extendRules([openId])}
            onClose={() => update({ open: undefined })}
          />
        )}
      </div>

      <SelectionBar selection={selection}>
        <Button variant="filled" onClick={() => ask("allow", selectedIds)}>
          Approve
        </Button>
        <Button onClick={() => ask("deny", selectedIds)}>Deny</Button>
      </SelectionBar>
      {decision && (
        <Decide
          {...decision}
          onClose={() => setDecision(undefined)}
          onAdded={() => moveOn(decision.serverIds)}
        />
      )}
    </Page>
  );
}

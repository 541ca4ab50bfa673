import { launchOf } from "@ambit/policy/rules";
import type { RuleCoverage, RuleProposal } from "@ambit/schema";
import type { ReactNode } from "react";
import { Badge } from "../kit/badge.tsx";
import { TextLink } from "../kit/link.tsx";
import type { Column } from "../kit/lists/table.tsx";
import { formatNumber, someOf } from "../kit/text/format.ts";
import { LaunchText } from "../kit/text/launch.tsx";
import { Soft, Titled } from "../kit/text/plain.tsx";
import { ruleTerms } from "../rules/rule-values.ts";
import { kindLabels, Risks } from "./server-badges.tsx";

const causes: Record<RuleCoverage["reasons"][number]["cause"], string> = {
  denied: "denied",
  unclear: "may run other code",
  secret: "secret in the launch",
  unpinned: "not pinned",
  version: "other version",
  digest: "other content",
  arguments: "arguments",
  finding: "open finding",
  client: "limit of their client",
};

function Covers({ rule, replaces, addedVersions, keepsGroups }: RuleProposal): ReactNode {
  const only = keepsGroups && <Badge>{`Only for ${someOf(rule.groups ?? [])}`}</Badge>;
  if (rule.server === undefined)
    return (
      <>
        <Badge tone="warn">Exact launch</Badge> <LaunchText launch={launchOf(rule)} /> {only}
      </>
    );
  return (
    <>
      {addedVersions.length > 0 ? (
        <Badge tone="accent">Update</Badge>
      ) : (
        replaces && <Badge tone="accent">No change</Badge>
      )}{" "}
      <Soft>{ruleTerms(rule)}</Soft> {only}
    </>
  );
}

function LeftOut({ coverage, isPartial }: RuleProposal): ReactNode {
  if (!coverage?.leftOut) return <Soft>{isPartial ? "The preview will say" : "Nobody"}</Soft>;
  const why = [...new Set(coverage.reasons.map(({ cause }) => causes[cause]))];
  return (
    <Titled title={`${formatNumber(coverage.leftOut)}${isPartial ? " or more" : ""}`}>{someOf(why)}</Titled>
  );
}

type ProposalColumn = Column<RuleProposal, never>;

export const proposalColumns = {
  server: {
    title: "Server",
    cell: ({ server }) => (
      <Titled
        title={
          <TextLink strong to={`/servers/${server.id}`}>
            {server.name}
          </TextLink>
        }
      >
        {kindLabels[server.kind]}
      </Titled>
    ),
  },
  risk: { title: "Risk", cell: ({ server }) => <Risks server={server} /> },
  covers: { title: "Rule", width: "28%", cell: (proposal) => <Covers {...proposal} /> },
  leftOut: { title: "Left out", cell: (proposal) => <LeftOut {...proposal} /> },
  heldBack: {
    title: "Held back for",
    width: "45%",
    cell: ({ heldBack }) => someOf(heldBack),
  },
  people: { title: "People", kind: "number", cell: ({ server }) => server.people },
} satisfies Record<string, ProposalColumn>;

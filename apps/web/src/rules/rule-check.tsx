import { checkRule, mendingOf } from "@ambit/policy/rules";
import { describeRule } from "@ambit/policy/server-rules";
import type { RuleCheck, RuleInput, RuleProblem } from "@ambit/schema";
import { Button } from "@mantine/core";
import type { ReactNode } from "react";
import { useApi } from "../api/hooks.ts";
import { TextLink } from "../kit/link.tsx";
import { Table } from "../kit/lists/table.tsx";
import { Fold } from "../kit/page.tsx";
import { Failure, Notice } from "../kit/states.tsx";
import { count } from "../kit/text/format.ts";
import { LaunchText } from "../kit/text/launch.tsx";
import { Mono } from "../kit/text/plain.tsx";
import { useSettled } from "../kit/use-settled.ts";
import { Coverage } from "./coverage.tsx";
import { describeRepeat } from "./draft-changes.ts";
import { hasSubject } from "./rule-values.ts";

type Improve = (better: Partial<RuleInput>) => void;

interface ProblemsProps {
  problems: RuleProblem[];
  warnings: string[];
  onImprove?: Improve;
}

export function Problems({ problems, warnings, onImprove }: ProblemsProps): ReactNode {
  const mendable = problems.map((problem) => ({ message: problem.message, better: mendingOf(problem) }));
  return (
    <>
      {mendable.map(({ message, better }) => (
        <Notice
          key={message}
          tone="bad"
          action={
            better &&
            onImprove && (
              <Button size="compact-xs" onClick={() => onImprove(better)}>
                Use the suggestion
              </Button>
            )
          }
        >
          {message}
          {better && (better.server ?? better.serverCommand ?? better.serverUrl) && (
            <div>
              <Mono>{describeRule(better)}</Mono>
            </div>
          )}
        </Notice>
      ))}
      {warnings.map((warning) => (
        <Notice key={warning} tone="warn">
          {warning}
        </Notice>
      ))}
    </>
  );
}

function Matches({
  matches: { servers, launches, installations, items },
  startsOpen,
}: {
  startsOpen: boolean;
  matches: RuleCheck["matches"];
}): ReactNode {
  if (launches === 0)
    return (
      <p className="soft" role="status">
        Matches nothing in the fleet today.
      </p>
    );
  return (
    <Fold
      startsOpen={startsOpen && launches <= 5}
      summary={`Matches ${count(launches, "launch", "launches")}${servers > 1 ? ` of ${count(servers, "server")}` : ""} in ${count(installations, "installation")}`}
    >
      <Table
        label="Matching launches"
        stacks
        rows={items}
        columns={[
          {
            title: "Launch",
            cell: (match) => (
              <TextLink to="/servers" search={{ key: match.serverKey, review: "any" }}>
                <LaunchText launch={match} />
              </TextLink>
            ),
          },
          { title: "Called", cell: (match) => match.names.join(", ") },
          {
            title: "Installations",
            kind: "number",
            cell: (match) => match.installations,
          },
        ]}
      />
    </Fold>
  );
}

function useCheck(
  rule: RuleInput,
  id?: string,
): { hasLaunch: boolean; data?: RuleCheck; error: Error | null } {
  const body = useSettled({ ...rule, id, reason: undefined });
  const hasLaunch = hasSubject({ ...body, reason: "" });
  const { data, error } = useApi("POST /rules/check", { body }, { enabled: hasLaunch, keepPrevious: true });
  return { hasLaunch, data, error };
}

function Repeat({ repeat }: { repeat: RuleCheck["repeat"] }): ReactNode {
  return (
    repeat && (
      <Notice tone="warn">
        The draft has <TextLink to={`/rules/${repeat.before.id}`}>a rule</TextLink> for this already.{" "}
        {describeRepeat(repeat)}
      </Notice>
    )
  );
}

/** Only what the dashboard cannot tell from the rule alone: how it stands to the others in the draft. */
export function DraftCheck({ rule }: { rule: RuleInput }): ReactNode {
  const { data } = useCheck(rule);
  const own = checkRule(rule).warnings;
  return (
    <>
      <Problems problems={[]} warnings={data?.warnings.filter((warning) => !own.includes(warning)) ?? []} />
      <Repeat repeat={data?.repeat} />
    </>
  );
}

interface LiveCheckProps {
  rule: RuleInput;
  /** It is in the draft, and so neither repeats nor bypasses itself. */
  savedId?: string;
  onImprove?: Improve;
}

/** What is wrong with a rule and what it matches in the fleet, as it is typed. */
export function LiveCheck({ rule, savedId, onImprove }: LiveCheckProps): ReactNode {
  const { hasLaunch, data, error } = useCheck(rule, savedId);
  if (!hasLaunch) return null;
  if (!data || error) return <Failure error={error} />;
  const { problems, warnings, repeat, matches, coverage } = data;
  const isInUse = coverage !== undefined && coverage.covered + coverage.leftOut > 0;
  return (
    <>
      <Problems problems={problems} warnings={warnings} onImprove={onImprove} />
      {!savedId && <Repeat repeat={repeat} />}
      {problems.length === 0 && (
        <>
          {isInUse && <Coverage coverage={coverage} />}
          {(!isInUse || matches.launches > 0) && <Matches matches={matches} startsOpen={!isInUse} />}
        </>
      )}
    </>
  );
}

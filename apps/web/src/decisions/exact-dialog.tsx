import { formatLaunch, launchKey } from "@ambit/launch/identity";
import { checkRule, launchOf, variablesOf } from "@ambit/policy/rules";
import { REDACTED, type RuleInput, type ServerDetail } from "@ambit/schema";
import { Checkbox, TextInput } from "@mantine/core";
import { useForm } from "@mantine/form";
import { type ReactNode, useState } from "react";
import { State } from "../kit/badge.tsx";
import { useSelection } from "../kit/lists/selection.tsx";
import { Table } from "../kit/lists/table.tsx";
import { Notice } from "../kit/states.tsx";
import { count, people, sum } from "../kit/text/format.ts";
import { LaunchText } from "../kit/text/launch.tsx";
import { AddRulesDialog, type DialogEnds } from "../rules/add-rules-dialog.tsx";
import { DraftCheck, LiveCheck, Problems } from "../rules/rule-check.tsx";
import { GuardFields, NameFields, ProvisionFields, ReasonField, ScopeFields } from "../rules/rule-fields.tsx";
import { ruleOf, valuesOf } from "../rules/rule-values.ts";
import { useVariableNames, VariableFields } from "../rules/variable-fields.tsx";
import {
  type Decided,
  decide,
  distinctRules,
  pinProblem,
  type Shaping,
  suggestedValues,
  undecided,
} from "./exact-rules.ts";
import { verbs } from "./proposals.ts";
import { ShapingFields } from "./shaping-fields.tsx";

/** Each costs a request as the approver types. */
const CHECKED_RULES = 5;

interface Props extends DialogEnds {
  action: RuleInput["action"];
  server: ServerDetail;
  /** Ticked at first. By default, the launches that are not yet decided. */
  launchIds?: string[];
  group?: string;
  /** The server's proposal, whose scope and guard keep it from loosening another rule. */
  proposed?: RuleInput;
}

function isReshaped({ launch, rule }: Decided): boolean {
  return launchKey(launch) !== launchKey(launchOf(rule));
}

function Outcome({
  decided,
  onImprove,
}: {
  decided: Decided;
  onImprove: (better: Partial<RuleInput>) => void;
}): ReactNode {
  return (
    <div className="folds">
      {isReshaped(decided) && (
        <div className="toned" data-tone="accent">
          becomes <LaunchText launch={launchOf(decided.rule)} />
        </div>
      )}
      <Problems problems={checkRule(decided.rule).problems} warnings={[]} onImprove={onImprove} />
    </div>
  );
}

function Consequences({ decided }: { decided: Decided[] }): ReactNode {
  const mustChange = sum(
    decided
      .filter((each) => each.rule.action === "allow" && isReshaped(each))
      .map(({ launch }) => launch.people),
  );
  return (
    <>
      {mustChange > 0 && (
        <Notice>{`This differs from what ${people(mustChange)} run now, so an allowlist would block them until they change it. The command ambit status shows them what to paste.`}</Notice>
      )}
      <Problems
        problems={[]}
        warnings={[...new Set(decided.flatMap(({ rule }) => checkRule(rule).warnings))].slice(0, 5)}
      />
    </>
  );
}

/** Approves or denies exact launches of one server. */
export function ExactDialog({
  action,
  server,
  launchIds,
  group,
  proposed,
  onClose,
  onAdded,
}: Props): ReactNode {
  const [start] = useState(() =>
    launchIds
      ? server.launches.filter(({ id }) => launchIds.includes(id))
      : undecided(action, server.launches),
  );
  const selection = useSelection(
    server.launches,
    formatLaunch,
    start.map(({ id }) => id),
  );
  const fields = useForm({
    initialValues: {
      ...suggestedValues(action, server.launches, proposed),
      groups: proposed?.groups ?? (group ? [group] : []),
    },
  });
  const shaping = useForm<Shaping>({ initialValues: { version: "" } });
  const [improvements, setImprovements] = useState(new Map<string, Partial<RuleInput>>());
  const names = useVariableNames();
  const isPattern = fields.values.matchBy === "url";
  const isAllow = action === "allow";
  const firstUrl = server.launches.find((launch) => launch.url)?.url;

  const suggested = decide(selection.rows, server.launches, fields.values, shaping.values).map(
    ({ launch, rule }) => ({ launch, rule: { ...rule, ...improvements.get(launch.id) } }),
  );
  const decided = suggested.map(({ launch, rule }) => ({ launch, rule: names.rename(rule) }));
  const byLaunch = new Map(decided.map((each) => [each.launch.id, each]));
  const patternRule = ruleOf(fields.values);
  const rules = isPattern ? [patternRule] : distinctRules(decided);
  const references = [...new Set(rules.flatMap(variablesOf))];

  return (
    <AddRulesDialog
      onClose={onClose}
      onAdded={onAdded}
      title={`${verbs[action]} exact launches of ${server.name}`}
      submit={`${verbs[action]} ${isPattern ? "pattern" : count(selection.rows.length, "launch", "launches")}`}
      action={action}
      rules={rules}
      disabled={
        !names.areValid ||
        (!isPattern && pinProblem(selection.rows, shaping.values.version) !== undefined) ||
        rules.some((rule) => checkRule(rule).problems.length > 0)
      }
    >
      <p className="soft">
        {isAllow
          ? "An exact rule allows one launch, word for word. Use it when Ambit cannot tell that a launch runs only this server. Read each launch before you approve it."
          : "An exact deny blocks one launch, word for word, so anyone can get past it by adding an argument. To block every launch, deny the server instead."}
      </p>
      {isAllow && server.findingCodes.includes("known-vulnerability") && (
        <Notice tone="warn">
          A version in use has a known vulnerability. Its findings name the fixed one.
        </Notice>
      )}
      {firstUrl && (
        <Checkbox
          label="Match by URL pattern"
          checked={isPattern}
          onChange={(event) =>
            fields.setValues(
              event.currentTarget.checked
                ? {
                    matchBy: "url",
                    providedUrl: firstUrl.includes(REDACTED) ? "" : firstUrl,
                    url: `${/^\w+:\/\/[^/?#]*/.exec(firstUrl)?.[0] ?? firstUrl}/*`,
                  }
                : { matchBy: "command", url: "", providedUrl: "" },
            )
          }
        />
      )}
      {isPattern ? (
        <>
          <TextInput className="code-field" label="URL pattern" required {...fields.getInputProps("url")} />
          <LiveCheck
            rule={patternRule}
            onImprove={(better) => fields.setValues(valuesOf({ ...patternRule, ...better }))}
          />
        </>
      ) : (
        <>
          <Table
            label="Launches to decide"
            rows={server.launches}
            columns={[
              selection.column,
              {
                title: "Launch",
                cell: (launch) => {
                  const outcome = byLaunch.get(launch.id);
                  return (
                    <div>
                      <LaunchText launch={launch} />{" "}
                      {launch.review !== "unreviewed" && <State is={launch.review} />}
                      {outcome && (
                        <Outcome
                          decided={outcome}
                          onImprove={(better) =>
                            setImprovements(
                              new Map(improvements).set(launch.id, {
                                ...improvements.get(launch.id),
                                ...better,
                              }),
                            )
                          }
                        />
                      )}
                    </div>
                  );
                },
              },
              { title: "People", kind: "number", cell: (launch) => launch.people },
            ]}
          />
          {isAllow && (
            <ShapingFields server={server} chosen={selection.rows} fields={fields} shaping={shaping} />
          )}
          <VariableFields rules={suggested.map(({ rule }) => rule)} names={names} />
          <Consequences decided={decided} />
          {rules.slice(0, CHECKED_RULES).map((rule) => (
            <DraftCheck key={launchKey(launchOf(rule))} rule={rule} />
          ))}
        </>
      )}
      <ReasonField fields={fields} focused />
      {references.length > 0 && (
        <Checkbox
          required
          label="These references are right"
          description={`Each developer will have to set ${references.join(", ")}.`}
        />
      )}
      <ScopeFields fields={fields} />
      <div className="folds">
        {isAllow && (
          <ProvisionFields
            fields={fields}
            hasCommands={rules.some((rule) => rule.serverCommand)}
            hasUrls={rules.some((rule) => rule.serverUrl)}
          />
        )}
        {isAllow && <GuardFields fields={fields} />}
        <NameFields fields={fields} />
      </div>
    </AddRulesDialog>
  );
}

import { splitKey } from "@ambit/launch/identity";
import { checkRule } from "@ambit/policy/rules";
import { MOST_PROPOSAL_LAUNCHES, type RuleProposal } from "@ambit/schema";
import { Button, Group, NativeSelect } from "@mantine/core";
import { useForm } from "@mantine/form";
import type { ReactNode } from "react";
import { Badge } from "../kit/badge.tsx";
import { TextLink } from "../kit/link.tsx";
import { Facts } from "../kit/page.tsx";
import { Notice } from "../kit/states.tsx";
import { formatNumber, people, someOf } from "../kit/text/format.ts";
import { Mono, Soft } from "../kit/text/plain.tsx";
import { AddRulesDialog, type DialogEnds } from "../rules/add-rules-dialog.tsx";
import { LiveCheck } from "../rules/rule-check.tsx";
import { improve, RuleFolds } from "../rules/rule-editor.tsx";
import { ReasonField, ScopeFields } from "../rules/rule-fields.tsx";
import { ruleOf, shortVersions, valuesOf } from "../rules/rule-values.ts";
import { UnpinnedField, VersionsField } from "../rules/server-fields.tsx";
import { verbs } from "./proposals.ts";

interface Props extends DialogEnds {
  proposal: RuleProposal;
  group?: string;
  onExact: () => void;
}

const MOST_VALUES = 12;

function Tally({ rows }: { rows: { text: string; people: number; isVulnerable?: boolean }[] }): ReactNode {
  return (
    <Group gap="4px 16px">
      {rows.slice(0, MOST_VALUES).map(({ text, isVulnerable, ...row }) => (
        <span key={text}>
          <Mono>{text}</Mono> <Soft>{`(${people(row.people)})`}</Soft>{" "}
          {isVulnerable && <Badge tone="bad">Vulnerable</Badge>}
        </span>
      ))}
      {rows.length > MOST_VALUES && <Soft>and more</Soft>}
    </Group>
  );
}

function InUse({ proposal }: { proposal: RuleProposal }): ReactNode {
  const versions = proposal.versions.map(({ version, ...rest }) => ({
    text: version === null ? "unpinned" : shortVersions(version),
    ...rest,
  }));
  const words = proposal.arguments.map(({ argument, ...rest }) => ({ text: argument, ...rest }));
  return (
    <Facts
      rows={{
        "Versions in use": versions.length > 0 && <Tally rows={versions} />,
        "Arguments in use": words.length > 0 ? <Tally rows={words} /> : "None",
        "Counted from":
          proposal.isPartial && `Its ${formatNumber(MOST_PROPOSAL_LAUNCHES)} commonest launches`,
      }}
    />
  );
}

function titleOf({ rule, replaces, server }: RuleProposal): { title: string; submit: string } {
  if (!replaces)
    return { title: `${verbs[rule.action]} ${server.name}`, submit: `${verbs[rule.action]} server` };
  return replaces.rule.versions === rule.versions
    ? { title: `Change the rule for ${server.name}`, submit: "Save rule" }
    : { title: `Extend the rule for ${server.name}`, submit: "Extend rule" };
}

/** Approves or denies a server, starting from the narrowest rule that covers what people have. */
export function ServerDialog({ proposal, group, onExact, onClose, onAdded }: Props): ReactNode {
  const { server, replaces, heldBack, addedVersions, patterns, draftAt } = proposal;
  const fields = useForm({ initialValues: valuesOf(proposal.rule) });
  const rule = ruleOf(fields.values);
  const isAllow = rule.action === "allow";
  const scopes = [...new Set([proposal.rule.server ?? server.key, ...patterns])].map((key) => ({
    value: key,
    label: key === server.key ? "This script only" : `Every own script in ${splitKey(key).name}`,
  }));

  function cover(key: string): void {
    // A pattern's scripts have names of their own.
    fields.setValues({ server: key, name: key === server.key ? (proposal.rule.name ?? "") : "" });
  }

  return (
    <AddRulesDialog
      {...titleOf(proposal)}
      action={rule.action}
      rules={[{ ...rule, draftAt, replaces: replaces ?? undefined }]}
      disabled={checkRule(rule).problems.length > 0}
      onClose={onClose}
      onAdded={onAdded}
    >
      {heldBack.length > 0 && (
        <Notice tone="bad">
          {`Look before you approve. ${heldBack.map((text) => text.replace(/\.?$/, ".")).join(" ")}`}{" "}
          {server.severity && (
            <TextLink to={`/servers/${server.id}`} search={{ tab: "findings" }}>
              Open its findings
            </TextLink>
          )}
        </Notice>
      )}
      {replaces && replaces.rule.versions !== proposal.rule.versions && (
        <Notice>
          <TextLink to={`/rules/${replaces.id}`}>Its rule</TextLink>
          {` allows ${shortVersions(replaces.rule.versions ?? "")} so far.`}
        </Notice>
      )}
      {!replaces && addedVersions.length > 0 && (
        <Notice>
          Its rule is for other groups too, so this group gets one of its own, with the same limits.
        </Notice>
      )}
      {replaces && group && replaces.rule.groups?.join() !== group && (
        <Notice tone="warn">{`This rule is for ${replaces.rule.groups?.length ? someOf(replaces.rule.groups) : "every group"}, so a change here is not only for ${group}.`}</Notice>
      )}
      <InUse proposal={proposal} />
      {scopes.length > 1 && (
        <NativeSelect
          label="Covers"
          data={scopes}
          value={fields.values.server}
          onChange={(event) => cover(event.currentTarget.value)}
        />
      )}
      <VersionsField fields={fields} />
      {isAllow && (!server.pinned || proposal.rule.unpinned) && <UnpinnedField fields={fields} />}
      <ReasonField fields={fields} focused />
      <LiveCheck rule={rule} savedId={replaces?.id} onImprove={(better) => improve(fields, better)} />
      <ScopeFields fields={fields} />
      <RuleFolds fields={fields} />
      <div>
        <Button size="compact-xs" onClick={onExact}>
          {`${verbs[rule.action]} exact launches instead`}
        </Button>
      </div>
    </AddRulesDialog>
  );
}

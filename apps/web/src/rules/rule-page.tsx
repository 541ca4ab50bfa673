import { isGuarded } from "@ambit/policy/rules";
import { describeRule } from "@ambit/policy/server-rules";
import type { DraftRule } from "@ambit/schema";
import { useForm } from "@mantine/form";
import { useNavigate } from "@tanstack/react-router";
import { Pencil, Trash2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import { request } from "../api/client.ts";
import { useApi } from "../api/hooks.ts";
import { Chips, State } from "../kit/badge.tsx";
import { Action, FormDialog, Opener } from "../kit/forms/dialog.tsx";
import { linesOf } from "../kit/forms/form-values.ts";
import type { Option } from "../kit/forms/options.ts";
import { TextLink } from "../kit/link.tsx";
import { Facts, Page, Section } from "../kit/page.tsx";
import { Loaded } from "../kit/states.tsx";
import { Copyable } from "../kit/text/copyable.tsx";
import { groupNames, platformNames } from "../kit/text/format.ts";
import { Mono } from "../kit/text/plain.tsx";
import { Time } from "../kit/text/time.tsx";
import { usePathId } from "../kit/url-state.ts";
import { listNeeds } from "../reach/labels.ts";
import { useCan } from "../session/session.ts";
import { deleteRules } from "./draft-changes.ts";
import { LiveCheck } from "./rule-check.tsx";
import { RuleBadges } from "./rule-columns.tsx";
import { RuleEditor } from "./rule-editor.tsx";
import { resultChoices, sandboxChoices } from "./rule-fields.tsx";
import { RuleNeeds } from "./rule-needs.tsx";
import { ruleOf, ruleTerms, ruleTitle, valuesOf } from "./rule-values.ts";

function EditDialog({ rule, onClose }: { rule: DraftRule; onClose: () => void }): ReactNode {
  const fields = useForm({ initialValues: valuesOf(rule) });
  const [seen] = useState({ updatedAt: rule.updatedAt });
  return (
    <FormDialog
      large
      title="Edit rule"
      submit="Save rule"
      done="Saved in the draft."
      onClose={onClose}
      onSubmit={() =>
        request("PUT /rules/:id", { params: { id: rule.id }, body: { ...ruleOf(fields.values), seen } })
      }
    >
      <RuleEditor fields={fields} choosesAction savedId={rule.id} />
    </FormDialog>
  );
}

function RuleActions({ rule }: { rule: DraftRule }): ReactNode {
  const navigate = useNavigate();
  return (
    <>
      <Action
        trigger={{ label: "Delete", icon: Trash2 }}
        title="Delete this rule?"
        submit="Delete rule"
        danger
        onSubmit={() => deleteRules([rule.id])}
        onDone={() => navigate({ to: "/rules" })}
      >
        <p>
          This removes the rule from the draft. Devices keep it until you publish, and the preview will show
          who is affected.
        </p>
      </Action>
      <RuleNeeds rule={rule} />
      <Opener label="Edit" icon={Pencil} look="primary">
        {(close) => <EditDialog rule={rule} onClose={close} />}
      </Opener>
    </>
  );
}

function labelIn(choices: Option[], chosen: string): string | undefined {
  return choices.find(({ value }) => value === chosen)?.label;
}

function listed(text: string): ReactNode {
  return text && <Chips items={linesOf(text)} />;
}

function RuleFacts({ rule }: { rule: DraftRule }): ReactNode {
  const values = valuesOf(rule);
  return (
    <Facts
      rows={{
        Reason: rule.reason,
        Covers: rule.server && ruleTerms(rule),
        "Other arguments allowed": listed(values.allowedArguments),
        Server: rule.serverKey && !rule.serverKey.includes("*") && (
          <TextLink to="/servers" search={{ key: rule.serverKey, review: "any" }}>
            {rule.serverKey}
          </TextLink>
        ),
        Aliases: listed(values.aliases),
        Owner: rule.owner,
        Groups: groupNames(rule.groups),
        "Released to": rule.releasedTo.join(", ") || "No group yet",
        Platforms: platformNames(rule.platforms ?? []),
        Digest: rule.digest && <Mono>{rule.digest}</Mono>,
        Digests: listed(values.digests),
        "Tools digest": rule.toolsDigest && <Mono>{rule.toolsDigest}</Mono>,
        Guard: isGuarded(rule) && "On",
        Sandbox: isGuarded(rule) && labelIn(sandboxChoices, values.sandbox),
        "Suspicious results": isGuarded(rule) && labelIn(resultChoices, values.results),
        "Own needs": values.needs && <Chips items={listNeeds(values.needs)} otherwise="Nothing" />,
        Provided: !values.provide && "No, it is only allowed",
        "Provided as": values.providedCommand && <Mono>{values.providedCommand}</Mono>,
        Environment: listed(values.env),
        Headers: listed(values.headers),
        "Tools that run without asking": listed(values.allowedTools),
        "Tools that always ask": listed(values.askedTools),
        "Tools that are denied": listed(values.deniedTools),
        Expires: <Time at={rule.expiresAt} />,
        "Created by": rule.createdBy,
        Changed: <Time at={rule.updatedAt} />,
      }}
    />
  );
}

export function RulePage(): ReactNode {
  const canEdit = useCan("approver");
  return (
    <Loaded query={useApi("GET /rules/:id", { params: { id: usePathId() } })}>
      {(rule) => (
        <Page
          title={ruleTitle(rule)}
          parent={{ to: "/rules", label: "Rules" }}
          badges={
            <>
              <RuleBadges rule={rule} />
              <State is={rule.status} />
            </>
          }
          actions={canEdit && <RuleActions rule={rule} />}
        >
          <Copyable label={rule.server === undefined ? "launch" : "server"} text={describeRule(rule)} />
          <RuleFacts rule={rule} />
          <Section title="In the fleet">
            <LiveCheck rule={ruleOf(valuesOf(rule))} savedId={rule.id} />
          </Section>
        </Page>
      )}
    </Loaded>
  );
}

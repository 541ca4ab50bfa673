import type { RuleInput } from "@ambit/schema";
import { Group, SegmentedControl, Textarea, TextInput } from "@mantine/core";
import type { UseFormReturnType } from "@mantine/form";
import type { ReactNode } from "react";
import { Chips } from "../kit/badge.tsx";
import { readCommand } from "./launch-text.ts";
import { LiveCheck } from "./rule-check.tsx";
import { GuardFields, NameFields, ProvisionFields, ReasonField, ScopeFields } from "./rule-fields.tsx";
import { providedKinds, type RuleValues, ruleOf, valuesOf } from "./rule-values.ts";
import { ArgumentFields, DigestField, ServerField, UnpinnedField, VersionsField } from "./server-fields.tsx";

const actions = [
  { value: "allow", label: "Allow" },
  { value: "deny", label: "Deny" },
] as const;
const matchers = [
  { value: "server", label: "Server" },
  { value: "command", label: "Exact command" },
  { value: "url", label: "URL pattern" },
] as const;

export function LaunchFields({
  fields,
  offersServer,
  children,
}: {
  offersServer?: boolean;
  fields: UseFormReturnType<RuleValues>;
  children?: ReactNode;
}): ReactNode {
  const { matchBy, command } = fields.values;
  const words = readCommand(command);
  return (
    <>
      <Group>
        {children}
        <SegmentedControl
          aria-label="Kind of launch"
          data={matchers.filter(({ value }) => offersServer === true || value !== "server")}
          value={matchBy}
          onChange={(value) => fields.setValues({ matchBy: value })}
        />
      </Group>
      {matchBy === "server" && (
        <>
          <ServerField fields={fields} />
          <VersionsField fields={fields} />
          {fields.values.action === "allow" && <UnpinnedField fields={fields} />}
        </>
      )}
      {matchBy === "url" && (
        <TextInput
          className="code-field"
          label="URL"
          placeholder="https://mcp.example.com/mcp"
          required
          {...fields.getInputProps("url")}
        />
      )}
      {matchBy === "command" && (
        <>
          <Textarea
            className="code-field"
            label="Command"
            description="Clients compare every word exactly."
            placeholder="npx -y @example/server@1.2.3"
            minRows={1}
            required
            data-autofocus
            spellCheck={false}
            error={
              command.trim() !== "" &&
              !words &&
              "Write one command, or its words as a JSON array. Quote a word that holds ; & or |."
            }
            {...fields.getInputProps("command", { withError: false })}
          />
          {words && <Chips items={words} />}
        </>
      )}
    </>
  );
}

/** Takes the better form that a check offers. */
export function improve(fields: UseFormReturnType<RuleValues>, better: Partial<RuleInput>): void {
  const rule = ruleOf(fields.values);
  fields.setValues(valuesOf({ ...rule, ...(better.serverCommand && { serverUrl: undefined }), ...better }));
}

/** The fields that most rules leave alone. */
export function RuleFolds({ fields }: { fields: UseFormReturnType<RuleValues> }): ReactNode {
  const { action, matchBy } = fields.values;
  return (
    <div className="folds">
      {action === "allow" && (
        <>
          {matchBy === "server" && <ArgumentFields fields={fields} />}
          <ProvisionFields
            fields={fields}
            {...providedKinds(fields.values)}
            takesLaunch={matchBy === "server"}
          />
          <GuardFields fields={fields}>
            <DigestField fields={fields} />
          </GuardFields>
        </>
      )}
      <NameFields fields={fields} />
    </div>
  );
}

/** Every field of one rule. */
export function RuleEditor({
  fields,
  choosesAction,
  savedId,
}: {
  fields: UseFormReturnType<RuleValues>;
  choosesAction?: boolean;
  savedId?: string;
}): ReactNode {
  return (
    <>
      <LaunchFields fields={fields} offersServer>
        {choosesAction && (
          <SegmentedControl
            aria-label="Action"
            data={[...actions]}
            value={fields.values.action}
            onChange={(value) => fields.setValues({ action: value })}
          />
        )}
      </LaunchFields>
      <LiveCheck
        rule={ruleOf(fields.values)}
        savedId={savedId}
        onImprove={(better) => improve(fields, better)}
      />
      <ReasonField fields={fields} />
      <ScopeFields fields={fields} />
      <RuleFolds fields={fields} />
    </>
  );
}

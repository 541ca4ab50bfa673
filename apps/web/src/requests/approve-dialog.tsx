import { describeRule } from "@ambit/policy/server-rules";
import type { Rule, ServerRequest } from "@ambit/schema";
import { Checkbox, TextInput } from "@mantine/core";
import { useForm } from "@mantine/form";
import { type ReactNode, useState } from "react";
import { type Answer, ApiError, request } from "../api/client.ts";
import { notify, useApi } from "../api/hooks.ts";
import { FormDialog } from "../kit/forms/dialog.tsx";
import type { FormValues } from "../kit/forms/form-values.ts";
import { TextLink } from "../kit/link.tsx";
import { Facts } from "../kit/page.tsx";
import { Notice } from "../kit/states.tsx";
import { LaunchText } from "../kit/text/launch.tsx";
import { Mono } from "../kit/text/plain.tsx";
import { useSettled } from "../kit/use-settled.ts";
import { Confirmations } from "../releases/confirmations.tsx";
import { announce } from "../releases/release-review.tsx";
import { RuleEditor } from "../rules/rule-editor.tsx";
import { ruleOf, valuesOf } from "../rules/rule-values.ts";

function BlockingDeny({ deny }: { deny: Rule }): ReactNode {
  return (
    <>
      <Notice tone="warn">
        <TextLink to={`/rules/${deny.id}`}>A deny</TextLink> of <Mono>{describeRule(deny)}</Mono> blocks this
        server: {deny.reason}
      </Notice>
      <Checkbox
        name={deny.id}
        required
        label="Lift this deny"
        description={`It is deleted from the draft for ${deny.groups?.join(", ") ?? "every group"}, and devices lose it with the next release.`}
      />
    </>
  );
}

export function ApproveDialog({ asked, onClose }: { asked: ServerRequest; onClose: () => void }): ReactNode {
  const fields = useForm({ initialValues: valuesOf(asked.suggestedRule) });
  const params = { id: asked.id };
  const rule = ruleOf(fields.values);
  const body = useSettled({ rule: { ...rule, reason: asked.suggestedRule.reason } });
  const { items: denies = [], cautions = [] } =
    useApi("POST /requests/:id/denies", { params, body }, { keepPrevious: true }).data ?? {};
  const [confirmations, setConfirmations] = useState<string[]>([]);

  async function approve(form: FormValues): Promise<Answer<"POST /requests/:id/approve">> {
    const liftDenies = denies.map(({ id }) => id).filter((id) => form.has(id));
    const choices = {
      answer: form.optional("answer"),
      release: form.has("release"),
      confirm: form.has("confirm"),
    };
    try {
      return await request("POST /requests/:id/approve", { params, body: { ...choices, rule, liftDenies } });
    } catch (error) {
      if (error instanceof ApiError && error.code === "confirmation-needed")
        setConfirmations((error.details as { confirmations: string[] }).confirmations);
      throw error;
    }
  }

  return (
    <FormDialog
      large
      title={`Approve ${asked.name}`}
      submit="Approve request"
      onClose={onClose}
      onSubmit={approve}
      onDone={({ release }) =>
        release ? announce(release) : notify("Approved. It takes effect with the next release.")
      }
    >
      <Facts
        rows={{
          "Asked by": asked.owner ?? asked.requester,
          Launch: <LaunchText launch={asked} />,
          Because: asked.reason,
          Group: asked.device?.group,
        }}
      />
      {denies.map((deny) => (
        <BlockingDeny key={deny.id} deny={deny} />
      ))}
      {cautions.length > 0 && (
        <>
          <Notice tone="warn">{cautions.join(" ")}</Notice>
          <Checkbox key={cautions.join()} required label="Approve it anyway" />
        </>
      )}
      <TextInput name="answer" label="Answer" placeholder="Optional. The requester sees it." />
      <Checkbox
        name="release"
        label="Release this rule now"
        description="Devices get this one rule at once, and the rest of the draft stays unreleased. Otherwise the rule waits for your next release."
        onChange={() => setConfirmations([])}
      />
      <Confirmations asks sentences={confirmations} />
      <RuleEditor fields={fields} />
    </FormDialog>
  );
}

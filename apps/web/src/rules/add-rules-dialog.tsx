import { describeRule } from "@ambit/policy/server-rules";
import type { RuleInput } from "@ambit/schema";
import { Checkbox } from "@mantine/core";
import { type ReactNode, useState } from "react";
import { Form } from "../kit/forms/form.tsx";
import { Dialog } from "../kit/forms/modal.tsx";
import { someOf } from "../kit/text/format.ts";
import { Mono } from "../kit/text/plain.tsx";
import { ReleaseDialog } from "../releases/release-dialog.tsx";
import { type Drafted, ruleIn, saveRules } from "./draft-changes.ts";

export interface DialogEnds {
  onClose: () => void;
  onAdded?: () => void;
}

interface Props extends DialogEnds {
  title: string;
  submit: string;
  action: RuleInput["action"];
  rules: Drafted[];
  disabled?: boolean;
  startsAsEmergency?: boolean;
  children: ReactNode;
}

export function EmergencyDenyDialog({
  rules,
  ...ends
}: {
  rules: RuleInput[];
  onClose: () => void;
  onReleased?: () => void;
}): ReactNode {
  const change = {
    kind: "emergency-deny",
    rules: rules.map((rule) => ({ ...rule, action: "deny" as const })),
  } as const;
  return (
    <ReleaseDialog title="Emergency deny" change={change} {...ends}>
      <p>
        This releases a deny of <Mono>{someOf(rules.map(describeRule))}</Mono> at once. The rest of the draft
        stays unreleased, and no second person is needed.
      </p>
    </ReleaseDialog>
  );
}

/** Adds rules to the draft. Deny rules can instead be released at once, after a preview. */
export function AddRulesDialog({
  title,
  submit,
  action,
  rules,
  disabled,
  startsAsEmergency = false,
  onClose,
  onAdded,
  children,
}: Props): ReactNode {
  const [wantsEmergency, setWantsEmergency] = useState(startsAsEmergency);
  const [isPreviewing, setPreviewing] = useState(false);
  const isEmergency = action === "deny" && wantsEmergency;

  function finish(): void {
    onClose();
    onAdded?.();
  }

  if (isPreviewing)
    return (
      <EmergencyDenyDialog
        rules={rules.map(ruleIn)}
        onClose={() => setPreviewing(false)}
        onReleased={finish}
      />
    );
  return (
    <Dialog large title={title} onClose={onClose}>
      <Form
        submit={isEmergency ? "Preview emergency deny" : submit}
        danger={action === "deny"}
        disabled={disabled || rules.length === 0}
        onCancel={onClose}
        onSubmit={async () => (isEmergency ? setPreviewing(true) : saveRules(rules).then(finish))}
      >
        {children}
        {action === "deny" && (
          <Checkbox
            label="Release now as an emergency deny"
            description="The deny goes out as soon as you have seen its preview. The rest of the draft stays unreleased, and no second person is needed."
            checked={wantsEmergency}
            onChange={(event) => setWantsEmergency(event.currentTarget.checked)}
          />
        )}
      </Form>
    </Dialog>
  );
}

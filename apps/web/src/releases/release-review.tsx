import type {
  ReleaseChange,
  ReleaseOptions,
  ReleaseOutcome,
  ReleasePreview,
  ReleaseSubject,
} from "@ambit/schema";
import { Progress, TextInput } from "@mantine/core";
import { CircleCheck } from "lucide-react";
import { type ReactNode, useState } from "react";
import { request } from "../api/client.ts";
import { notify } from "../api/hooks.ts";
import { Form } from "../kit/forms/form.tsx";
import { withdrawUndo } from "../kit/forms/undo.tsx";
import { Empty, Loaded } from "../kit/states.tsx";
import { theGroups } from "../kit/text/format.ts";
import { useCan } from "../session/session.ts";
import { Confirmations } from "./confirmations.tsx";
import { ImpactDetails, ImpactFigures } from "./impact.tsx";
import { Contents } from "./release-contents.tsx";
import { usePreview } from "./use-preview.ts";

const verbs: Record<ReleaseChange["kind"], string> = {
  publish: "Publish",
  promote: "Promote",
  rollback: "Roll back",
  "emergency-deny": "Deny now",
};

function release(change: ReleaseChange, options: ReleaseOptions): Promise<ReleaseOutcome> {
  switch (change.kind) {
    case "publish":
      return request("POST /releases", { body: { groups: change.groups, ...options } });
    case "promote":
      return request("POST /releases/promote", {
        body: { from: change.from, groups: change.groups, settings: change.settings, ...options },
      });
    case "rollback":
      return request("POST /releases/rollback", {
        body: { to: change.to, groups: change.groups, ...options },
      });
    case "emergency-deny":
      return request("POST /releases/emergency-deny", { body: { rules: change.rules, ...options } });
  }
}

export function announce(outcome: ReleaseOutcome): void {
  withdrawUndo();
  notify(
    outcome.status === "released"
      ? `Release ${outcome.number} is out to ${outcome.groups.join(", ")}.`
      : "The release is proposed. It goes out once a second approver approves it on the Releases page.",
  );
}

/** What a release would do and to whom, around the controls that decide on it. */
export function Preview({
  subject,
  children,
}: {
  subject: ReleaseSubject;
  children: (preview: ReleasePreview) => ReactNode;
}): ReactNode {
  const { query, share } = usePreview(subject);
  return (
    <>
      {share > 0 && <Progress value={share * 100} aria-label="Working out who is affected" />}
      <Loaded query={query}>
        {(preview) =>
          preview.changed ? (
            <div className="page-flow">
              <ImpactFigures impact={preview.impact} />

              {children(preview)}
              <ImpactDetails impact={preview.impact} subject={subject} />
              <Contents contents={preview} subject={subject} />
            </div>
          ) : (
            <Empty
              icon={CircleCheck}
              title="Nothing to release"
              hint="These groups already have this policy, so a release would change nothing."
            />
          )
        }
      </Loaded>
    </>
  );
}

export function ReleaseReview({
  change,
  verb = verbs[change.kind],
  onReleased,
}: {
  change: ReleaseChange;
  verb?: string;
  onReleased: (outcome: ReleaseOutcome) => unknown;
}): ReactNode {
  const canRelease = useCan("approver");
  // Held here, since each new preview makes the form afresh.
  const [note, setNote] = useState("");
  return (
    <Preview subject={change}>
      {({ fingerprint, confirmations, needsSecondPerson, groups }) =>
        !canRelease ? (
          <Confirmations sentences={confirmations} />
        ) : (
          <div className="card">
            <Form
              submit={needsSecondPerson ? "Propose release" : verb}
              danger={confirmations.length > 0 || change.kind === "emergency-deny"}
              onSubmit={(form) =>
                release(change, { fingerprint, note: form.optional("note"), confirm: form.has("confirm") })
              }
              onDone={(outcome) => {
                announce(outcome);
                return onReleased(outcome);
              }}
            >
              <TextInput
                name="note"
                label="Note"
                description={`This release goes to ${theGroups(groups.map((group) => group.name))}. Your note is kept with it.`}
                placeholder="What changes, and why"
                value={note}
                onChange={(event) => setNote(event.currentTarget.value)}
              />
              <Confirmations key={fingerprint} asks sentences={confirmations} />
            </Form>
          </div>
        )
      }
    </Preview>
  );
}

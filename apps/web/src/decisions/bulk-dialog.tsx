import type { RuleInput, RuleProposal } from "@ambit/schema";
import { Checkbox } from "@mantine/core";
import { useForm } from "@mantine/form";
import type { ReactNode } from "react";
import { Table } from "../kit/lists/table.tsx";
import { Notice } from "../kit/states.tsx";
import { count } from "../kit/text/format.ts";
import { AddRulesDialog, type DialogEnds } from "../rules/add-rules-dialog.tsx";
import { ReasonField, ScopeFields } from "../rules/rule-fields.tsx";
import { ruleOf, valuesOf } from "../rules/rule-values.ts";
import { UNPINNED } from "../rules/server-fields.tsx";
import { proposalColumns as columns } from "./proposal-columns.tsx";
import { drafted, isHeldBack, isUpdate, verbs } from "./proposals.ts";

interface Props extends DialogEnds {
  action: RuleInput["action"];
  group?: string;
  proposals: RuleProposal[];
  unpinned: boolean;
  onUnpinned: (unpinned: boolean) => void;
  /** The proposals are still those from before `unpinned` changed. */
  isOutdated: boolean;
}

/** Takes the proposed rule for each of several servers. One that is held back is left for a closer look. */
export function BulkDialog(props: Props): ReactNode {
  const { action, group, proposals, unpinned, onUnpinned, isOutdated, onClose, onAdded } = props;
  // An update carries its own rule's reason, which says nothing of the other servers.
  const usualReason = (proposals.find((proposal) => !isUpdate(proposal)) ?? proposals[0])?.rule.reason;
  const fields = useForm({
    initialValues: valuesOf({ action, reason: usualReason, groups: group ? [group] : [] }),
  });
  const { reason, groups, owner, expiresAt } = ruleOf(fields.values);
  const ready = proposals.filter((proposal) => !isHeldBack(proposal));
  // An update keeps its rule's groups and expiry, so it would approve more than was asked for.
  const isScoped = expiresAt !== undefined || (groups?.join() ?? "") !== (group ?? "");
  const taken = ready.filter((proposal) => !isScoped || !isUpdate(proposal));
  const heldBack = proposals.filter(isHeldBack);
  const isAllow = action === "allow";
  return (
    <AddRulesDialog
      title={`${verbs[action]} ${count(proposals.length, "server")}`}
      submit={`${verbs[action]} ${count(taken.length, "server")}`}
      action={action}
      rules={taken.map((proposal) => drafted(proposal, { reason, groups, owner, expiresAt }))}
      disabled={isOutdated}
      onClose={onClose}
      onAdded={onAdded}
    >
      {taken.length > 0 && (
        <Table
          label="Servers to decide"
          stacks
          rows={taken}
          columns={[columns.server, columns.risk, columns.covers, isAllow && columns.leftOut, columns.people]}
        />
      )}
      {isAllow && proposals.some(({ server }) => !server.pinned) && (
        <Checkbox
          {...UNPINNED}
          checked={unpinned}
          onChange={(event) => onUnpinned(event.currentTarget.checked)}
        />
      )}
      {heldBack.length > 0 && (
        <>
          <Notice tone="warn">
            The servers below are held back and will not be approved. They stay in the queue, so that you can
            decide on each one by itself.
          </Notice>
          <Table
            label="Held back"
            stacks
            rows={heldBack}
            columns={[columns.server, columns.heldBack, columns.people]}
          />
        </>
      )}
      <ReasonField fields={fields} focused />
      <ScopeFields fields={fields} />
      {taken.length < ready.length && (
        <Notice tone="warn">
          {`This leaves ${count(ready.length - taken.length, "update")} in the queue, since an update keeps its rule's groups and expiry.`}
        </Notice>
      )}
    </AddRulesDialog>
  );
}

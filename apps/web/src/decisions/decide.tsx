import type { RuleInput } from "@ambit/schema";
import { useQuery } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { request } from "../api/client.ts";
import { Dialog } from "../kit/forms/modal.tsx";
import { Failure, Loading } from "../kit/states.tsx";
import type { DialogEnds } from "../rules/add-rules-dialog.tsx";
import { withApprovedLaunches } from "./approved-launches.ts";
import { BulkDialog } from "./bulk-dialog.tsx";
import { ExactDialog } from "./exact-dialog.tsx";
import { READ_ONCE, useProposals, verbs } from "./proposals.ts";
import { ServerDialog } from "./server-dialog.tsx";

export interface Decision {
  action: RuleInput["action"];
  serverIds: string[];
  /** Decide for this group alone, by its launches. */
  group?: string;
  /** Decide on these exact launches, and not on their server. */
  launchIds?: string[];
}

type Props = Decision & DialogEnds;

function Waiting({ action, error, onClose }: Props & { error: Error | null }): ReactNode {
  return (
    <Dialog large title={verbs[action]} onClose={onClose}>
      {error ? <Failure error={error} /> : <Loading />}
    </Dialog>
  );
}

function DecideLaunches(props: Props & { proposed?: RuleInput }): ReactNode {
  const { serverIds, group, action } = props;
  const { data, error } = useQuery({
    queryKey: ["decision", serverIds, group],
    queryFn: () => request("GET /servers/:id", { params: { id: serverIds[0] ?? "" }, query: { group } }),
    ...READ_ONCE,
  });
  if (!data) return <Waiting {...props} error={error} />;
  return <ExactDialog {...props} server={action === "deny" ? withApprovedLaunches(data) : data} />;
}

function DecideServers(props: Props): ReactNode {
  const { serverIds, group, action } = props;
  const [unpinned, setUnpinned] = useState(false);
  const [wantsExact, setWantsExact] = useState(false);
  const { data, error, isPlaceholderData } = useProposals({ servers: serverIds, group, action, unpinned });
  if (!data) return <Waiting {...props} error={error} />;
  const [only, another] = data.items;
  if (!only || another) {
    const choice = { unpinned, onUnpinned: setUnpinned, isOutdated: isPlaceholderData };
    return <BulkDialog {...props} {...choice} proposals={data.items} />;
  }
  if (wantsExact || only.rule.server === undefined)
    return <DecideLaunches {...props} proposed={only.replaces ? undefined : only.rule} />;
  return <ServerDialog {...props} proposal={only} onExact={() => setWantsExact(true)} />;
}

/** Fetches afresh, so that the decision is about the launches that people have now. */
export function Decide(props: Props): ReactNode {
  return props.launchIds ? <DecideLaunches {...props} /> : <DecideServers {...props} />;
}

import type { RuleInput, RuleProposal } from "@ambit/schema";
import { keepPreviousData, type UseQueryResult, useQuery } from "@tanstack/react-query";
import { request } from "../api/client.ts";
import type { Drafted } from "../rules/draft-changes.ts";

export const verbs = { allow: "Approve", deny: "Deny" } as const;

/** What is approved must be what was read. */
export const READ_ONCE = { gcTime: 0, staleTime: "static" } as const;

export const MOST_PROPOSALS = 2000;
const PAGE_SIZE = 200;

interface Wanted {
  /** By default, those in the review queue. */
  servers?: string[];
  group?: string;
  action?: RuleInput["action"];
  unpinned?: boolean;
}

interface Proposals {
  items: RuleProposal[];
  hasMore: boolean;
}

export async function fetchProposals({ servers, unpinned, ...rest }: Wanted): Promise<Proposals> {
  const query = {
    ...rest,
    servers: servers?.join(","),
    unpinned: String(unpinned ?? false),
    limit: PAGE_SIZE,
  };
  const items: RuleProposal[] = [];
  let cursor: string | undefined;
  do {
    const page = await request("GET /rule-proposals", { query: { ...query, cursor } });
    items.push(...page.items);
    cursor = page.nextCursor ?? undefined;
  } while (cursor !== undefined && items.length < MOST_PROPOSALS);
  return { items, hasMore: cursor !== undefined };
}

export function useProposals(wanted: Wanted): UseQueryResult<Proposals> {
  return useQuery({
    queryKey: ["proposals", wanted],
    queryFn: () => fetchProposals(wanted),
    placeholderData: keepPreviousData,
    ...READ_ONCE,
  });
}

export function isHeldBack({ heldBack }: RuleProposal): boolean {
  return heldBack.length > 0;
}

export function isUpdate({ replaces, addedVersions }: RuleProposal): boolean {
  return replaces !== null || addedVersions.length > 0;
}

/** `fields` go into a new rule. An update changes only versions, and a rule that must keep its groups does. */
export function drafted(proposal: RuleProposal, fields: Partial<RuleInput> = {}): Drafted {
  const { rule, replaces, keepsGroups, draftAt } = proposal;
  if (isUpdate(proposal)) return { ...rule, draftAt, replaces: replaces ?? undefined };
  return { ...rule, draftAt, ...fields, ...(keepsGroups && { groups: rule.groups }) };
}

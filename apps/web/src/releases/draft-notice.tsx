import type { ReactNode } from "react";
import { useApi } from "../api/hooks.ts";
import { LinkButton } from "../kit/link.tsx";
import { Notice } from "../kit/states.tsx";

export function DraftNotice(): ReactNode {
  const behind = useApi("GET /groups", {}).data?.items.filter((group) => group.hasDraftChanges) ?? [];
  if (behind.length === 0) return null;
  return (
    <Notice
      action={
        <LinkButton to="/publish" size="compact-xs">
          Preview and publish
        </LinkButton>
      }
    >
      {`The draft has changes that are not released to ${behind.map((group) => group.name).join(", ")}.`}
    </Notice>
  );
}

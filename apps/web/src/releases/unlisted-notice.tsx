import type { ReactNode } from "react";
import { useApi } from "../api/hooks.ts";
import { LinkButton } from "../kit/link.tsx";
import { Notice } from "../kit/states.tsx";
import { count, theGroups } from "../kit/text/format.ts";

/** An MDM's files list only the launches that the group had when they were released. */
export function UnlistedNotice(): ReactNode {
  const items = useApi("GET /releases/unlisted", {}, { refetchInterval: 5000 }).data?.items ?? [];
  if (items.length === 0) return null;
  const total = (key: "allowed" | "denied"): number => items.reduce((sum, item) => sum + item[key], 0);
  const effects = [
    total("allowed") > 0 && `unblock ${count(total("allowed"), "installation")} that a rule allows`,
    total("denied") > 0 && `stop ${count(total("denied"), "installation")} that a rule denies`,
  ].filter(Boolean);
  return (
    <Notice
      action={
        <LinkButton to="/publish" size="compact-xs">
          Preview a release
        </LinkButton>
      }
    >
      {`People in ${theGroups(items.map(({ group }) => group))} start servers in ways that the released files do not list. A new release would ${effects.join(", and ")}.`}
    </Notice>
  );
}

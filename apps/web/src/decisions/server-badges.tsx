import type { ReviewedServer, Server, ServerKind, ServerReview } from "@ambit/schema";
import { Group } from "@mantine/core";
import type { ReactNode } from "react";
import { Badge, State } from "../kit/badge.tsx";
import { someOf } from "../kit/text/format.ts";
import { shortVersions } from "../rules/rule-values.ts";

export const kindLabels: Record<ServerKind, string> = {
  npm: "npm",
  pypi: "PyPI",
  image: "Image",
  git: "Git",
  url: "Remote",
  local: "Local",
  script: "Own script",
};

export function ReviewState({ is }: { is: ServerReview }): ReactNode {
  return is === "partial" ? <Badge tone="warn">Partly decided</Badge> : <State is={is} />;
}

export const SHOWN_UPDATES = 2;

export function Review({ server: { review, updates } }: { server: ReviewedServer }): ReactNode {
  if (updates.length === 0) return <ReviewState is={review} />;
  return <Badge tone="accent">{`Update: ${shortVersions(someOf(updates, SHOWN_UPDATES))}`}</Badge>;
}

export function Risks({ server }: { server: Server }): ReactNode {
  return (
    <Group gap={4}>
      {server.severity && <State is={server.severity} />}
      {server.findingCodes.includes("known-vulnerability") && <Badge tone="bad">Vulnerable</Badge>}
      {server.drift && <State is="drift" />}
      {!server.pinned && <Badge>Unpinned</Badge>}
    </Group>
  );
}

import type { ReactNode } from "react";
import { sentence } from "./text/format.ts";
import { Plain } from "./text/plain.tsx";

export type Tone = "neutral" | "accent" | "good" | "warn" | "severe" | "bad" | "plum";

const wordsByTone: [Tone, string[]][] = [
  [
    "good",
    [
      "allow",
      "allowed",
      "approved",
      "in force",
      "closed",
      "read",
      "active",
      "pass",
      "enforced by client",
      "enforced by guard",
      "released",
      "added",
    ],
  ],
  [
    "accent",
    ["pending", "unreviewed", "draft", "partly released", "flag", "allowlist", "exclusive", "changed"],
  ],
  [
    "warn",
    [
      "medium",
      "partial",
      "replaced",
      "left out",
      "not released",
      "not delivered",
      "calls refused",
      "widened",
      "unconfirmed",
      "detected only",
      "stale",
      "skipped",
      "redact",
      "unloadable",
    ],
  ],
  ["plum", ["client too old"]],
  ["severe", ["high", "shadowed", "drift", "not enforced"]],
  [
    "bad",
    [
      "critical",
      "deny",
      "denied",
      "blocked",
      "block",
      "declined",
      "altered",
      "open",
      "invalid",
      "fail",
      "failed",
      "revoked",
      "removed",
      "rejected",
    ],
  ],
];
const tones = new Map(wordsByTone.flatMap(([tone, words]) => words.map((word) => [word, tone] as const)));

/** One colour per state word, the same on every page. */
export function toneOf(state: string): Tone {
  return tones.get(state) ?? "neutral";
}

export function Badge({ tone = "neutral", children }: { tone?: Tone; children: ReactNode }): ReactNode {
  return (
    <span className="badge" data-tone={tone}>
      <Plain>{children}</Plain>
    </span>
  );
}

export function State({ is }: { is: string }): ReactNode {
  return <Badge tone={toneOf(is)}>{sentence(is)}</Badge>;
}

/** Names, paths or hosts, side by side. */
export function Chips({
  items,
  otherwise = "None",
  most = items.length,
}: {
  items: string[];
  otherwise?: string;
  most?: number;
}): ReactNode {
  if (items.length === 0) return <span className="soft">{otherwise}</span>;
  return (
    <span className="chips">
      {items.slice(0, most).map((item, index) => (
        <code key={index}>
          <Plain>{item}</Plain>
        </code>
      ))}
      {items.length > most && <span className="soft">{`and ${items.length - most} more`}</span>}
    </span>
  );
}

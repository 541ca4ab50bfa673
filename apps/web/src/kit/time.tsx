import type { ReactNode } from "react";
import { timeFromNow } from "./format.ts";

export function Time({
  at,
  otherwise = "Never",
}: {
  at: string | null | undefined;
  otherwise?: string;
}): ReactNode {
  if (!at) return <span className="soft">{otherwise}</span>;
  return (
    <time className="nowrap" dateTime={at} title={new Date(at).toLocaleString()}>
      {timeFromNow(at)}
    </time>
  );
}

import type { ReactNode } from "react";
import { Copyable } from "./copyable.tsx";
import { Notice } from "./states.tsx";

export function ShownOnce({ label, secret }: { label: string; secret: string }): ReactNode {
  return (
    <>
      <Notice tone="warn">{`Copy this ${label} now. It is not shown again.`}</Notice>
      <Copyable label={label} text={secret} />
    </>
  );
}

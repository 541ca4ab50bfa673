import type { Occurrence } from "@ambit/schema";
import type { ReactNode } from "react";
import { Copyable } from "../kit/copyable.tsx";
import { Mono, Plain, Soft } from "../kit/plain.tsx";

/** Where and why a finding was raised on one account, and what to do there. */
export function Evidence({
  occurrence: { evidence, path, line, fix },
}: {
  occurrence: Occurrence;
}): ReactNode {
  return (
    <div className="evidence">
      <div>
        <Plain>{evidence}</Plain>
      </div>
      {path && (
        <Soft>
          <Mono>{line ? `${path}:${line}` : path}</Mono>
        </Soft>
      )}
      <details>
        <summary className="soft">Fix</summary>
        <Copyable label="fix" text={fix} />
      </details>
    </div>
  );
}

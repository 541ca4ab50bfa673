import type { RuleCoverage } from "@ambit/schema";
import type { ReactNode } from "react";
import { TextLink } from "../kit/link.tsx";
import { Table } from "../kit/lists/table.tsx";
import { Notice } from "../kit/states.tsx";
import { count, people } from "../kit/text/format.ts";
import { LaunchText } from "../kit/text/launch.tsx";
import { Titled } from "../kit/text/plain.tsx";

const MOST_LAUNCHES = 3;

function Launches({ launches, launchCount }: RuleCoverage["reasons"][number]): ReactNode {
  return (
    <>
      {launches.slice(0, MOST_LAUNCHES).map((launch) => (
        <div key={launch.id}>
          <LaunchText launch={launch} />{" "}
          {launch.pathsVary ? (
            people(launch.people)
          ) : (
            <TextLink to={`/servers/${launch.serverId}`} search={{ tab: "people", launch: launch.id }}>
              {people(launch.people)}
            </TextLink>
          )}
        </div>
      ))}
      {launchCount > MOST_LAUNCHES && (
        <span className="soft">{`and ${count(launchCount - MOST_LAUNCHES, "more launch", "more launches")}`}</span>
      )}
    </>
  );
}

/** Whom an allow covers, and who is left out and why. */
export function Coverage({ coverage: { covered, leftOut, reasons } }: { coverage: RuleCoverage }): ReactNode {
  if (leftOut === 0)
    return <Notice tone="good">{`This covers ${people(covered)}, and leaves nobody out.`}</Notice>;
  return (
    <>
      <Notice tone="warn">
        {`This covers ${covered === 0 ? "nobody yet" : people(covered)}, and leaves out ${people(leftOut)}.`}{" "}
        An allowlist blocks the launches that are left out, and <code>ambit status</code> tells those people
        what to change.
      </Notice>
      <Table
        label="Left out"
        stacks
        rows={reasons}
        columns={[
          { title: "Why", width: "45%", cell: ({ reason, fix }) => <Titled title={reason}>{fix}</Titled> },
          { title: "Left out", cell: (reason) => <Launches {...reason} /> },
        ]}
      />
    </>
  );
}

import { clientLabels, type Exposure } from "@ambit/schema";
import type { ReactNode } from "react";
import { useApi } from "../api/hooks.ts";
import { State } from "../kit/badge.tsx";
import { TextLink } from "../kit/link.tsx";
import { Table } from "../kit/lists/table.tsx";
import { Fold, Section } from "../kit/page.tsx";
import { Loaded, Notice } from "../kit/states.tsx";
import { formatNumber, people } from "../kit/text/format.ts";
import { Plain, Titled } from "../kit/text/plain.tsx";

const SHOWN_AT_FIRST = 3;

function Who({ item: { accounts, people: total } }: { item: Exposure["items"][number] }): ReactNode {
  const list = accounts.map(({ deviceId, hostname, account }) => (
    <div key={deviceId + account}>
      <Plain>{account}</Plain> on <TextLink to={`/devices/${deviceId}`}>{hostname}</TextLink>
    </div>
  ));
  if (accounts.length <= SHOWN_AT_FIRST) return list;
  return <Fold summary={accounts.length < total ? `The first ${accounts.length}` : "Show them"}>{list}</Fold>;
}

function Exposed({ exposure: { people: total, exposed, items } }: { exposure: Exposure }): ReactNode {
  if (total === 0) return <Notice tone="good">Nobody has a denied launch of it switched on.</Notice>;
  if (exposed === 0)
    return (
      <Notice tone="good">{`The deny is in force for the ${people(total)} with a denied launch.`}</Notice>
    );
  return (
    <Section
      title="Still exposed"
      about={`${formatNumber(exposed)} of the ${people(total)} with a denied launch can still load it.`}
    >
      <Table
        label="Still exposed"
        stacks
        rows={items}
        columns={[
          { title: "Client", cell: ({ client }) => clientLabels[client] },
          { title: "Deny", cell: ({ cause }) => <State is={cause} /> },
          { title: "Why", cell: ({ reason, fix }) => <Titled title={reason}>{fix}</Titled> },
          { title: "Who", cell: (item) => <Who item={item} /> },
          { title: "People", kind: "number", cell: (item) => item.people },
        ]}
      />
    </Section>
  );
}

/** Who can still load a denied server, by client, and why. A deny that has left the draft may still be released. */
export function ServerExposure({ id, expectsDeny = true }: { id: string; expectsDeny?: boolean }): ReactNode {
  const isShown = ({ data, error }: { data?: Exposure; error: Error | null }): boolean =>
    Boolean(expectsDeny || data?.people || error);
  const query = useApi(
    "GET /servers/:id/exposure",
    { params: { id } },
    { refetchInterval: ({ state }) => isShown(state) && 15_000 },
  );
  if (!isShown(query)) return null;
  return <Loaded query={query}>{(exposure) => <Exposed exposure={exposure} />}</Loaded>;
}

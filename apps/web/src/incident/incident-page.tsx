import { rangeSyntaxOf } from "@ambit/launch/versions";
import type { Incident, IncidentSubject } from "@ambit/schema";
import { Button, Group, TextInput } from "@mantine/core";
import { Siren } from "lucide-react";
import type { ReactNode } from "react";
import { DenyAdvisory } from "../advisories/deny-advisory.tsx";
import { useApi } from "../api/hooks.ts";
import { Stat } from "../kit/charts.tsx";
import { Opener } from "../kit/forms/dialog.tsx";
import { FormValues } from "../kit/forms/form-values.ts";
import { LinkButton } from "../kit/link.tsx";
import { List } from "../kit/lists/list.tsx";
import { Page, Section } from "../kit/page.tsx";
import { Empty, Loaded, Notice } from "../kit/states.tsx";
import { Tabs } from "../kit/tabs.tsx";
import { people } from "../kit/text/format.ts";
import { Moment } from "../kit/text/time.tsx";
import { useUrlState } from "../kit/url-state.ts";
import { TellPeople } from "../people/tell-people.tsx";
import { DraftNotice } from "../releases/draft-notice.tsx";
import { EmergencyDenyDialog } from "../rules/add-rules-dialog.tsx";
import { ServerExposure } from "../servers/exposure.tsx";
import { useCan } from "../session/session.ts";
import { AffectedList } from "./affected-list.tsx";

function Deny({ subject: { server, versions, advisory: id } }: { subject: IncidentSubject }): ReactNode {
  const listed = useApi("GET /advisories", { query: { q: id, limit: 500 } }, { enabled: id !== undefined });
  const advisory = listed.data?.items.find((item) => item.id === id);
  if (id !== undefined) return advisory && <DenyAdvisory advisory={advisory} />;
  const rules = [{ action: "deny" as const, server, versions, reason: "Denied during a security incident" }];
  return (
    <Opener label="Emergency deny" icon={Siren}>
      {(close) => <EmergencyDenyDialog rules={rules} onClose={close} />}
    </Opener>
  );
}

function VersionChoice(): ReactNode {
  const [{ versions }, update] = useUrlState();
  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        update({ versions: new FormValues(event.currentTarget).optional("versions"), cursor: undefined });
      }}
    >
      <Group align="end">
        <TextInput
          name="versions"
          label="Affected versions"
          placeholder="All versions"
          defaultValue={versions}
          className="code-field"
          size="xs"
        />
        <Button type="submit">Apply</Button>
      </Group>
    </form>
  );
}

/** `present` is how many people have an affected version of it, where that is known. */
function Spread({ id, present = 0 }: { id: string; present?: number }): ReactNode {
  const denied = useApi("GET /servers/:id/exposure", { params: { id } }).data?.people;
  if (denied === undefined) return null;
  if (denied === 0)
    return (
      present > 0 && (
        <Notice tone="warn">
          No released deny covers a copy that is switched on. If you have not denied it yet, do so now.
        </Notice>
      )
    );
  return (
    <>
      {denied < present && (
        <Notice tone="warn">{`No deny reaches ${people(present - denied)}. Their version is not denied, or they have it switched off.`}</Notice>
      )}
      <ServerExposure id={id} />
    </>
  );
}

function Timeline({ subject }: { subject: IncidentSubject }): ReactNode {
  return (
    <List
      route="GET /incident/timeline"
      input={{ query: subject }}
      label="Timeline"
      stacks
      empty={{ title: "Nothing has happened" }}
      columns={[
        { title: "Time", cell: ({ at }) => <Moment at={at} /> },
        { title: "Event", cell: ({ event }) => event },
        { title: "By", cell: ({ by }) => by },
        { title: "Detail", cell: ({ detail }) => detail },
      ]}
    />
  );
}

/** More than this, and an advisory on a bridge would fill the page with the addresses behind it. */
const MOST_SERVERS = 10;

function Details({ incident, subject }: { incident: Incident; subject: IncidentSubject }): ReactNode {
  const { present, unconfirmed, removed, withoutOwner } = incident;
  // A server's own exposure already has the other launches that its deny covers.
  const own = incident.servers.find(({ key }) => key === subject.server);
  const servers = own ? [own] : incident.servers;
  return (
    <>
      <div className="stats">
        <Stat
          label="Still have it"
          value={present}
          tone={present > 0 ? "bad" : undefined}
          note="It is in their config today"
        />
        <Stat label="Removed it" value={removed} note="Must still rotate their secrets" />
        <Stat label="Unconfirmed" value={unconfirmed} note="On retired or revoked devices" />
        <Stat label="Without an address" value={withoutOwner} note="Cannot be mailed: no owner is set" />
      </div>
      {servers.slice(0, MOST_SERVERS).map(({ id, key }) =>
        servers.length === 1 ? (
          <Spread key={id} id={id} present={present} />
        ) : (
          <Section key={id} title={key}>
            <Spread id={id} />
          </Section>
        ),
      )}
      {servers.length > MOST_SERVERS && (
        <Notice>{`These are ${MOST_SERVERS} of the ${servers.length} servers. The Rollout page shows how far the deny has spread in all.`}</Notice>
      )}
      <Tabs
        label="Incident"
        kept={subject}
        tabs={[
          { id: "people", label: "People", content: <AffectedList subject={subject} /> },
          { id: "timeline", label: "Timeline", content: <Timeline subject={subject} /> },
        ]}
      />
    </>
  );
}

export function IncidentPage(): ReactNode {
  const [{ server, versions, advisory }] = useUrlState();
  const subject = advisory ? { advisory } : { server, versions };
  const isChosen = Boolean(advisory ?? server);
  const incident = useApi(
    "GET /incident",
    { query: subject },
    { enabled: isChosen, refetchInterval: 15_000 },
  );
  const canDecide = useCan("approver");
  if (!isChosen)
    return (
      <Page title="Incident">
        <Empty
          icon={Siren}
          title="Choose what the incident is about"
          hint="Open an advisory, or the History tab of a server, and press Incident."
          action={<LinkButton to="/advisories">Advisories</LinkButton>}
        />
      </Page>
    );
  return (
    <Page
      title={`Incident: ${incident.data?.title ?? advisory ?? server}`}
      about="See who has or had it, whether a deny has reached them, and which secrets they must rotate. Only an emergency deny goes out at once. Any other deny waits in the draft."
      parent={
        advisory
          ? { to: `/advisories/${encodeURIComponent(advisory)}`, label: "Advisory" }
          : { to: "/servers", label: "Servers" }
      }
      actions={
        canDecide &&
        incident.data && (
          <>
            <TellPeople about={{ kind: "incident", ...subject }} />
            <Deny subject={subject} />
          </>
        )
      }
    >
      {server && rangeSyntaxOf(server) && <VersionChoice />}
      <DraftNotice />
      <Loaded query={incident}>{(data) => <Details incident={data} subject={subject} />}</Loaded>
    </Page>
  );
}

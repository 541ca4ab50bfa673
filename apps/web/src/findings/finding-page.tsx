import { hardeningSettings } from "@ambit/policy/hardening";
import { clientLabels, type FleetFinding } from "@ambit/schema";
import { Button, TextInput } from "@mantine/core";
import type { ReactNode } from "react";
import { request } from "../api/client.ts";
import { useApi, useChange } from "../api/hooks.ts";
import { AccountList } from "../devices/account-list.tsx";
import { State } from "../kit/badge.tsx";
import { DaysField } from "../kit/days-field.tsx";
import { Action } from "../kit/dialog.tsx";
import { people, timeFromNow } from "../kit/format.ts";
import { LinkButton, TextLink } from "../kit/link.tsx";
import { Facts, Page, Section } from "../kit/page.tsx";
import { Mono, Plain } from "../kit/plain.tsx";
import { Loaded, Notice } from "../kit/states.tsx";
import { Time } from "../kit/time.tsx";
import { usePathId } from "../kit/url-state.ts";
import { useCan } from "../session/session.ts";

function Acceptance({ finding }: { finding: FleetFinding }): ReactNode {
  const params = { id: finding.id };
  const reopen = useChange(
    () => request("DELETE /findings/:id/acceptance", { params }),
    "The finding is open again.",
  );
  if (finding.status === "closed") return null;
  if (finding.status === "accepted")
    return (
      <Button loading={reopen.isPending} onClick={() => reopen.mutate()}>
        Open again
      </Button>
    );
  return (
    <Action
      trigger={{ label: "Accept risk" }}
      title="Accept this finding"
      submit="Accept finding"
      done="Finding accepted."
      onSubmit={(form) =>
        request("PUT /findings/:id/acceptance", {
          params,
          body: { reason: form.text("reason"), expiresAt: form.daysFromNow("days") },
        })
      }
    >
      <p>
        It stops counting as open for {people(finding.people)}, and for anyone who gets it later, until the
        acceptance expires.
      </p>
      <TextInput name="reason" label="Reason" required data-autofocus />
      <DaysField name="days" label="Expires after" defaultValue={90} max={365} required />
    </Action>
  );
}

function Remedy({ finding: { code, subject } }: { finding: FleetFinding }): ReactNode {
  if (code === "known-vulnerability" && subject)
    return <LinkButton to={`/advisories/${encodeURIComponent(subject)}`}>Open the advisory</LinkButton>;
  if (code === "tool-changed" || code === "suspicious-tool")
    return (
      <LinkButton to="/guard" search={{ tab: "tools" }}>
        Review tools
      </LinkButton>
    );
  return (
    hardeningSettings.some((setting) => setting.closes.includes(code)) && (
      <LinkButton to="/groups">Harden a group</LinkButton>
    )
  );
}

export function FindingPage(): ReactNode {
  const canAccept = useCan("approver");
  const id = usePathId();
  return (
    <Loaded query={useApi("GET /findings/:id", { params: { id } })}>
      {(finding) => (
        <Page
          title={finding.title}
          about={finding.why}
          parent={{ to: "/findings", label: "Findings" }}
          badges={
            <>
              <State is={finding.severity} />
              {finding.status !== "open" && <State is={finding.status} />}
            </>
          }
          actions={canAccept && <Acceptance finding={finding} />}
        >
          {finding.status === "accepted" && finding.acceptance && (
            <Notice>{`Accepted by ${finding.acceptance.by}, expiring ${timeFromNow(finding.acceptance.expiresAt)}: ${finding.acceptance.reason}`}</Notice>
          )}
          <div className="columns">
            <Section boxed title="Cause">
              <Facts
                rows={{
                  Subject: finding.subject && <Mono>{finding.subject}</Mono>,
                  Server: finding.serverId && (
                    <TextLink to={`/servers/${finding.serverId}`}>{finding.server}</TextLink>
                  ),
                  Client: finding.client && clientLabels[finding.client],
                  Evidence: finding.evidence,
                  Code: <Mono>{finding.code}</Mono>,
                  Seen: (
                    <>
                      First <Time at={finding.firstSeenAt} />, last <Time at={finding.lastSeenAt} />
                    </>
                  ),
                }}
              />
            </Section>
            <Section boxed title="Fix" actions={<Remedy finding={finding} />}>
              <p>
                <Plain>{finding.fix}</Plain>
              </p>
            </Section>
          </div>
          <Section title={people(finding.people)}>
            <AccountList fixed={{ finding: id }} />
          </Section>
        </Page>
      )}
    </Loaded>
  );
}

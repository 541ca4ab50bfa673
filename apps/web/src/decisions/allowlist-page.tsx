import { DEFAULT_GROUP, type Group, type RuleProposal } from "@ambit/schema";
import { Checkbox } from "@mantine/core";
import { useNavigate } from "@tanstack/react-router";
import type { ReactNode } from "react";
import { useApi } from "../api/hooks.ts";
import { GroupSelect } from "../groups/group-choices.tsx";
import { Stat } from "../kit/charts.tsx";
import { Form } from "../kit/forms/form.tsx";
import type { FormValues } from "../kit/forms/form-values.ts";
import { TextLink } from "../kit/link.tsx";
import { useSelection } from "../kit/lists/selection.tsx";
import { Table } from "../kit/lists/table.tsx";
import { Page, Section } from "../kit/page.tsx";
import { Loaded, Notice } from "../kit/states.tsx";
import { count, formatNumber, theGroups } from "../kit/text/format.ts";
import { useUrlState } from "../kit/url-state.ts";
import { saveRules } from "../rules/draft-changes.ts";
import { UNPINNED } from "../rules/server-fields.tsx";
import { useCan } from "../session/session.ts";
import { proposalColumns as columns } from "./proposal-columns.tsx";
import { drafted, isHeldBack, MOST_PROPOSALS, useProposals } from "./proposals.ts";

interface Props {
  group: Group;
  isOnlyGroup: boolean;
  proposals: RuleProposal[];
  isOutdated: boolean;
}

function Figures({ chosen, heldBack }: { chosen: RuleProposal[]; heldBack: number }): ReactNode {
  const leaving = chosen.filter(({ coverage }) => coverage?.leftOut).length;
  return (
    <div className="stats">
      <Stat label="Servers to approve" value={chosen.length} note="One rule for each" />
      <Stat
        label="Rules that leave someone out"
        value={leaving}
        tone={leaving > 0 ? "warn" : undefined}
        note="Those people must change their launch"
      />
      <Stat
        label="Servers held back"
        value={heldBack}
        tone={heldBack > 0 ? "bad" : undefined}
        note="Blocked until you approve them"
      />
    </div>
  );
}

function GroupChoices({ group, isOnlyGroup }: Pick<Props, "group" | "isOnlyGroup">): ReactNode {
  const isAdmin = useCan("admin");
  return (
    <>
      {!isOnlyGroup && (
        <Checkbox
          name="everywhere"
          label="Approve these servers for every group"
          description={`Otherwise the rules are for ${theGroups([group.name])} alone.`}
        />
      )}
      {group.mode === "monitor" && (
        <Checkbox
          name="enforce"
          label={`Switch ${theGroups([group.name])} to allowlist mode`}
          description={
            isAdmin
              ? "Once you publish, every server that is not approved stops loading."
              : "Only an admin can change a group's mode."
          }
          defaultChecked={isAdmin}
          disabled={!isAdmin}
        />
      )}
      {group.delivery === "mdm" && isAdmin && (
        <Checkbox
          name="byReporter"
          label="Let the reporter install the policy (recommended)"
          description="Each device then works out its own list from your rules. With MDM delivery, you must publish again whenever someone starts a server in a new way, and some clients block launches that have a personal path."
        />
      )}
    </>
  );
}

function Proposals({ group, isOnlyGroup, proposals, isOutdated }: Props): ReactNode {
  const navigate = useNavigate();
  const heldBack = proposals.filter(isHeldBack);
  const rows = proposals.filter((each) => !isHeldBack(each)).map((each) => ({ id: each.server.id, ...each }));
  const selection = useSelection(
    rows,
    ({ server }) => server.name,
    rows.map(({ id }) => id),
  );
  const scripts = rows.filter(({ server }) => server.kind === "script").length;

  async function start(form: FormValues): Promise<void> {
    const scope = isOnlyGroup || form.has("everywhere") ? { groups: undefined } : {};
    const before = { mode: group.mode, delivery: group.delivery };
    const after = {
      mode: form.has("enforce") ? "allowlist" : before.mode,
      delivery: form.has("byReporter") ? "reporter" : before.delivery,
    } as const;
    await saveRules(
      selection.rows.map((proposal) => drafted(proposal, scope)),
      form.has("enforce") || form.has("byReporter") ? { name: group.name, before, after } : undefined,
    );
  }

  return (
    <>
      <Figures chosen={selection.rows} heldBack={heldBack.length} />
      <div className="card">
        <Form
          submit={
            selection.rows.length > 0 ? `Add ${count(selection.rows.length, "rule")} and preview` : "Preview"
          }
          disabled={isOutdated}
          onSubmit={start}
          onDone={() => navigate({ to: "/publish", search: { groups: group.name } })}
        >
          <GroupChoices group={group} isOnlyGroup={isOnlyGroup} />
          <p className="soft">This changes only the draft. No device gets it until you publish.</p>
        </Form>
      </div>
      {heldBack.length > 0 && (
        <Section
          title="Held back"
          about="Ambit does not approve these in bulk. They stay in the review queue, so that you can decide on each one by itself."
        >
          <Table
            label="Held back"
            stacks
            rows={heldBack}
            columns={[columns.server, columns.heldBack, columns.people]}
          />
        </Section>
      )}
      <Section title="Proposed rules" about="Untick a server to leave it in the review queue.">
        {scripts > 1 && (
          <Notice>
            {`${formatNumber(scripts)} of these are own scripts. To cover a whole folder with one rule,`}{" "}
            <TextLink to="/servers" search={{ kind: "script" }}>
              approve one of its scripts
            </TextLink>{" "}
            first.
          </Notice>
        )}
        <Table
          label="Proposed rules"
          stacks
          rows={rows}
          empty="Nothing is left to approve"
          columns={[
            selection.column,
            columns.server,
            columns.risk,
            columns.covers,
            columns.leftOut,
            columns.people,
          ]}
        />
      </Section>
    </>
  );
}

function OfGroup({
  unpinned,
  ...props
}: Pick<Props, "group" | "isOnlyGroup"> & { unpinned: boolean }): ReactNode {
  const query = useProposals({ group: props.group.name, unpinned });
  return (
    <Loaded query={query}>
      {({ items, hasMore }) => (
        <>
          {hasMore && (
            <Notice tone="warn">{`These are the ${formatNumber(MOST_PROPOSALS)} most used. Come back for the rest before you publish.`}</Notice>
          )}
          <Proposals {...props} proposals={items} isOutdated={query.isPlaceholderData} />
        </>
      )}
    </Loaded>
  );
}

export function AllowlistPage(): ReactNode {
  const [{ group: name = DEFAULT_GROUP, unpinned }, update] = useUrlState();
  return (
    <Page
      title="Start an allowlist from what is in use"
      about="Ambit looks at each server that the group uses and that you have not decided yet, and proposes the narrowest rule that covers it."
      parent={{ to: "/servers", label: "Servers" }}
    >
      <Loaded query={useApi("GET /groups", {})}>
        {({ items }) => {
          const group = items.find((each) => each.name === name);
          return (
            <>
              {items.length > 1 && (
                <div className="short-field">
                  {" "}
                  <GroupSelect initial={name} onChange={(chosen) => update({ group: chosen })} />
                </div>
              )}
              <Checkbox
                {...UNPINNED}
                checked={unpinned !== undefined}
                onChange={(event) => update({ unpinned: event.currentTarget.checked ? "yes" : undefined })}
              />
              {group ? (
                <OfGroup
                  key={name}
                  group={group}
                  isOnlyGroup={items.length === 1}
                  unpinned={unpinned !== undefined}
                />
              ) : (
                <Notice tone="bad">{`There is no group named ${name}.`}</Notice>
              )}
            </>
          );
        }}
      </Loaded>
    </Page>
  );
}

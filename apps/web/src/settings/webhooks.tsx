import type { Webhook, WebhookEvent } from "@ambit/schema";
import { NativeSelect, TextInput } from "@mantine/core";
import { Plus, Webhook as WebhookIcon } from "lucide-react";
import type { ReactNode } from "react";
import { request } from "../api/client.ts";
import { useChange } from "../api/hooks.ts";
import { Checkboxes } from "../kit/checkboxes.tsx";
import { Action, rowTrigger, TriggerButton } from "../kit/dialog.tsx";
import { count } from "../kit/format.ts";
import { List } from "../kit/list.tsx";
import { Titled } from "../kit/plain.tsx";
import { ShownOnce } from "../kit/shown-once.tsx";
import { Time } from "../kit/time.tsx";

const eventLabels: Record<WebhookEvent, string> = {
  "server.new": "New server",
  "finding.critical": "Critical finding",
  drift: "Drift",
  request: "Request",
  release: "Release",
};

const formats = [
  { value: "json", label: "Signed JSON" },
  { value: "slack", label: "Slack" },
];

function NewWebhook(): ReactNode {
  return (
    <Action
      trigger={{ label: "Add webhook", icon: Plus, look: "primary" }}
      title="Add a webhook"
      submit="Add webhook"
      result={({ secret }: { secret: string }) => <ShownOnce label="signing secret" secret={secret} />}
      onSubmit={(form) =>
        request("POST /webhooks", {
          body: {
            name: form.text("name"),
            url: form.text("url"),
            format: form.text<Webhook["format"]>("format"),
            events: form.all<WebhookEvent>("events"),
          },
        })
      }
    >
      <TextInput name="name" label="Name" required data-autofocus />
      <TextInput
        name="url"
        type="url"
        label="URL"
        description="Only its host is shown afterwards."
        autoComplete="off"
        required
      />
      <NativeSelect name="format" label="Format" data={formats} />
      <Checkboxes
        name="events"
        label="Events"
        defaultValue={Object.keys(eventLabels)}
        options={Object.entries(eventLabels).map(([value, label]) => ({ value, label }))}
      />
    </Action>
  );
}

function WebhookActions({ webhook: { id, name, waiting } }: { webhook: Webhook }): ReactNode {
  const test = useChange(async () => {
    const { delivered, error } = await request("POST /webhooks/:id/test", { params: { id } });
    if (!delivered) throw new Error(`The test was not delivered: ${error}`);
  }, "Test delivered.");
  return (
    <>
      <TriggerButton
        {...rowTrigger("Send test", name)}
        disabled={test.isPending}
        onClick={() => test.mutate()}
      />
      <Action
        trigger={rowTrigger("Remove", name)}
        title={`Remove ${name}?`}
        submit="Remove webhook"
        danger
        onSubmit={() => request("DELETE /webhooks/:id", { params: { id } })}
      >
        <p>Nothing more is sent to it{waiting > 0 && `, including ${count(waiting, "waiting message")}`}.</p>
      </Action>
    </>
  );
}

export function Webhooks(): ReactNode {
  return (
    <List
      route="GET /webhooks"
      label="Webhooks"
      stacks
      empty={{
        icon: WebhookIcon,
        title: "No webhooks",
        hint: "Hear of new servers, critical findings, drift, requests and releases in Slack or your own tools.",
      }}
      actions={<NewWebhook />}
      columns={[
        { title: "Webhook", cell: (webhook) => <Titled title={webhook.name}>{webhook.host}</Titled> },
        {
          title: "Events",
          cell: (webhook) => webhook.events.map((event) => eventLabels[event]).join(", "),
          minor: true,
        },
        {
          title: "Last delivered",
          cell: (webhook) => (
            <Titled title={<Time at={webhook.lastDeliveredAt} />}>{webhook.lastError}</Titled>
          ),
        },
        { title: "Waiting", kind: "number", cell: (webhook) => webhook.waiting, minor: true },
        { title: "Failed", kind: "number", cell: (webhook) => webhook.failed, minor: true },
        { title: "Actions", kind: "actions", cell: (webhook) => <WebhookActions webhook={webhook} /> },
      ]}
    />
  );
}

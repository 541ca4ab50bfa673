import type { Capability } from "@ambit/schema";
import { Checkbox, Textarea } from "@mantine/core";
import type { ReactNode } from "react";
import { request } from "../api/client.ts";
import { Action, type Trigger } from "../kit/dialog.tsx";

const lists = [
  ["read", "Reads", "${HOME}/projects"],
  ["write", "Writes", "/tmp/reports"],
  ["hosts", "Hosts", "api.example.com"],
  ["secrets", "Secrets", "EXAMPLE_TOKEN"],
] as const;

export function EditNeeds({
  capability: { id, name, needs },
  trigger = { label: "Edit needs" },
}: {
  capability: Capability;
  trigger?: Trigger;
}): ReactNode {
  return (
    <Action
      trigger={trigger}
      title={`What ${name} needs`}
      submit="Save needs"
      done="Needs saved."
      onSubmit={(form) =>
        request("PUT /capabilities/:id/needs", {
          params: { id },
          body: {
            ...Object.fromEntries(lists.map(([key]) => [key, form.lines(key)])),
            shell: form.has("shell"),
          },
        })
      }
    >
      <p className="soft">One a line. A guarded server is confined to these from the next release.</p>
      {lists.map(([key, label, placeholder]) => (
        <Textarea
          key={key}
          className="code-field"
          name={key}
          label={label}
          placeholder={placeholder}
          defaultValue={needs[key].join("\n")}
        />
      ))}
      <Checkbox name="shell" label="Runs shell commands" defaultChecked={needs.shell} />
    </Action>
  );
}

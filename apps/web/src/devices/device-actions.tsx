import type { DeviceDetail } from "@ambit/schema";
import { useNavigate } from "@tanstack/react-router";
import type { ReactNode } from "react";
import { request } from "../api/client.ts";
import { GroupSelect } from "../groups/group-choices.tsx";
import { Action } from "../kit/dialog.tsx";
import { count, people } from "../kit/format.ts";

export function MoveDevices({
  ids,
  from,
  onMoved,
}: {
  ids: string[];
  from?: string;
  onMoved?: () => void;
}): ReactNode {
  return (
    <Action
      trigger={{ label: "Move to group" }}
      title={`Move ${count(ids.length, "device")}`}
      submit="Move"
      done="Moved."
      onDone={onMoved}
      onSubmit={(form) => request("POST /devices/move", { body: { ids, group: form.text("group") } })}
    >
      <GroupSelect initial={from} />
      <p>
        That group's current release applies from the next sync, with no preview. Whatever it blocks stops
        loading.
      </p>
    </Action>
  );
}

export function DeviceActions({
  device: { id, hostname, group, status, accounts },
}: {
  device: DeviceDetail;
}): ReactNode {
  const navigate = useNavigate();
  const params = { id };
  return (
    <>
      {status !== "revoked" && (
        <>
          <MoveDevices ids={[id]} from={group} />
          <Action
            trigger={{ label: "Revoke" }}
            title={`Revoke ${hostname}?`}
            submit="Revoke device"
            done="Device revoked."
            danger
            onSubmit={() => request("POST /devices/:id/revoke", { params })}
          >
            <p>
              Its credential is refused at once, and it leaves every count ({people(accounts.length)}). It
              keeps the policy that it has, and must enrol again to get another.
            </p>
          </Action>
        </>
      )}
      <Action
        trigger={{ label: "Delete" }}
        title={`Delete ${hostname}?`}
        submit="Delete device"
        done="Device deleted."
        danger
        onSubmit={() => request("DELETE /devices/:id", { params })}
        onDone={() => navigate({ to: "/devices" })}
      >
        <p>
          The device and all that it reported about {people(accounts.length)} are deleted for good. The
          machine keeps the policy that it has.
        </p>
      </Action>
    </>
  );
}

import { Button, Group } from "@mantine/core";
import { notifications } from "@mantine/notifications";
import { notify, notifyFailure, queryClient } from "../../api/hooks.ts";
import { Plain } from "../text/plain.tsx";

let latest: { id: string; undo: () => Promise<unknown> } | undefined;

/** After a decision that cannot be undone, so that nobody takes back the one before it by mistake. */
export function withdrawUndo(): void {
  if (latest) notifications.hide(latest.id);
  latest = undefined;
}

export function undoLatest(): void {
  if (!latest) return;
  const { undo } = latest;
  withdrawUndo();
  void undo()
    .then(() => notify("Undone."), notifyFailure)
    .then(() => queryClient.invalidateQueries());
}

/** Announces a change and offers to take it back, for as long as the announcement shows. */
export function offerUndo(message: string, undo: () => Promise<unknown>): void {
  withdrawUndo();
  const id: string = notifications.show({
    role: "status",
    autoClose: 15_000,
    onClose: () => {
      if (latest?.id === id) latest = undefined;
    },
    message: (
      <Group justify="space-between" wrap="nowrap">
        <Plain>{message}</Plain>
        <Button size="compact-xs" flex="none" onClick={undoLatest}>
          Undo
        </Button>
      </Group>
    ),
  });
  latest = { id, undo };
}

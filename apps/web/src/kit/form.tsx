import { Button, Group, Stack } from "@mantine/core";
import { useMutation } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { flushSync } from "react-dom";
import { notify } from "../api/hooks.ts";
import { FormValues } from "./form-values.ts";
import { Failure } from "./states.tsx";

export interface FormProps<Result> {
  /** The button's text: the verb, never "OK". */
  submit: string;
  onSubmit: (values: FormValues) => Promise<Result>;
  /** Announced after success. */
  done?: string;
  /** Awaited before anything is fetched again, so that it can leave the page of what was just deleted. */
  onDone?: (result: Result) => unknown;
  onCancel?: () => void;
  danger?: boolean;
  disabled?: boolean;
  /** One large button, as on the sign-in page. */
  wide?: boolean;
  children?: ReactNode;
}

/** Keeps what was typed when the service refuses it, and shows the reason. */
export function Form<Result>({
  submit,
  onSubmit,
  done,
  onDone,
  onCancel,
  danger,
  disabled,
  wide,
  children,
}: FormProps<Result>): ReactNode {
  const change = useMutation({
    mutationFn: onSubmit,
    onSuccess: (result) => {
      if (done) notify(done);
      // A dialog must be gone before the refetch, or it would ask for what was just used up.
      return flushSync(() => onDone?.(result));
    },
  });
  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        // React passes events up through portals, so a dialog's form would also submit the one behind it.
        event.stopPropagation();
        change.mutate(new FormValues(event.currentTarget));
      }}
    >
      <Stack>
        {children}
        <Stack className="form-end">
          <Failure error={change.error} />
          <Group justify={onCancel ? "flex-end" : "flex-start"} mt={4}>
            {onCancel && <Button onClick={onCancel}>Cancel</Button>}
            <Button
              type="submit"
              variant="filled"
              color={danger ? "red" : undefined}
              size={wide ? "sm" : "xs"}
              fullWidth={wide}
              disabled={disabled}
              loading={change.isPending}
            >
              {submit}
            </Button>
          </Group>
        </Stack>
      </Stack>
    </form>
  );
}

import { Stack, TextInput } from "@mantine/core";
import { useDocumentTitle } from "@mantine/hooks";
import type { ReactNode } from "react";

/** The frame of the pages that come before a session. */
export function Entrance({
  title,
  about,
  children,
}: {
  title: string;
  about?: string;
  children?: ReactNode;
}): ReactNode {
  useDocumentTitle(`${title} · Ambit`);
  return (
    <main className="entrance">
      <Stack gap="md">
        <img src="/logo.svg" alt="Ambit" width={36} height={36} />
        <div>
          <h1>{title}</h1>
          <p className="soft">{about}</p>
        </div>
        {children}
      </Stack>
    </main>
  );
}

export function EmailField(): ReactNode {
  return <TextInput name="email" type="email" label="Email" autoComplete="username" required />;
}

export function NewPasswordField({ label = "Password" }: { label?: string }): ReactNode {
  return (
    <TextInput
      name="password"
      type="password"
      label={label}
      description="At least 12 characters."
      autoComplete="new-password"
      minLength={12}
      required
    />
  );
}

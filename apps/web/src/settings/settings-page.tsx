import type { ReactNode } from "react";
import { EnrollmentTokens } from "../enrollment/enrollment-tokens.tsx";
import { Page } from "../kit/page.tsx";
import { Tabs } from "../kit/tabs.tsx";
import { ApiTokens } from "./api-tokens.tsx";
import { GeneralSettings } from "./general-settings.tsx";
import { SigningKeys } from "./signing-keys.tsx";
import { Users } from "./users.tsx";
import { Webhooks } from "./webhooks.tsx";

export function SettingsPage(): ReactNode {
  return (
    <Page title="Settings">
      <Tabs
        label="Settings"
        tabs={[
          { id: "general", label: "General", content: <GeneralSettings /> },
          { id: "users", label: "Users", content: <Users /> },
          { id: "enrollment-tokens", label: "Enrolment tokens", content: <EnrollmentTokens /> },
          { id: "api-tokens", label: "API tokens", content: <ApiTokens /> },
          { id: "webhooks", label: "Webhooks", content: <Webhooks /> },
          { id: "signing-keys", label: "Signing keys", content: <SigningKeys /> },
        ]}
      />
    </Page>
  );
}

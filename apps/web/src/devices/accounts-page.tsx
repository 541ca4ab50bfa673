import type { ReactNode } from "react";
import { Page } from "../kit/page.tsx";
import { AccountList } from "./account-list.tsx";

export function AccountsPage(): ReactNode {
  return (
    <Page
      title="People"
      about="One row for each account on a device, so someone with two machines shows twice."
      parent={{ to: "/devices", label: "Devices" }}
    >
      <AccountList />
    </Page>
  );
}

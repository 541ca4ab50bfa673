import type { Role } from "@ambit/schema";
import { Button } from "@mantine/core";
import { CircleAlert, Compass, Lock } from "lucide-react";
import type { ReactNode } from "react";
import { LinkButton } from "../kit/link.tsx";
import { Page } from "../kit/page.tsx";
import { Empty } from "../kit/states.tsx";

export function NotFound(): ReactNode {
  return (
    <Page title="Page not found">
      <Empty
        icon={Compass}
        title="There is no page at this address"
        action={<LinkButton to="/">Go to the start</LinkButton>}
      />
    </Page>
  );
}

export function Forbidden({ needed }: { needed: Role }): ReactNode {
  return (
    <Page title="No access">
      <Empty icon={Lock} title={`This page needs the ${needed} role`} hint="An admin can change your role." />
    </Page>
  );
}

export function Crashed({ error }: { error: unknown }): ReactNode {
  return (
    <Page title="This page failed">
      <Empty
        icon={CircleAlert}
        title="Reload to try again"
        hint={String(error)}
        action={<Button onClick={() => location.reload()}>Reload</Button>}
      />
    </Page>
  );
}

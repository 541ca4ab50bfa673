import { Button, type ButtonProps } from "@mantine/core";
import { Link } from "@tanstack/react-router";
import { Download } from "lucide-react";
import type { ReactNode } from "react";
import { Plain } from "./plain.tsx";
import type { Search } from "./url-state.ts";

export interface Target {
  to: string;
  search?: Search;
  hash?: string;
}

export function TextLink({
  strong,
  children,
  ...target
}: Target & { strong?: boolean; children: ReactNode }): ReactNode {
  return (
    <Link {...target} className={strong ? "strong" : undefined}>
      <Plain>{children}</Plain>
    </Link>
  );
}

export function LinkButton({ to, search, ...button }: Target & ButtonProps): ReactNode {
  return <Button {...button} renderRoot={(props) => <Link {...props} to={to} search={search} />} />;
}

export function DownloadButton({
  href,
  label,
  children,
}: {
  href: string;
  label?: string;
  children?: ReactNode;
}): ReactNode {
  return (
    <Button
      component="a"
      href={href}
      download
      aria-label={label}
      px={children ? undefined : 8}
      leftSection={children && <Download />}
    >
      {children ?? <Download />}
    </Button>
  );
}

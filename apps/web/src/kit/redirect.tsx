import { useNavigate } from "@tanstack/react-router";
import { type ReactNode, useEffect } from "react";

/** Navigates once. The router's `Navigate` does so on every render, and so loops under a page that reads the URL. */
export function Redirect({ to }: { to: string }): ReactNode {
  const navigate = useNavigate();
  useEffect(() => void navigate({ to, replace: true }), [navigate, to]);
  return null;
}

import { hasRole } from "@ambit/schema";
import { sections } from "../pages.ts";
import { useSession } from "../session/session.ts";

export function usePermittedSections(): typeof sections {
  const role = useSession().user?.role ?? "member";
  return sections
    .map((section) => ({ ...section, pages: section.pages.filter((page) => hasRole(role, page.role)) }))
    .filter((section) => section.pages.length > 0);
}

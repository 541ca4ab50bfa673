import type { ReactNode } from "react";
import { Page } from "../kit/page.tsx";
import { EnrollSteps } from "./enroll-steps.tsx";
import { ReporterDownloads } from "./reporter-downloads.tsx";

export function EnrollPage(): ReactNode {
  return (
    <Page title="Enrol a machine" parent={{ to: "/devices", label: "Devices" }}>
      <EnrollSteps />
      <ReporterDownloads />
    </Page>
  );
}

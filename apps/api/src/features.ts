import { advisoryFeature } from "./advisories/routes.ts";
import { auditFeature } from "./audit/routes.ts";
import { authFeature } from "./auth/routes.ts";
import { catalogueFeature } from "./catalogue/routes.ts";
import { deliveryFeature } from "./delivery/routes.ts";
import { deviceProtocolFeature } from "./devices/protocol.ts";
import { deviceFeature } from "./devices/routes.ts";
import { enrollmentFeature } from "./enrollment/routes.ts";
import { findingFeature } from "./findings/routes.ts";
import { groupsFeature } from "./groups/routes.ts";
import { guardFeature } from "./guard/routes.ts";
import { inventoryFeature } from "./inventory/routes.ts";
import { housekeepingFeature } from "./operations/housekeeping.ts";
import { overviewFeature } from "./overview/routes.ts";
import type { Feature } from "./platform/api.ts";
import { policyFileFeature } from "./policy-file/routes.ts";
import { reachFeature } from "./reach/routes.ts";
import { releasesFeature } from "./releases/routes.ts";
import { requestsFeature } from "./requests/routes.ts";
import { rolloutFeature } from "./rollout/routes.ts";
import { rulesFeature } from "./rules/routes.ts";
import { searchFeature } from "./search/routes.ts";
import { settingsFeature } from "./settings/routes.ts";
import { signingFeature } from "./signing/routes.ts";
import { usageFeature } from "./usage/routes.ts";
import { userFeature } from "./users/routes.ts";
import { webhookFeature } from "./webhooks/routes.ts";

export const features: Feature[] = [
  authFeature,
  userFeature,
  auditFeature,
  webhookFeature,
  housekeepingFeature,
  deliveryFeature,
  settingsFeature,
  groupsFeature,
  rulesFeature,
  releasesFeature,
  signingFeature,
  rolloutFeature,
  requestsFeature,
  catalogueFeature,
  guardFeature,
  policyFileFeature,
  enrollmentFeature,
  deviceProtocolFeature,
  deviceFeature,
  inventoryFeature,
  findingFeature,
  reachFeature,
  advisoryFeature,
  overviewFeature,
  searchFeature,
  usageFeature,
];

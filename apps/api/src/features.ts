import { authFeature } from "./access/auth/routes.ts";
import { mailFeature } from "./access/mail/routes.ts";
import { settingsFeature } from "./access/settings/routes.ts";
import { userFeature } from "./access/users/routes.ts";
import { webhookFeature } from "./access/webhooks/routes.ts";
import { activityFeature } from "./fleet/activity/routes.ts";
import { enrollmentFeature } from "./fleet/enrollment/routes.ts";
import { deviceProtocolFeature } from "./fleet/reports/routes.ts";
import { eraseRequestsOf } from "./fleet/requests/follow.ts";
import { auditFeature } from "./overview/audit/routes.ts";
import { incidentFeature } from "./overview/incident/routes.ts";
import { housekeepingFeature } from "./overview/operations/housekeeping.ts";
import { peopleFeature } from "./overview/people/routes.ts";
import { searchFeature } from "./overview/search/routes.ts";
import { overviewFeature } from "./overview/summary/routes.ts";
import { tellingFeature } from "./overview/telling/routes.ts";
import type { Feature } from "./platform/service/api.ts";
import { callPoliciesFeature } from "./policy/guard/routes.ts";
import { signingFeature } from "./policy/signing/routes.ts";
import { catalogueFeature } from "./releases/catalogue/routes.ts";
import { deliveryFeature } from "./releases/delivery/routes.ts";
import { exposureFeature } from "./releases/exposure/routes.ts";
import { groupsFeature } from "./releases/groups/routes.ts";
import { movesFeature } from "./releases/moves/moves.ts";
import { policyFileFeature } from "./releases/policy-file/routes.ts";
import { releaseApproval } from "./releases/publish/approval.ts";
import { releasesFeature } from "./releases/publish/routes.ts";
import { rolloutFeature } from "./releases/rollout/routes.ts";
import { rulesFeature } from "./releases/rules/routes.ts";
import { deviceReleaseFeature } from "./releases/serve/device-release.ts";
import { guardUploadsFeature } from "./releases/serve/guard-uploads.ts";
import { advisoryFeature } from "./review/advisories/routes.ts";
import { countsFeature } from "./review/counts/catch-up.ts";
import { deviceFeature } from "./review/devices/routes.ts";
import { findingFeature } from "./review/findings/routes.ts";
import { proposalsFeature } from "./review/proposals/routes.ts";
import { reachFeature } from "./review/reach/routes.ts";
import { requestsFeature } from "./review/requests/routes.ts";
import { sandboxFeature } from "./review/sandbox/routes.ts";
import { serversFeature } from "./review/servers/routes.ts";
import { toolsFeature } from "./review/tools/routes.ts";
import { upgradeFeature } from "./review/upgrade/feature.ts";

export const features: Feature[] = [
  authFeature,
  (api, context) => userFeature(api, context, eraseRequestsOf),
  auditFeature,
  webhookFeature,
  mailFeature,
  housekeepingFeature,
  deliveryFeature,
  settingsFeature,
  groupsFeature,
  rulesFeature,
  releasesFeature,
  movesFeature,
  deviceReleaseFeature,
  signingFeature,
  rolloutFeature,
  (api, context) => requestsFeature(api, context, releaseApproval),
  exposureFeature,
  catalogueFeature,
  callPoliciesFeature,
  toolsFeature,
  sandboxFeature,
  activityFeature,
  guardUploadsFeature,
  policyFileFeature,
  enrollmentFeature,
  deviceProtocolFeature,
  deviceFeature,
  serversFeature,
  proposalsFeature,
  findingFeature,
  reachFeature,
  advisoryFeature,
  upgradeFeature,
  countsFeature,
  overviewFeature,
  searchFeature,
  peopleFeature,
  incidentFeature,
  tellingFeature,
];

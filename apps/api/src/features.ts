import { auditFeature } from "./audit/routes.ts";
import { authFeature } from "./auth/routes.ts";
import { deliveryFeature } from "./delivery/routes.ts";
import { housekeepingFeature } from "./operations/housekeeping.ts";
import type { Feature } from "./platform/api.ts";
import { settingsFeature } from "./settings/routes.ts";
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
];

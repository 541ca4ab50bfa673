import type { GroupPolicy, GroupSettings } from "@ambit/schema";

export const DEFAULT_SETTINGS: GroupSettings = {
  mode: "monitor",
  delivery: "mdm",
  hardening: {},
  reporterPaths: {},
};

/** What a group has before its first release. */
export const EMPTY_POLICY: GroupPolicy & { callPolicies: [] } = {
  ...DEFAULT_SETTINGS,
  rules: [],
  callPolicies: [],
  needs: {},
  pins: {},
};

import { formatLaunch } from "@ambit/launch/identity";
import { policyClients } from "@ambit/policy/clients";
import { createApprovedLaunches, EMPTY_POLICY } from "@ambit/policy/release";
import {
  createOverrulingFinder,
  definitionOf,
  isGuarded,
  isHomeVariable,
  textsOf,
  variablesIn,
} from "@ambit/policy/rules";
import { type CatalogueEntry, DEFAULT_GROUP, type Platform, type Rule } from "@ambit/schema";
import { and, eq, sql } from "drizzle-orm";
import { z } from "zod";
import { isEnrolled } from "../../fleet/devices/status.ts";
import { devices } from "../../fleet/devices/tables.ts";
import type { Database } from "../../platform/database/database.ts";
import { readCursor, toPage } from "../../platform/paging.ts";
import type { Api } from "../../platform/service/api.ts";
import type { Context } from "../../platform/service/context.ts";
import { currentPolicy, readCurrentReleases } from "../stored/current.ts";
import { isPersonalKey, isPersonalRule } from "./personal.ts";

type Listing = Omit<CatalogueEntry, "configs" | "variables"> & { rule: Rule };

type ApprovedLaunches = ReturnType<typeof createApprovedLaunches>;

/** Undefined for a rule that gives this platform nothing to use. */
function listingOf(
  rule: Rule,
  platform: Platform,
  findOverruling: (allow: Rule) => Rule[],
  approvedLaunch: ApprovedLaunches,
): Listing | undefined {
  if (rule.action !== "allow" || isPersonalRule(rule)) return undefined;
  const isPattern = !definitionOf(rule) && (rule.platforms?.includes(platform) ?? true);
  if (isPattern && findOverruling({ ...rule, groups: undefined, platforms: [platform] }).length > 0)
    return undefined;
  const approved = isPattern
    ? { name: rule.name ?? rule.serverUrl ?? rule.server ?? "", launch: { url: rule.serverUrl } }
    : approvedLaunch(rule);
  if (!approved) return undefined;
  const { id, reason, owner = null, expiresAt = null } = rule;
  return {
    rule,
    ruleId: id,
    name: approved.name,
    ...approved.launch,
    server: rule.server && !isPersonalKey(rule.server) ? rule.server : undefined,
    versions: rule.versions,
    reason,
    owner,
    expiresAt,
    guarded: isGuarded(rule),
  };
}

function variablesToSet(rule: Rule): string[] {
  const definition = definitionOf(rule);
  const variables = definition ? textsOf(definition).flatMap(variablesIn) : [];
  const needed = variables.filter(({ name, fallback }) => fallback === undefined && !isHomeVariable(name));
  return [...new Set(needed.map(({ name }) => name))];
}

function withConfigs({ rule, ...listing }: Listing, approvedLaunch: ApprovedLaunches): CatalogueEntry {
  const configs = policyClients.flatMap(({ id: client, configFile: file }) => {
    const content = file && approvedLaunch(rule, client)?.config;
    return file && content ? [{ client, file, content }] : [];
  });
  return { ...listing, configs, variables: variablesToSet(rule) };
}

function positionOf({ name, ruleId }: Listing): string {
  return `${name.toLowerCase()} ${ruleId}`;
}

async function groupOf(db: Database, owner: string | null): Promise<string | null> {
  if (owner === null) return null;
  const [device] = await db
    .select({ group: devices.groupName })
    .from(devices)
    .where(and(eq(devices.owner, owner), isEnrolled))
    .orderBy(sql`${devices.lastSeenAt} desc nulls last`)
    .limit(1);
  return device?.group ?? null;
}

export function catalogueFeature(api: Api, { db }: Context): void {
  api.list("GET /catalogue", async ({ actor, query }) => {
    const { q = "", group = DEFAULT_GROUP, platform, cursor, limit } = query;
    const after = readCursor(cursor, z.string()) ?? "";
    const policy = (await currentPolicy(db, group)) ?? EMPTY_POLICY;
    const approvedLaunch = createApprovedLaunches({
      rules: policy.rules,
      platform,
      reporterPath: policy.reporterPaths[platform],
    });
    const findOverruling = createOverrulingFinder(policy.rules);
    const listings = policy.rules
      .flatMap((rule) => listingOf(rule, platform, findOverruling, approvedLaunch) ?? [])
      .filter((listing) => positionOf(listing) > after)
      .filter((listing) =>
        `${listing.name} ${formatLaunch(listing)} ${listing.reason}`.toLowerCase().includes(q.toLowerCase()),
      )
      .sort((first, second) => (positionOf(first) < positionOf(second) ? -1 : 1));
    const page = toPage(listings, limit, positionOf);
    return {
      ...page,
      items: page.items.map((listing) => withConfigs(listing, approvedLaunch)),
      groups: [...(await readCurrentReleases(db)).keys()],
      ownGroup: await groupOf(db, actor.email),
    };
  });
}

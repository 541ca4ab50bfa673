// What an approver must know before approving: a rule can loosen another, or can leave the requester blocked.
import { inspectEntry } from "@ambit/findings/catalogue";
import { identifyServer, launchKey, launchPlatforms } from "@ambit/launch/identity";
import { withVariables } from "@ambit/launch/redaction";
import { createGroupJudge, EMPTY_POLICY, type ServerInUse, spellOut } from "@ambit/policy/release";
import { checkRule, definitionOf, launchOf } from "@ambit/policy/rules";
import { lookUpKeysOfLaunch, lookUpKeysOfRule } from "@ambit/policy/server-rules";
import {
  clientIds,
  type GroupPolicy,
  REDACTED,
  type Rule,
  type RuleInput,
  type ServerRequest,
} from "@ambit/schema";
import { and, eq, isNull } from "drizzle-orm";
import { identifyInstallation } from "../../fleet/inventory/identified.ts";
import { accounts } from "../../fleet/inventory/tables.ts";
import { type Database, only } from "../../platform/database/database.ts";
import { appliesTo } from "../../policy/groups/scope.ts";
import { groups } from "../../policy/groups/tables.ts";
import { describeBypassed, findBypassedByAdding } from "../../policy/rules/bypassed.ts";
import { readDraftRules } from "../../policy/rules/queries.ts";
import { separateRepeats } from "../../policy/rules/writes.ts";
import { readBlockingAcceptances } from "../assessment/acceptances.ts";
import { isReplaced } from "../assessment/replacement.ts";
import { type Requester, readRequester } from "./requester.ts";

export interface Cautions {
  /** Why the launch that was asked for would not load, and what to change. */
  staysBlocked?: string;
  /** A sentence for each stricter rule that this one would get round. */
  bypassed: string[];
}

type Asked = ServerInUse & { isInstalled: boolean };

/** As the requester's device has it, or else as it would be. */
async function readAsked(db: Database, request: ServerRequest, { deviceId }: Requester): Promise<Asked> {
  const { name, command, url } = request;
  const client = request.client ?? clientIds[0];
  const own = deviceId
    ? await db
        .select({ report: accounts.report })
        .from(accounts)
        .where(and(eq(accounts.deviceId, deviceId), isNull(accounts.endedAt)))
    : [];
  for (const { report } of own) {
    for (const { installation, launch } of report.servers.map(identifyInstallation)) {
      const { path, scope, digest } = installation;
      if (installation.client !== client || launchKey(launch) !== launchKey(request)) continue;
      const findings = report.findings.filter(
        (each) => each.path === path && each.server === installation.name,
      );
      return { ...launch, name: installation.name, client, path, scope, digest, findings, isInstalled: true };
    }
  }
  const findings = inspectEntry({ name, client, command, url, path: "", env: {}, headers: {}, raw: {} });
  return { name, client, command, url, findings, isInstalled: false };
}

/** A secret must go into a variable whatever the rule says, and `ambit fix` does that. */
function withoutSecrets(asked: Asked, rule: Rule): Asked {
  if (!launchKey(asked).includes(REDACTED)) return asked;
  return { ...asked, ...(isReplaced(asked, [rule]) ? launchOf(rule) : withVariables(asked)) };
}

/** A rule provides none of the requester's own folders. */
function isProvidedAsAsked(rule: Rule, asked: Asked): boolean {
  const definition = rule.provide === false ? undefined : definitionOf(rule);
  if (!definition?.command) return definition !== undefined;
  return identifyServer(definition).serverArguments.length >= identifyServer(asked).serverArguments.length;
}

/** By the draft's allows and the group's draft settings. Denies are asked about by themselves. */
async function whyBlocked(
  db: Database,
  asked: Asked,
  requester: Requester,
  rule: Rule,
  others: Rule[],
): Promise<string | undefined> {
  const { group, platform = launchPlatforms(asked)[0] ?? "linux" } = requester;
  const settings = only(await db.select().from(groups).where(eq(groups.name, group)));
  const keys = new Set(lookUpKeysOfLaunch(asked));
  const near = others.filter(
    (each) => each.action === "allow" && lookUpKeysOfRule(each).some((key) => keys.has(key)),
  );
  const policy: GroupPolicy = {
    ...EMPTY_POLICY,
    ...settings,
    // What is provided takes the place of the requester's own entry.
    mode: settings.mode === "exclusive" && isProvidedAsAsked(rule, asked) ? "allowlist" : settings.mode,
    rules: [...near, rule].filter((each) => appliesTo(each, group)),
    acceptances: await readBlockingAcceptances(db),
  };
  const server = withoutSecrets(asked, rule);
  const listed = policy.delivery === "mdm" && asked.isInstalled ? spellOut(policy, platform, [server]) : [];
  const { verdict, reason, fix } = createGroupJudge(
    { ...policy, spellings: { [platform]: listed } },
    platform,
  )(server);
  return verdict === "blocked" ? [reason.replace(/\.?$/, "."), fix].filter(Boolean).join(" ") : undefined;
}

export async function findCautions(
  db: Database,
  request: ServerRequest,
  input: RuleInput,
): Promise<Cautions> {
  if (checkRule(input).problems.length > 0) return { bypassed: [] };
  const requester = await readRequester(db, request.id);
  const asked = await readAsked(db, request, requester);
  const rules = await readDraftRules(db);
  const { fresh, repeats } = await separateRepeats(db, [input]);
  const rule = repeats[0]?.after ?? only(fresh);
  const staysBlocked = await whyBlocked(
    db,
    asked,
    requester,
    rule,
    rules.filter(({ id }) => id !== rule.id),
  );
  const bypassed = findBypassedByAdding(input, rules, [identifyServer(asked).key]).map(describeBypassed);
  return { staysBlocked, bypassed };
}

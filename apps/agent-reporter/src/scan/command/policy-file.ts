import { redactText } from "@ambit/launch/redaction";
import { createGroupJudge, EMPTY_POLICY, spellOut } from "@ambit/policy/release";
import { checkRule, endOf } from "@ambit/policy/rules";
import {
  clientLabels,
  DEFAULT_GROUP,
  type GroupPolicy,
  type PolicyDocument,
  policyDocumentSchema,
} from "@ambit/schema";
import { parseConfig } from "@ambit/text/formats";
import { UserError } from "../../cli/user-error.ts";
import type { Scan } from "../index.ts";
import { serversInUse } from "../servers-in-use.ts";
import type { JudgedReport } from "./judged-report.ts";

const NEXT_STEP = "Correct it, or start from `ambit-server policy export`.";

function readDocument(path: string, text: string): PolicyDocument {
  const parsed = parseConfig(text, "strict-yaml");
  if ("error" in parsed) {
    const { line, cause } = parsed.error;
    throw new UserError(`${path}${line ? `, line ${line}` : ""}: ${cause}.`, NEXT_STEP);
  }
  const { data, error } = policyDocumentSchema.safeParse(parsed.value);
  if (error)
    throw new UserError(
      `${path}, ${error.issues[0]?.path.join(".") || "top level"}: ${error.issues[0]?.message}.`,
      NEXT_STEP,
    );
  for (const [index, rule] of (data.rules ?? []).entries()) {
    const [problem] = checkRule(rule).problems;
    if (problem) throw new UserError(`${path}, rule ${index + 1}: ${problem.message}`, NEXT_STEP);
  }
  return data;
}

function policyOf({ groups, rules = [] }: PolicyDocument, group: string): GroupPolicy {
  // A file of rules alone is tried as an allowlist, since in monitor mode its allows would say nothing.
  const {
    mode = groups ? "monitor" : "allowlist",
    delivery = groups ? "mdm" : "reporter",
    hardening = {},
    reporterPaths = {},
  } = groups?.[group] ?? {};
  const own = rules
    .map((rule, index) => ({ ...rule, id: `rule ${index + 1}` }))
    .filter((rule) => (!rule.groups?.length || rule.groups.includes(group)) && endOf(rule) > Date.now());
  return {
    ...EMPTY_POLICY,
    mode,
    delivery,
    hardening,
    reporterPaths,
    rules: own,
    restrictsPlugins: true,
  };
}

/** Each server's verdict in its own client, as if the file were released with this machine in the group. */
export function judgeByPolicyFile(path: string, text: string, group: string): (scan: Scan) => JudgedReport {
  const document = readDocument(path, text);
  const named = [
    ...Object.keys(document.groups ?? {}),
    ...(document.rules ?? []).flatMap((rule) => rule.groups ?? []),
  ];
  if (group !== DEFAULT_GROUP && !named.includes(group))
    throw new UserError(
      `${path} has no group called ${group}.`,
      `Give --group one of ${[...new Set([DEFAULT_GROUP, ...named])].join(", ")}.`,
    );
  const policy = policyOf(document, group);
  return ({ report }) => {
    const { platform } = report;
    const all = report.accounts.flatMap((account) => serversInUse(account));
    const spellings = policy.delivery === "mdm" ? { [platform]: spellOut(policy, platform, all) } : undefined;
    const judge = createGroupJudge({ ...policy, spellings }, platform);
    return {
      ...report,
      accounts: report.accounts.map((account) => ({
        ...account,
        servers: serversInUse(account).map((server) => {
          const { findings: _findings, home: _home, ...installation } = server;
          const own = { ...judge(server, all), where: "" };
          const others = (server.alsoLoadedBy ?? []).map((client) => ({
            ...judge({ ...server, client }, all),
            where: `${clientLabels[client]}: `,
          }));
          const { verdict, reason, fix, where } =
            [own, ...others].find((each) => each.verdict === "blocked") ?? own;
          return { ...installation, verdict, reason: where + redactText(fix ? `${reason} ${fix}` : reason) };
        }),
      })),
    };
  };
}

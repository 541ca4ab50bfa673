import type { Gate, Gates } from "@ambit/schema";
import { recordAt, stringsAt, valueAt } from "@ambit/text/formats";
import type { Assessment } from "../../reach/assessment.ts";
import { assessGates, type Flag, gate, judgeHosts, openedBy } from "../../reach/gates.ts";
import type { ReachInput } from "../../reach/input.ts";
import { mdmLayers } from "../../reach/mdm.ts";
import { type Layer, readLayers, type Setting, type Settings } from "../../reach/settings.ts";
import { child } from "../../scan/paths.ts";
import { within } from "../../scan/places.ts";
import { optionalFiles, projectFiles } from "../shared/sources.ts";
import { codexFolders, codexSystemFolder } from "./locations.ts";

const FULL_ACCESS = ["danger-full-access", ":danger-full-access"];
const MAX_PROFILE_CHAIN = 8;
const SERVER_LISTS = ["mcp_servers", "plugins"];

export function assessCodex(input: ReachInput): Assessment {
  const { places, projects, mdmPolicies } = input;
  if (!input.clients.includes("codex")) return { findings: [] };
  const system = codexSystemFolder(places);
  const homes = codexFolders(places).toReversed();
  const layers = readLayers(places, "codex", "toml", {
    account: [
      { path: child(system, "config.toml"), scope: "managed" },
      ...optionalFiles(within(homes, "config.toml")),
    ],
    projects: projectFiles(projects, ".codex/config.toml"),
    managed: [
      { path: child(system, "managed_config.toml"), scope: "managed" },
      { path: child(system, "requirements.toml"), scope: "managed", without: SERVER_LISTS },
    ],
  });
  layers.managed.push(...mdmLayers(mdmPolicies, "codex", layers));
  layers.account = layers.account.flatMap(withSelectedProfile);
  layers.projects = layers.projects.filter(({ project = "" }) =>
    layers.account.some(({ config }) => valueAt(config, "projects", project, "trust_level") === "trusted"),
  );
  return assessGates(places, "codex", layers, judge);
}

function withSelectedProfile(layer: Layer): Layer[] {
  const { profile } = layer.config;
  return typeof profile === "string"
    ? [layer, { ...layer, config: recordAt(layer.config, "profiles", profile) }]
    : [layer];
}

/** Codex falls back from a value that `requirements.toml` does not allow. */
function constrained(settings: Settings, key: string, requirement: string): Setting {
  const setting = settings.get(key);
  const allowed = settings.layers.flatMap(({ scope, config }) =>
    scope === "managed" ? stringsAt(config, requirement) : [],
  );
  return allowed.length === 0 || allowed.some((value) => value === setting.value)
    ? setting
    : { ...setting, value: undefined };
}

/** The selected permission profile, then those it extends. `sandbox_mode` turns profiles off. */
function profileChain(settings: Settings): string[] {
  const chain: string[] = [];
  let name =
    settings.get("sandbox_mode").value === undefined ? settings.get("default_permissions").value : undefined;
  while (typeof name === "string" && chain.length < MAX_PROFILE_CHAIN) {
    chain.push(name);
    name = settings.get("permissions", name, "extends").value;
  }
  return chain;
}

function profileEntries(
  settings: Settings,
  profiles: string[],
  ...keys: string[]
): (Setting & { key: string })[] {
  return settings.layers.flatMap(({ config, path }) =>
    profiles.flatMap((name) =>
      Object.entries(recordAt(config, "permissions", name, ...keys)).map(([key, value]) => ({
        key,
        value,
        path,
      })),
    ),
  );
}

function judge(settings: Settings, flag: Flag): Gates {
  const profiles = profileChain(settings);
  const mode =
    profiles.length > 0
      ? { ...settings.get("default_permissions"), value: profiles.at(-1) }
      : constrained(settings, "sandbox_mode", "allowed_sandbox_modes");
  const isSandboxed = !FULL_ACCESS.some((name) => name === mode.value);
  const common = { approval: approval(settings, isSandboxed, flag), secrets: secrets(settings) };
  if (isSandboxed)
    return {
      ...common,
      filesystem: filesystem(settings, profiles, flag),
      network: network(settings, profiles, flag),
    };
  const evidence = "Codex is set to danger-full-access, so commands have no sandbox.";
  flag(mode, "sandbox-off", {
    subject: "danger-full-access",
    evidence,
    severity: "high",
    fix: 'Set sandbox_mode = "workspace-write".',
  });
  return { ...common, filesystem: gate("open", evidence), network: gate("open", evidence) };
}

function approval(settings: Settings, isSandboxed: boolean, flag: Flag): Gate {
  const policy = constrained(settings, "approval_policy", "allowed_approval_policies");
  if (policy.value === "untrusted")
    return gate("closed", "Every command that is not known to be safe asks first.");
  if (policy.value !== "never")
    return gate("partial", "Commands run without asking unless Codex asks to go beyond its sandbox.");
  return openedBy(
    policy,
    "bypass-mode",
    {
      subject: "approval_policy",
      evidence: "approval_policy is never, so nothing asks first.",
      fix: 'Set approval_policy = "on-request".',
      severity: isSandboxed ? "medium" : undefined,
    },
    flag,
  );
}

function filesystem(settings: Settings, profiles: string[], flag: Flag): Gate {
  const rules = profileEntries(settings, profiles, "filesystem");
  const denied = [
    ...rules.filter(({ value }) => value === "deny" || value === "none").map(({ key }) => key),
    ...settings.list("permissions", "filesystem", "deny_read").map(({ value }) => value),
  ];
  // A profile that extends no built-in one can read only what it lists.
  const listsItsReads =
    profiles.length > 0 &&
    !profiles.at(-1)?.startsWith(":") &&
    !rules.some(({ key, value }) => [":root", "/", "~"].includes(key) && value !== "deny");
  const wide = settings
    .list("sandbox_workspace_write", "writable_roots")
    .filter(({ value }) => /^(?:\/|~\/?|\/(?:home|Users)\/[^/]+\/?)$/.test(value));
  for (const root of wide) {
    const evidence =
      "writable_roots covers a whole home or drive, so a command can change what runs outside the sandbox.";
    flag(root, "sandbox-escape", {
      subject: "writable_roots",
      evidence,
      fix: "List only the folders that commands must write.",
    });
  }
  if (listsItsReads || denied.some((path) => /(?:^|\/)\.ssh(?:\/\*{0,2})?$|^(?:~|:root)$/.test(path))) {
    return wide.length > 0
      ? gate("partial", "Commands can write a whole home or drive.")
      : gate("closed", "Commands are sandboxed, and cannot read ~/.ssh.");
  }
  const evidence = "Commands are sandboxed, and can still read ~/.ssh and other credentials.";
  const fix = "Select a permission profile that extends :workspace and denies ~/.ssh, ~/.aws and **/*.env.";
  flag(settings.get("default_permissions"), "open-reads", { subject: "permissions", evidence, fix });
  return gate("partial", evidence);
}

function network(settings: Settings, profiles: string[], flag: Flag): Gate {
  const enabled =
    profiles.length > 0
      ? profiles
          .map((name) => settings.get("permissions", name, "network", "enabled"))
          .find(({ value }) => value !== undefined)
      : settings.get("sandbox_workspace_write", "network_access");
  if (enabled?.value !== true || settings.get("sandbox_mode").value === "read-only") {
    return settings.get("web_search").value === "live"
      ? gate("partial", "Commands have no network, but web search fetches live pages.")
      : gate("closed", "Commands have no network.");
  }
  const proxy = settings.get("features", "network_proxy").value;
  if (
    proxy === true ||
    valueAt(proxy, "enabled") === true ||
    settings.isManagedOn("experimental_network", "enabled")
  ) {
    const hosts = profileEntries(settings, profiles, "network", "domains").filter(
      ({ value }) => value === "allow",
    );
    return (
      judgeHosts(
        hosts.map(({ key, path }) => ({ value: key, path })),
        flag,
      ) ?? gate("closed", "Commands reach only the listed hosts.")
    );
  }
  return openedBy(
    enabled,
    "open-network",
    {
      subject: "network",
      evidence: "Commands have the network, and no proxy limits the hosts.",
      fix: "Turn the network off, or turn features.network_proxy on and list the hosts.",
    },
    flag,
  );
}

function secrets(settings: Settings): Gate {
  const policy = (key: string): unknown => settings.get("shell_environment_policy", key).value;
  const hasList = (key: string): boolean => stringsAt(policy(key)).length > 0;
  if (policy("inherit") === "core" || policy("inherit") === "none" || hasList("include_only")) {
    return gate("closed", "Commands and servers get only a short list of variables.");
  }
  return policy("ignore_default_excludes") === false || hasList("exclude")
    ? gate("partial", "Commands get the environment, less the names that are excluded.")
    : gate("open", "Commands get the whole environment. Servers get only a short list.");
}

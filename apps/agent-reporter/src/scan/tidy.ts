import { type AccountReport, limits, type Report, type Source, type Usage } from "@ambit/schema";

const LISTS = ["sources", "servers", "skills", "hooks", "findings"] as const;

/** The longest that a field's text, or each text in its list, may be. Fields not named are paths or short. */
const TEXT_LIMITS: Record<string, number> = {
  ...fieldsOf("name server event version installedVersion envNames headerNames", limits.nameLength),
  ...fieldsOf("grantedTools hosts secretNames account tool", limits.nameLength),
  ...fieldsOf("detail subject evidence fix reason", limits.textLength),
  ...fieldsOf("command url", limits.argumentLength),
};

/** NUL and half a surrogate pair. The service refuses an upload that holds either. */
// oxlint-disable-next-line no-control-regex
const UNSTORABLE = /[\0\p{Cs}]/gu;

function fieldsOf(names: string, limit: number): Record<string, number> {
  return Object.fromEntries(names.split(" ").map((name) => [name, limit]));
}

/** Sorts a redacted report and trims it to what the service takes. Every account that lost something says so. */
export function tidyReport(report: Report): Report {
  const sorted = sortedBy(report.accounts, ({ name }) => name);
  const accounts = sorted.slice(0, limits.accounts).map(tidyAccount);
  const [first] = accounts;
  if (first && sorted.length > accounts.length) {
    markTrimmed(
      first,
      `${sorted.length - accounts.length} more accounts on this device are not in the report.`,
    );
  }
  shrinkToFit(accounts);
  return { ...report, accounts };
}

export function tidyUsage(usage: Usage[]): Usage[] {
  shorten(usage);
  return usage;
}

function tidyAccount(account: AccountReport): AccountReport {
  const tidied = {
    ...account,
    sources: sortedBy(account.sources, ({ path }) => path),
    servers: sortedBy(
      account.servers,
      (item) => `${item.client}\0${item.path}\0${item.project ?? ""}\0${item.name}`,
    ),
    skills: sortedBy(account.skills, ({ path }) => path),
    hooks: sortedBy(account.hooks, ({ path, event, command }) => `${path}\0${event}\0${command}`),
    findings: distinct(account.findings, (item) =>
      [item.code, item.path, item.server, item.client, item.subject, item.evidence].join("\0"),
    ),
  };
  if (shorten(tidied)) markTrimmed(tidied, "Some names, commands or lists were cut to the report's limits.");
  return tidied;
}

function sortedBy<Item>(items: Item[], keyOf: (item: Item) => string): Item[] {
  return items
    .map((item) => ({ item, key: keyOf(item) }))
    .sort((a, b) => (a.key < b.key ? -1 : Number(a.key > b.key)))
    .map(({ item }) => item);
}

function distinct<Item>(items: Item[], keyOf: (item: Item) => string): Item[] {
  const byKey = new Map(items.map((item) => [keyOf(item), item]));
  return [...byKey.keys()].sort().map((key) => byKey.get(key) as Item);
}

/** Makes texts storable, and cuts texts and lists, in place and at any depth. True if anything was cut. */
function shorten(root: object): boolean {
  let wasCut = false;
  function visit(holder: object, key: string | number, field: string): void {
    const values = holder as Record<string, unknown>;
    const value = values[key];
    if (typeof value === "string") {
      if (value.length <= limits.nameLength && value.search(UNSTORABLE) < 0) return;
      const limit = TEXT_LIMITS[field] ?? limits.pathLength;
      const text = value.length > limit ? `${value.slice(0, limit - 1)}…` : value;
      values[key] = text.replace(UNSTORABLE, "\ufffd");
      wasCut ||= value.length > limit;
    } else if (Array.isArray(value)) {
      if (value.length > listLimit(field)) {
        value.length = listLimit(field);
        wasCut = true;
      }
      for (let index = 0; index < value.length; index++) visit(value, index, field);
    } else if (typeof value === "object") {
      for (const name in value) visit(value, name, name);
    }
  }
  for (const name in root) visit(root, name, name);
  return wasCut;
}

function listLimit(field: string): number {
  if (field === "command") return limits.argumentCount;
  return (LISTS as readonly string[]).includes(field) ? limits.itemsPerAccount : limits.namesPerEntry;
}

/** Halves the largest list until the report fits, so that one account cannot crowd out the others. */
function shrinkToFit(accounts: AccountReport[]): void {
  const room = limits.reportBytes * 0.9;
  const sizeOf = (list: unknown[]): number => Buffer.byteLength(JSON.stringify(list));
  const lists = accounts.flatMap((account) =>
    LISTS.map((key) => ({ account, key, size: sizeOf(account[key]) })),
  );
  while (lists.reduce((total, { size }) => total + size, 0) > room) {
    const largest = lists.reduce((a, b) => (b.size > a.size ? b : a));
    const list = largest.account[largest.key];
    list.splice(Math.floor(list.length / 2));
    largest.size = sizeOf(list);
    markTrimmed(largest.account, "The report was too large, so part of this account's was left out.");
  }
}

function markTrimmed(account: AccountReport, detail: string): void {
  const note: Source = { path: "(report)", status: "skipped", detail };
  account.partial = true;
  if (account.sources.some((source) => source.detail === detail)) return;
  account.sources.unshift(note);
  account.sources.splice(limits.itemsPerAccount);
}

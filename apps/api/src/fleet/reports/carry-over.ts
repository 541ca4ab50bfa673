import { type AccountReport, type Finding, limits, type Source } from "@ambit/schema";

function hasFailed({ status }: Source): boolean {
  return status === "denied" || status === "invalid";
}

function isUnread(source: Source): boolean {
  return hasFailed(source) || source.status === "skipped";
}

/** Whether the scan may have missed something that an earlier one saw. */
export function hasGaps(account: AccountReport): boolean {
  return account.partial || account.sources.some(isUnread);
}

/** No scan goes this deep, and the work below would otherwise grow with the square of a path's length. */
const MOST_FOLDERS = 64;

function isAtOrUnder(path: string, folders: Set<string>): boolean {
  let length = -1;
  return (
    folders.has(path) ||
    path.split(/[\\/]/, MOST_FOLDERS).some((part) => {
      length += part.length + 1;
      return folders.has(path.slice(0, length));
    })
  );
}

const findingKey: (keyof Finding)[] = ["code", "client", "path", "server", "subject"];

/** `key` is the fields that tell one item from another. */
function withKept<Item>(
  next: Item[],
  previous: Item[],
  isUnconfirmed: (item: Item) => boolean,
  key: (keyof Item)[],
): Item[] {
  const candidates = previous.filter(isUnconfirmed);
  if (candidates.length === 0) return next;
  const keyOf = (item: Item): string => JSON.stringify(key.map((field) => item[field]));
  const present = new Set(next.map(keyOf));
  const kept = candidates.filter((item) => !present.has(keyOf(item)));
  return [...next, ...kept].slice(0, limits.itemsPerAccount);
}

/** The new report, with all that the previous one had in places that the new scan could not read. With none, the same object. */
export function carryOver(next: AccountReport, previous: AccountReport): AccountReport {
  const unread = new Set(next.sources.filter(isUnread).map(({ path }) => path.replace(/[\\/]$/, "")));
  const failedClients = new Set(next.sources.filter(hasFailed).map((source) => source.client));

  function isUnconfirmed({ path, client }: Pick<Finding, "path" | "client">): boolean {
    if (next.partial) return true;
    return path === undefined ? client !== undefined && failedClients.has(client) : isAtOrUnder(path, unread);
  }

  const kept = {
    clients: withKept(next.clients, previous.clients, isUnconfirmed, ["client"]),
    servers: withKept(next.servers, previous.servers, isUnconfirmed, ["client", "path", "project", "name"]),
    skills: withKept(next.skills, previous.skills, isUnconfirmed, ["path"]),
    hooks: withKept(next.hooks, previous.hooks, isUnconfirmed, ["path", "event", "command"]),
    findings: withKept(next.findings, previous.findings, isUnconfirmed, findingKey),
  };
  const hasKept = Object.entries(kept).some(([list, items]) => items !== next[list as keyof typeof kept]);
  return hasKept ? { ...next, ...kept } : next;
}

import { splitKey } from "@ambit/launch/identity";
import { z } from "zod";
import { ApiError } from "../../platform/errors.ts";
import { chunksOf } from "../../platform/group-by.ts";
import { openOutbound } from "../../platform/outbound.ts";

const QUERIES_PER_BATCH = 1000;
const RECORDS_AT_ONCE = 8;
const TIMEOUT_MS = 60_000;
const MOST_BATCHES = 500;
const MOST_ANSWER_BYTES = 32 * 1024 * 1024;

const batchAnswer = z.object({
  results: z.array(
    z.object({
      vulns: z.array(z.object({ id: z.string() })).default([]),
      next_page_token: z.string().optional(),
    }),
  ),
});

interface Query {
  package: { ecosystem: string; name: string };
  page_token?: string;
}

function queryFor(packageKey: string): Query {
  const { kind, name } = splitKey(packageKey);
  return { package: { ecosystem: kind === "npm" ? "npm" : "PyPI", name } };
}

type Ask = (path: string, body?: object) => Promise<unknown>;

async function readIds(ask: Ask, packageKeys: string[]): Promise<string[]> {
  const ids: string[] = [];
  const queries = packageKeys.map(queryFor);
  for (let batches = 0; queries.length > 0; batches++) {
    if (batches === MOST_BATCHES) throw new Error("its pages do not end");
    const batch = queries.splice(0, QUERIES_PER_BATCH);
    const answer = batchAnswer.safeParse(await ask("/v1/querybatch", { queries: batch }));
    if (!answer.success) throw new Error("its answer is not that of the OSV API");
    for (const [index, { vulns, next_page_token }] of answer.data.results.entries()) {
      for (const { id } of vulns) ids.push(id);
      const query = batch[index];
      if (query && next_page_token) queries.push({ ...query, page_token: next_page_token });
    }
  }
  return ids;
}

/**
 * Every OSV record on these packages. Only their names are sent: no versions, and nothing about who has them. The
 * records of `heldIds` are read too, since a query leaves out those that have been withdrawn.
 */
export async function fetchOsvRecords(
  baseUrl: string,
  packageKeys: string[],
  heldIds: string[],
): Promise<unknown[]> {
  const { request } = await import("undici");
  const dispatcher = await openOutbound({ maxResponseSize: MOST_ANSWER_BYTES });

  async function ask(path: string, body?: object): Promise<unknown> {
    const answer = await request(baseUrl.replace(/\/$/, "") + path, {
      dispatcher,
      signal: AbortSignal.timeout(TIMEOUT_MS),
      ...(body && {
        method: "POST",
        headers: { "content-type": "application/json" },
        body: JSON.stringify(body),
      }),
    });
    const text = await answer.body.text();
    // One record that is gone must not keep out all the others.
    if (answer.statusCode === 404 && !body) return undefined;
    if (answer.statusCode !== 200) throw new Error(`it answered ${answer.statusCode}`);
    return JSON.parse(text);
  }

  try {
    const ids = [...new Set([...(await readIds(ask, packageKeys)), ...heldIds])];
    const records: unknown[] = [];
    for (const some of chunksOf(ids, RECORDS_AT_ONCE))
      records.push(...(await Promise.all(some.map((id) => ask(`/v1/vulns/${encodeURIComponent(id)}`)))));
    return records.filter(Boolean);
  } catch (cause) {
    const reason = cause instanceof SyntaxError ? "its answer is not JSON" : (cause as Error).message;
    const message = `Cannot read the OSV API at ${new URL(baseUrl).host}: ${reason}. Check the service's network and HTTPS_PROXY, or import OSV files.`;
    throw new ApiError(502, "osv-unreachable", message, { cause });
  } finally {
    await dispatcher.destroy();
  }
}

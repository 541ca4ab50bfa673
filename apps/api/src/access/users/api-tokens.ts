import { type ApiToken, hasRole, type Parsed } from "@ambit/schema";
import { and, eq, gt, isNull, type SQL, sql } from "drizzle-orm";
import type { Config } from "../../platform/config.ts";
import type { Database } from "../../platform/database/database.ts";
import { insertRow } from "../../platform/database/one-row.ts";
import { instance } from "../../platform/database/tables.ts";
import { ApiError } from "../../platform/errors.ts";
import { hashToken } from "../../platform/secrets.ts";
import { type Actor, type Context, SERVICE } from "../../platform/service/context.ts";
import { DAY_MS, datesAsText, fromNow } from "../../platform/time.ts";
import { audited, type Edit, FIRST_ACTION } from "../audit/record.ts";
import { apiTokens, users } from "./tables.ts";

const BOOTSTRAP = "bootstrap";
const BOOTSTRAP_DAYS = 90;

/** A provider says that someone has left only when they sign on, so their tokens need a sign-on that is recent. */
export function isPaused({ AMBIT_OIDC_TOKEN_DAYS: days }: Config): SQL<boolean | null> {
  return sql`${users.ssoSubject} is not null and ${users.lastSignInAt} < now() - make_interval(days => ${days}::int)`;
}

export async function actorOfToken(db: Database, token: string, config: Config): Promise<Actor | undefined> {
  const [row] = await db
    .select({
      name: apiTokens.name,
      role: apiTokens.role,
      userId: users.id,
      email: users.email,
      userRole: users.role,
      isPaused: isPaused(config),
    })
    .from(apiTokens)
    .leftJoin(users, eq(users.id, apiTokens.userId))
    .where(
      and(
        eq(apiTokens.hash, hashToken(token)),
        isNull(apiTokens.revokedAt),
        gt(apiTokens.expiresAt, new Date()),
        isNull(users.revokedAt),
      ),
    );
  if (!row) return undefined;
  if (row.isPaused)
    throw new ApiError(
      401,
      "token-paused",
      `This token is paused, because ${row.email} has not signed in for ${config.AMBIT_OIDC_TOKEN_DAYS} days. It works again when they do.`,
    );
  return {
    label: row.email ? `token ${row.name} (${row.email})` : `token ${row.name}`,
    role: row.userRole && !hasRole(row.userRole, row.role) ? row.userRole : row.role,
    personId: row.userId ?? BOOTSTRAP,
    email: row.email,
    via: "token",
  };
}

export function toApiToken(row: typeof apiTokens.$inferSelect, isPaused?: boolean | null): ApiToken {
  const { id, name, role, createdBy, createdAt, expiresAt } = datesAsText(row);
  const unexpired = isPaused ? "paused" : "active";
  const unrevoked = row.expiresAt > new Date() ? unexpired : "expired";
  return { id, name, role, createdBy, createdAt, expiresAt, status: row.revokedAt ? "revoked" : unrevoked };
}

type NewToken = Parsed<"POST /api-tokens", "body"> & { token: string; userId: string | null };

export async function storeApiToken(
  { tx, author, audit }: Edit,
  { token, expiresInDays, ...fields }: NewToken,
): Promise<ApiToken> {
  const values = {
    ...fields,
    hash: hashToken(token),
    createdBy: author.label,
    expiresAt: fromNow(expiresInDays * DAY_MS),
  };
  const stored = toApiToken(await insertRow(tx, apiTokens, values));
  audit("api-token.created", stored.name, { id: stored.id, role: stored.role, expiresAt: stored.expiresAt });
  return stored;
}

/** Adopts the bootstrap token on the first start only, so that a revoked one does not come back with the next. */
export async function prepareFirstStart(context: Context): Promise<void> {
  const { config, log } = context;
  const token = config.AMBIT_BOOTSTRAP_TOKEN;
  await audited(context, SERVICE, async (edit) => {
    const { tx, audit } = edit;
    const first = await tx
      .insert(instance)
      .values({ key: "first-start", value: new Date().toISOString() })
      .onConflictDoNothing()
      .returning();
    if (first.length > 0) audit(FIRST_ACTION, "ambit");
    if (!token) return;
    if (first.length > 0) {
      await storeApiToken(edit, {
        token,
        name: BOOTSTRAP,
        role: "admin",
        expiresInDays: BOOTSTRAP_DAYS,
        userId: null,
      });
    } else if (!(await actorOfToken(tx, token, config))) {
      log.warn(
        "AMBIT_BOOTSTRAP_TOKEN is ignored after the first start. Make an API token in the dashboard instead.",
      );
    }
  });
}

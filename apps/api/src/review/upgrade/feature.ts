import type { Api } from "../../platform/service/api.ts";
import type { Context } from "../../platform/service/context.ts";
import { upgradeAccounts } from "./accounts.ts";
import { reviewAgain } from "./review-again.ts";

const REVIEW_EVERY_MS = 3000;

export async function upgradeFeature(api: Api, context: Context): Promise<void> {
  await upgradeAccounts(context);
  api.job("review after upgrade", REVIEW_EVERY_MS, () => reviewAgain(context.db));
}

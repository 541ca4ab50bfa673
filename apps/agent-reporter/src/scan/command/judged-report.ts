import type { AccountReport, Installation, Report, Verdict } from "@ambit/schema";

/** A report whose servers have verdicts when the scan was given a policy. */
export type JudgedReport = Omit<Report, "accounts"> & { accounts: JudgedAccount[] };
export type JudgedAccount = Omit<AccountReport, "servers"> & { servers: JudgedServer[] };
export type JudgedServer = Installation & Partial<Verdict>;

import type { Role } from "@ambit/schema";
import type { FastifyBaseLogger } from "fastify";
import type { Config } from "../config.ts";
import type { Database } from "../database/database.ts";
import type { Secrets } from "../secrets.ts";

export interface Context {
  db: Database;
  config: Config;
  secrets: Secrets;
  log: FastifyBaseLogger;
  /** The address that people and devices use, with no trailing slash. */
  publicUrl: () => string;
  issueDeviceCredential: (deviceId: string) => string;
  /** The device that a credential was issued to, revoked or not. Undefined if this service did not issue it. */
  readDeviceCredential: (credential: string) => string | undefined;
}

/** Whoever an audit event is attributed to. */
export interface Author {
  label: string;
}

/** A signed-in person or an API token. */
export interface Actor extends Author {
  role: Role;
  /** The person behind the request: for a token, whoever made it. Two actors are the same person when this is equal. */
  personId: string;
  /** That person's address. Null for the bootstrap token and tokens made with it. */
  email: string | null;
  via: "session" | "token";
}

/** For what the service does by itself, such as a rule's expiry. */
export const SERVICE: Author = { label: "ambit" };

export function deviceAuthor(deviceId: string): Author {
  return { label: `device ${deviceId}` };
}

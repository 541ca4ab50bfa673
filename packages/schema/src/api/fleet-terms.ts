import * as z from "zod";
import { groupName, text } from "../primitives.ts";
import { pageQuery } from "./contract.ts";

/** Of a server, launch, skill or finding. It follows from the content, so it is the same on every installation of Ambit. */
export const contentId = z.string().regex(/^[0-9a-f]{32}$/, "Use an id that a list gave: 32 hex digits");
export const contentParams = z.object({ id: contentId });

/** Owners, and accounts on devices that have none. Revoked and retired devices are left out. */
export const people = z.int();

/** It stands for a family of launches, and its command has `…` in place of each path under the home. */
export const pathsVary = z.boolean().optional();

/** `q` is text to find, in any case. With `group`, every count of people is of that group alone. */
export const fleetQuery = pageQuery.extend({ q: text.optional(), group: groupName.optional() });

/**
 * What the draft rules say of a launch. `left out`: its server is approved, and people must change the launch before the
 * rule covers it. `replaced`: an exact rule allows a safer form of it, which people must switch to.
 */
export const launchReview = z.enum(["unreviewed", "approved", "denied", "left out", "replaced"]);
export type LaunchReview = z.infer<typeof launchReview>;

export const checkState = z.enum(["pass", "fail", "unknown"]);
/** `unknown` is shown as "cannot be measured". */
export type CheckState = z.infer<typeof checkState>;

import { z } from "zod";

/** A group's hardening settings. What is absent is not emitted. */
export const hardeningSchema = z.object({});
export type Hardening = z.infer<typeof hardeningSchema>;

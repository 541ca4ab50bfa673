export { type Assignment, runGuard } from "./guard.ts";
export { GuardError } from "./guard-error.ts";
export { type Inspection, inspectServer } from "./inspect.ts";
export { isInProject } from "./launch/environment.ts";
export { type Device, prepareServer } from "./launch/prepare.ts";
export { localAssignment } from "./policy-file.ts";
